file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(common STATIC ${sources})
target_link_libraries(common PUBLIC PkgConfig::xxhash PkgConfig::zstd PkgConfig::zlib
                      Threads::Threads m)

# Everything links this library, and so is sanitized with it. The replay helper doesn't, and isn't.
if(PYHEAP_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
elseif(PYHEAP_SANITIZE_THREADS)
    set(sanitizers -fsanitize=thread)
endif()
target_compile_options(common PUBLIC ${sanitizers})
target_link_options(common PUBLIC ${sanitizers})
if(PYHEAP_FUZZ)
    target_compile_options(common PUBLIC -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
    target_link_options(common PUBLIC -fsanitize=fuzzer-no-link)
endif()
