# The tests that run in a virtual machine, or need the programs for another processor. Those with
# the label `platforms` are part of CI, and those with `widest` are not.

# add_vm_test(NAME LABEL [MACHINE option of scripts/vm...] TESTS file... [MATCHING expression])
function(add_vm_test name label)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" MATCHING "MACHINE;TESTS")
    list(TRANSFORM arg_TESTS PREPEND tests/integration/)
    if(arg_MATCHING)
        list(APPEND arg_TESTS -k ${arg_MATCHING})
    endif()
    add_test(NAME vm/${name}
             COMMAND ${PROJECT_SOURCE_DIR}/scripts/vm ${arg_MACHINE} python3 -m pytest -q ${arg_TESTS})
    set_tests_properties(vm/${name} PROPERTIES LABELS ${label} COST 1) # so that it starts early
endfunction()

# The tests that change the machine's settings, and those whose result depends on the kernel or on
# the version of cgroups.
set(x86 --programs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_vm_test(cgroup2 platforms MACHINE ${x86} TESTS dumper/test_cgroups.py)
add_vm_test(oom platforms MACHINE ${x86} TESTS dumper/test_oom.py MATCHING "launched or together")
add_vm_test(oom-all widest MACHINE ${x86} TESTS dumper/test_oom.py dumper/test_triggers.py
            MATCHING "not tenth")
add_vm_test(harm platforms MACHINE ${x86} TESTS dumper/test_harm.py vm/test_settings.py vm/test_swap.py)
add_vm_test(read-ahead platforms MACHINE ${x86} TESTS vm/test_read_ahead.py)
set(bulk "mapped or look")
add_vm_test(bulk platforms MACHINE ${x86} TESTS dumper/test_bulk.py MATCHING ${bulk})
set(watches dumper/test_watch.py dumper/test_gc_profile.py)
set(exact "python_gives or planted")
add_vm_test(watch platforms MACHINE ${x86} TESTS ${watches} MATCHING ${exact})
add_vm_test(cgroup1 widest MACHINE ${x86} --cgroup 1
            TESTS vm/test_swap.py dumper/test_cgroups.py::test_at_any_headroom_the_target_lives)

# The rest use the programs of `scripts/cross aarch64`.
set(arm --processor aarch64)
set(oracle dumper/test_oracle.py dumper/test_registers.py platforms/test_idle.py)
set(one_python "not sysroot and not needs_no_other_file")
add_vm_test(aarch64 platforms MACHINE ${arm} TESTS ${oracle})
add_vm_test(aarch64-watch platforms MACHINE ${arm} TESTS ${watches} MATCHING ${exact})
add_vm_test(aarch64-watch-more widest MACHINE ${arm} TESTS ${watches}
            MATCHING "callbacks or each_kind or decref or one_request")
add_vm_test(aarch64-replay widest MACHINE ${arm} TESTS dumper/test_replay.py vm/test_tags.py)
add_vm_test(aarch64-16k widest MACHINE ${arm} --kernel 16k TESTS ${oracle} dumper/test_kernels.py)
add_vm_test(aarch64-16k-bulk widest MACHINE ${arm} --kernel 16k TESTS dumper/test_bulk.py MATCHING ${bulk})
# Only from 3.12 does replay need the thread pointer, which each kind of core keeps in a note.
add_vm_test(aarch64-16k-cores widest MACHINE ${arm} --kernel 16k --python 3.13
            TESTS dumper/test_cores.py MATCHING ${one_python})
foreach(python 3.9 3.13 3.14t)
    add_vm_test(aarch64-${python} widest MACHINE ${arm} --python ${python} TESTS ${oracle})
endforeach()

set_tests_properties(integration/aarch64/test_cross_layout integration/aarch64/test_cross_packages
                     integration/aarch64/test_exchange PROPERTIES LABELS platforms)
set_tests_properties(integration/aarch64/test_exchange
                     PROPERTIES ENVIRONMENT "PYTEST_ADDOPTS=-k 'not wider'")
add_test(NAME vm/aarch64-narrow
         COMMAND ${PYTEST} -q ${CMAKE_CURRENT_SOURCE_DIR}/integration/aarch64/test_exchange.py
                 --programs=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} -k wider)
set_tests_properties(vm/aarch64-narrow PROPERTIES LABELS widest)
