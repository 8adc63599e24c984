# musl and gVisor. scripts/musl-python and `scripts/gvisor --prepare` get what these need.

# add_platform_test(NAME LABEL PYTHONS [UNDER command] FILES file...)
function(add_platform_test name label pythons)
    cmake_parse_arguments("" "" UNDER FILES ${ARGN})
    list(TRANSFORM _FILES PREPEND ${PROJECT_SOURCE_DIR}/tests/integration/)
    add_test(NAME ${name}
             COMMAND ${_UNDER} ${PYTEST} -q ${_FILES} --programs=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    set_tests_properties(${name} PROPERTIES LABELS ${label} ENVIRONMENT PYHEAP_PYTHONS=${pythons})
endfunction()

set(gvisor ${PROJECT_SOURCE_DIR}/scripts/gvisor)
set(oracles dumper/test_oracle.py dumper/test_census.py platforms/test_idle.py)

add_platform_test(musl/oracles platforms musl FILES ${oracles} platforms/test_musl.py)
add_platform_test(gvisor/oracles platforms debian UNDER ${gvisor}
                  FILES ${oracles} platforms/test_gvisor.py)

add_platform_test(musl/analysis widest musl
                  FILES analyzer/test_garbage.py analyzer/test_threads.py dumper/test_holders.py
                        dumper/test_retained.py)
add_platform_test(gvisor/interpreters widest 3.8.20,3.14.8,musl UNDER ${gvisor}
                  FILES ${oracles} platforms/test_gvisor.py)
