"""The same agreement with CPython, on a heap that is full of C extensions' objects."""

import pytest

from harness.oracle import Heap


@pytest.fixture(scope="module")
def heap(module_lab, libraries_python):
    return Heap(module_lab, module_lab.start(libraries_python, "libraries.py"), "--verify")


def test_planted_counts_are_exact(heap):
    counts = heap.facts["counts"]
    assert {name: heap.snapshot.count(name) for name in counts} == counts


def test_every_object_of_the_collector_is_there(heap):
    assert heap.missing_objects() == []


def test_references_include_all_referents(heap):
    assert heap.missing_references() == {}


def test_no_object_has_more_references_than_it_counts(heap):
    assert heap.overcounted() == []


def test_sizes_are_cpythons(heap):
    assert heap.wrong_sizes() == {}


def test_the_census_agrees_with_the_allocator(heap):
    assert heap.snapshot.meta["pymalloc_blocks"] == pytest.approx(heap.pymalloc_blocks(), abs=3)


def test_nearly_every_byte_has_a_known_holder(heap):
    assert heap.unexplained_share() < 0.02


def test_the_objects_fit_in_the_process(heap):
    assert heap.snapshot.meta["size"] < heap.snapshot.meta["rss"]


def test_decoders_agree_with_replay(heap):
    assert heap.snapshot.meta["verify_differences"] == 0, heap.snapshot.dumped.stderr
