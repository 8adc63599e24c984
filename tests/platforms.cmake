# The tests on other C libraries and distributions, and under gVisor. Those with the label
# `platforms` are part of CI, and those with `widest` are not. scripts/test gets what they need.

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

add_platform_test(glibc/own quick debian FILES platforms/test_idle.py)
add_platform_test(glibc/stable platforms debian11,debian13,glibc2.17 FILES ${oracles})
add_platform_test(glibc/tracemalloc platforms debian13
                  FILES "dumper/test_allocators.py::test_the_heap_agrees_with_cpython[debian13-tracemalloc]")
add_platform_test(glibc/sampled platforms debian11,debian13,musl
                  FILES dumper/test_watch.py::test_every_build_is_sampled)
add_platform_test(glibc/2.28 widest glibc2.28 FILES ${oracles})
foreach(python debian13 sid-3.14 sid-3.15)
    add_platform_test(glibc/${python} widest ${python} FILES ${oracles} dumper/test_allocators.py)
endforeach()

add_platform_test(released/captures widest 3.8.20,3.14.8 FILES platforms/test_released_captures.py)

# Every shift of the layout, where the ordinary test takes a share.
foreach(python 3.8.20 3.12.15 3.15.1 3.14.7t)
    add_platform_test(mutation/${python} widest ${python} FILES dumper/test_mutation.py)
    set_property(TEST mutation/${python} APPEND PROPERTY ENVIRONMENT PYHEAP_MUTATIONS=all)
endforeach()
