set(debian_architecture arm64 CACHE INTERNAL "")
set(arch_options "")
