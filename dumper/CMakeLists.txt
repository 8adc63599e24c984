include(arch/${CMAKE_SYSTEM_PROCESSOR}.cmake OPTIONAL RESULT_VARIABLE arch_file)
if(NOT arch_file)
    message(FATAL_ERROR "dumper/arch has no descriptor for ${CMAKE_SYSTEM_PROCESSOR}")
endif()

# The replay helper is a program of its own, without a C library, that pyheapdump carries inside
# it. It runs wherever the target has nothing, and takes none of the user's flags, which may
# instrument code or expect a library.
file(GLOB helper_sources CONFIGURE_DEPENDS replay/helper/*.c)
file(GLOB helper_headers CONFIGURE_DEPENDS replay/helper/*.h replay/protocol.h)
set(helper ${CMAKE_CURRENT_BINARY_DIR}/replay-helper)
add_custom_command(
    OUTPUT ${helper}
    COMMAND ${CMAKE_C_COMPILER} -std=gnu11 -O2 -Wall -Wextra $<$<BOOL:${PYHEAP_WERROR}>:-Werror>
            -I${PROJECT_SOURCE_DIR} -ffreestanding -fPIE
            -fno-stack-protector -fno-asynchronous-unwind-tables -nostdlib -static-pie -s
            -Wl,-e,helper_start,-z,noexecstack
            ${helper_sources} -o ${helper}
    DEPENDS ${helper_sources} ${helper_headers}
    COMMAND_EXPAND_LISTS VERBATIM)

# Not built: it tells editors and clang-tidy how to read the helper's sources.
add_library(replay_helper_sources OBJECT EXCLUDE_FROM_ALL ${helper_sources})

# So is the BPF program. It takes the kernel's headers from where the C compiler has them, and its
# debugging information is where libbpf reads the types.
find_program(CLANG NAMES clang REQUIRED)
set(hits ${CMAKE_CURRENT_BINARY_DIR}/hits.o)
set(bpf_includes ${libbpf_INCLUDE_DIRS} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM bpf_includes PREPEND -idirafter)
add_custom_command(
    OUTPUT ${hits}
    COMMAND ${CLANG} -target bpf -std=gnu11 -O2 -g -Wall -Wextra $<$<BOOL:${PYHEAP_WERROR}>:-Werror>
            -ffreestanding -nostdlibinc -I. ${bpf_includes} -D__TARGET_ARCH_${bpf_architecture}
            -fdebug-compilation-dir=. -c dumper/watch/bpf/hits.c -o ${hits}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS watch/bpf/hits.c watch/bpf/protocol.h
    VERBATIM)

# Not built either.
add_library(bpf_sources OBJECT EXCLUDE_FROM_ALL watch/bpf/hits.c)
target_compile_options(bpf_sources PRIVATE --target=bpf -ffreestanding ${bpf_includes}
                       -D__TARGET_ARCH_${bpf_architecture} -Wno-missing-prototypes)

file(GLOB sources CONFIGURE_DEPENDS */*.c arch/${CMAKE_SYSTEM_PROCESSOR}/*.c
     cpython/layout/layout.c cpython/layout/opcodes.c)
add_library(dumper STATIC ${sources})
embed_file(dumper replay_helper_program ${helper})
embed_file(dumper hits_object ${hits})
target_compile_options(dumper PRIVATE ${arch_options})
target_link_libraries(dumper PUBLIC analyzer PkgConfig::libbpf PkgConfig::libelf ${arch_libraries})

add_executable(pyheapdump main.c)
target_link_libraries(pyheapdump PRIVATE dumper)
install(TARGETS pyheapdump)
