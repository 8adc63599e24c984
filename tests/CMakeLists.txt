# Each file of tests is one test of ctest's, so that `ctest -j` can run them side by side.

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
file(GLOB_RECURSE unit_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
    get_filename_component(name ${source} NAME_WE)
    set(library dumper)
    if(source MATCHES "^unit/analyzer/")
        set(library analyzer)
    endif()
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${library} PkgConfig::cmocka)
    target_compile_definitions(${name} PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME unit/${name} COMMAND ${name})
    set_tests_properties(unit/${name} PROPERTIES LABELS quick)
endforeach()

add_executable(pyheapdump-shifted shifted.c ${PROJECT_SOURCE_DIR}/dumper/main.c)
target_link_libraries(pyheapdump-shifted PRIVATE dumper)
target_link_options(pyheapdump-shifted PRIVATE LINKER:--wrap=layout_candidates)

add_executable(pyheapdump-crowded crowded.c ${PROJECT_SOURCE_DIR}/dumper/main.c)
target_link_libraries(pyheapdump-crowded PRIVATE dumper)
target_link_options(pyheapdump-crowded PRIVATE LINKER:--wrap=processors_count_usable)

add_executable(pyheapq-counted counted.c ${PROJECT_SOURCE_DIR}/analyzer/main.c)
target_link_libraries(pyheapq-counted PRIVATE analyzer)

find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
set(PYHEAP_PYTEST_OPTIONS "" CACHE STRING "More options for pytest, as a list")
file(GLOB_RECURSE integration_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     integration/test_*.py)
list(FILTER integration_tests EXCLUDE REGEX "^integration/(vm|platforms)/")
foreach(source IN LISTS integration_tests)
    string(REGEX REPLACE "\\.py$" "" name ${source})
    add_test(NAME ${name}
             COMMAND ${PYTEST} -q ${CMAKE_CURRENT_SOURCE_DIR}/${source}
                     --programs=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${PYHEAP_PYTEST_OPTIONS})
endforeach()

# With the unit tests, these make scripts/test --quick. They need no program but Python.
set(quick_tests
    analyzer/test_bad_snapshots analyzer/test_garbage analyzer/test_leaks analyzer/test_mentions
    analyzer/test_paths dumper/test_bytecode
    analyzer/test_released_formats analyzer/test_series analyzer/test_threads analyzer/test_totals
    dumper/test_census dumper/test_holders dumper/test_oracle dumper/test_privacy
    dumper/test_retained)
list(TRANSFORM quick_tests PREPEND integration/)
set_tests_properties(${quick_tests} PROPERTIES LABELS quick)

# With those, these make scripts/test --sanitize=ci: the tests that give the programs bad input, or
# take them down paths that no other does.
set(sanitized_tests
    analyzer/test_compression analyzer/test_export analyzer/test_memory analyzer/test_report
    analyzer/test_brief analyzer/test_findings analyzer/test_native_answers
    analyzer/test_scans dumper/test_workers
    analyzer/test_sites dumper/test_bad_input dumper/test_buffers dumper/test_checks
    dumper/test_every dumper/test_kernels dumper/test_libraries dumper/test_limits
    dumper/test_mutation dumper/test_packed_cores dumper/test_replay dumper/test_trees
    dumper/test_unsettled dumper/test_native dumper/test_other_mallocs dumper/test_bulk
    dumper/test_triggers dumper/test_launch analyzer/test_processes
    analyzer/test_browse analyzer/test_sample dumper/test_gc_profile dumper/test_watch_refusals
    analyzer/test_report_sections install/test_module)
list(TRANSFORM sanitized_tests PREPEND integration/)
set_tests_properties(${sanitized_tests} PROPERTIES LABELS sanitized)

# These make scripts/test --sanitize=threads.
set_property(TEST unit/test_pool integration/dumper/test_workers
                  integration/analyzer/test_scans
             APPEND PROPERTY LABELS threads)

include(platforms.cmake)
include(vm/machines.cmake)
