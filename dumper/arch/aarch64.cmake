set(debian_architecture arm64 CACHE INTERNAL "")
set(arch_options "")
set(bpf_architecture arm64)
set(arch_libraries "")
