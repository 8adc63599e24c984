# Each file of tests is one test of ctest's, so that `ctest -j` can run them side by side.

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE dumper PkgConfig::cmocka)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME unit/${name} COMMAND ${name})
endforeach()

find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
set(PYHEAP_PYTEST_OPTIONS "" CACHE STRING "More options for pytest, as a list")
file(GLOB_RECURSE integration_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     integration/test_*.py)
foreach(source IN LISTS integration_tests)
    string(REGEX REPLACE "\\.py$" "" name ${source})
    add_test(NAME ${name}
             COMMAND ${PYTEST} -q ${CMAKE_CURRENT_SOURCE_DIR}/${source}
                     --programs=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${PYHEAP_PYTEST_OPTIONS})
endforeach()
