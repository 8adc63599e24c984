cmake_minimum_required(VERSION 3.18)
project(pyheapdump VERSION 1.1.0 LANGUAGES C
        DESCRIPTION "Heap snapshots of running Python processes, and an analyzer for them")

if(SKBUILD) # pip puts a wheel's scripts on PATH
    set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
endif()
include(CTest)
include(GNUInstallDirs)
include(cmake/embed.cmake)
include(cmake/static.cmake)

option(PYHEAP_STATIC "Link the programs statically, except with sanitizers" ON)
option(PYHEAP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PYHEAP_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(PYHEAP_FUZZ "Build the libFuzzer harnesses, which takes clang" OFF)
option(PYHEAP_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
                    $<$<BOOL:${PYHEAP_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE PYHEAP_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(sqlite3 REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(libbpf REQUIRED IMPORTED_TARGET libbpf>=1.0)
pkg_check_modules(capstone REQUIRED IMPORTED_TARGET capstone)
pkg_check_modules(ncurses REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)

add_subdirectory(common)
add_subdirectory(schema)
add_subdirectory(dumper)
add_subdirectory(analyzer)
if(PYHEAP_STATIC AND NOT (PYHEAP_SANITIZE OR PYHEAP_SANITIZE_THREADS OR PYHEAP_FUZZ))
    link_statically(PROGRAMS pyheapdump pyheapq
                    MODULES sqlite3 jansson libbpf capstone ncurses libelf zstd xxhash zlib)
endif()
if(NOT SKBUILD)
    add_subdirectory(packaging)
elseif(NOT (PYHEAP_STATIC AND links_statically))
    message(FATAL_ERROR "A wheel's tags promise static programs. Install the libraries' static "
                        "archives, or build with CMake as docs/install.md tells.")
endif()
if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
if(PYHEAP_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
