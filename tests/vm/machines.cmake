# In a virtual machine: the tests that change its settings, and those whose result depends on the
# kernel or on the version of cgroups.
function(add_vm_test name cgroup_version)
    list(TRANSFORM ARGN PREPEND tests/integration/ OUTPUT_VARIABLE tests)
    add_test(NAME vm/${name}
             COMMAND ${PROJECT_SOURCE_DIR}/scripts/vm --cgroup ${cgroup_version}
                     --programs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} python3 -m pytest -q ${tests})
    set_tests_properties(vm/${name} PROPERTIES LABELS platforms)
endfunction()
add_vm_test(cgroup2 2 dumper/test_cgroups.py)
add_vm_test(harm 2 dumper/test_harm.py vm)
add_vm_test(cgroup1 1 vm/test_swap.py dumper/test_cgroups.py::test_at_any_headroom_the_target_lives)
