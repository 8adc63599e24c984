"""The heap is the same under other allocators, and under the debug hooks."""

import pytest

from harness.matrix import lacking
from harness.oracle import Heap
from harness.system import JEMALLOC

SETTINGS = {
    "malloc": {"env": {"PYTHONMALLOC": "malloc"}},
    "malloc_debug": {"env": {"PYTHONMALLOC": "malloc_debug"}},
    "dev": {"flags": ["-X", "dev", "-W", "ignore"]},
    "tracemalloc": {"flags": ["-X", "tracemalloc"]},
    "jemalloc": {"env": {"LD_PRELOAD": str(JEMALLOC)}},
    "jemalloc_alone": {"env": {"LD_PRELOAD": str(JEMALLOC), "PYTHONMALLOC": "malloc"}},
}


def start(lab, python, script, setting):
    if "jemalloc" in setting and not JEMALLOC.exists():
        lacking("jemalloc")
    return lab.start(python, script, **SETTINGS[setting])


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_heap_agrees_with_cpython(lab, old_new_python, setting):
    heap = Heap(lab, start(lab, old_new_python, "zoo.py", setting))
    assert heap.snapshot.count("__main__.Planted") == heap.facts["planted"]
    assert heap.missing_objects() == []
    assert heap.missing_references() == {}
    assert heap.overcounted() == []
    assert heap.wrong_sizes() == {}
    assert heap.snapshot.meta["replay_failures"] == 0


@pytest.mark.parametrize("setting", ["malloc", "malloc_debug", "dev", "jemalloc"])
def test_the_census_finds_a_leak_and_no_freed_object(lab, old_new_python, setting):
    target = start(lab, old_new_python, "census.py", setting)
    snapshot = lab.dump(target)
    assert snapshot.object(target.facts["leaked"]["40"])["length"] == 40
    query = "SELECT count FROM types WHERE name = '__main__.Ghost'"
    assert snapshot.value(query) == target.facts["survivors"]
