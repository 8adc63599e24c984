set(debian_architecture amd64 CACHE INTERNAL "")
# Finding an object's id counts bits.
set(arch_options -mpopcnt)
set(bpf_architecture x86)
set(arch_libraries PkgConfig::capstone)
