# A toolchain file for Debian's cross compiler. scripts/cross gives it PYHEAP_LIBRARIES, a directory
# in which Debian's arm64 packages of the libraries are unpacked.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_SYSROOT ${PYHEAP_LIBRARIES})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER) # the libraries bring some of their own, such as tic
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PYHEAP_LIBRARIES)
# The manual pages come from the programs' --help.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)

set(ENV{PKG_CONFIG_SYSROOT_DIR} ${PYHEAP_LIBRARIES})
set(ENV{PKG_CONFIG_PATH} "")
set(ENV{PKG_CONFIG_LIBDIR}
    ${PYHEAP_LIBRARIES}/usr/lib/aarch64-linux-gnu/pkgconfig:${PYHEAP_LIBRARIES}/usr/share/pkgconfig)
