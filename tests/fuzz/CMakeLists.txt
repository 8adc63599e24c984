# Tracing comparisons finds a file format's magic numbers. Elsewhere it only triples the time.
file(GLOB parsers ${PROJECT_SOURCE_DIR}/dumper/capture/core*.c)
set_source_files_properties(${parsers} TARGET_DIRECTORY dumper
                            PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)

file(GLOB harnesses CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS harnesses)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    if(name STREQUAL fuzz_snapshot)
        target_link_libraries(${name} PRIVATE analyzer)
    else()
        target_link_libraries(${name} PRIVATE dumper)
    endif()
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
