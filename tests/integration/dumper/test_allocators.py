"""The heap is the same under other allocators, the debug hooks and the JIT."""

import pytest

from harness.matrix import NEW, or_debian
from harness.oracle import Heap
from harness.system import preloading

SETTINGS = {
    "malloc": {"env": {"PYTHONMALLOC": "malloc"}},
    "malloc_debug": {"env": {"PYTHONMALLOC": "malloc_debug"}},
    "dev": {"flags": ["-X", "dev", "-W", "ignore"]},
    "tracemalloc": {"flags": ["-X", "tracemalloc"]},
    "mimalloc": {"env": {"PYTHONMALLOC": "mimalloc"}},
    "jit": {"env": {"PYTHON_JIT": "1"}},
    "jemalloc": {"preload": "jemalloc"},
    "jemalloc_alone": {"preload": "jemalloc", "env": {"PYTHONMALLOC": "malloc"}},
}


def start(lab, python, script, setting):
    if setting in ("mimalloc", "jit") and python.version < (3, 13):
        pytest.skip("from Python 3.13")
    options = dict(SETTINGS[setting])
    if "preload" in options:
        options["env"] = {**options.get("env", {}), **preloading(options.pop("preload"))}
    return lab.start(python, script, **options)


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_heap_agrees_with_cpython(lab, old_new_python, setting):
    heap = Heap(lab, start(lab, old_new_python, "zoo.py", setting))
    assert heap.snapshot.count("__main__.Planted") == heap.facts["planted"]
    assert heap.missing_objects() == []
    assert heap.missing_references() == {}
    assert heap.overcounted() == []
    assert heap.wrong_sizes() == {}
    assert heap.snapshot.meta["replay_failures"] == 0
    assert heap.snapshot.meta.get("partial") is None


@pytest.mark.parametrize("setting", sorted(SETTINGS.keys() - {"tracemalloc", "jit"}))
def test_the_census_finds_a_leak_and_no_freed_object(lab, old_new_python, setting):
    target = start(lab, old_new_python, "census.py", setting)
    snapshot = lab.dump(target)
    assert snapshot.object(target.facts["leaked"]["40"])["length"] == 40
    assert snapshot.object(target.facts["leaked"]["1000000"])["length"] == 1_000_000
    query = "SELECT count FROM types WHERE name = '__main__.Ghost'"
    assert snapshot.value(query) == target.facts["survivors"]


def test_the_jits_executors_belong_to_their_code(lab, find_python):
    python = find_python(or_debian(NEW)[-1])
    if python.version < (3, 14):
        pytest.skip("from Python 3.14")
    source = """
        import sys

        def hot(count):
            total = 0
            for number in range(count):
                total += number if number % 3 else 1

        for _ in range(50):
            hot(20000)
        report(is_on=sys._jit.is_enabled(), code=id(hot.__code__))
    """
    target = lab.start_source(python, source, **SETTINGS["jit"])
    assert target.facts["is_on"]
    snapshot = lab.dump(target)
    held = [ref for ref in snapshot.refs(target.facts["code"]) if ref["label"] == "executor"]
    assert held
    if python.version >= (3, 15):  # in 3.14 some count a reference that no tp_traverse shows
        assert [snapshot.roots(ref["address"]) for ref in held] == [[]] * len(held)
    assert snapshot.meta["overcounted_objects"] == 0


def test_leftovers_in_their_array_are_no_object(lab, find_python):
    python = find_python(or_debian(NEW)[-1])
    if python.version < (3, 14):
        pytest.skip("from Python 3.14")
    source = """
        import ctypes

        class Ghost:
            pass

        def hot():
            for number in range(100_000):
                pass

        hot()
        code = (ctypes.c_uint64 * 32).from_address(id(hot.__code__))
        # co_executors follows co_weakreflist, which follows the line table.
        array = code[list(code).index(id(hot.__code__.co_linetable)) + 2]
        size, capacity = (ctypes.c_int * 2).from_address(array)
        if (size, capacity) == (1, 4):
            (ctypes.c_uint64 * 6).from_address(array)[2:] = [0, 0, 1, id(Ghost)]
        report(slots=[size, capacity])
    """
    target = lab.start_source(python, source, **SETTINGS["jit"])
    assert target.facts["slots"] == [1, 4]
    assert lab.dump(target).column("SELECT id FROM objects WHERE type = '__main__.Ghost'") == []
