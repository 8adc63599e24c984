"""On every interpreter, a snapshot of a standard-library heap agrees with CPython's own account."""

import pytest

from harness.oracle import Heap


@pytest.fixture(scope="module")
def heap(module_lab, every_python):
    target = module_lab.start(every_python, "zoo.py")
    yield Heap(module_lab, target)
    target.close()


def test_the_snapshot_describes_the_process(heap, every_python):
    meta = heap.snapshot.meta
    assert meta["pid"] == heap.target.pid
    assert meta["python_version"] == heap.facts["version"]
    build = "free-threaded" if every_python.free_threaded else "default"
    assert meta["python_build"] == ("debug" if every_python.name == "debug" else build)
    assert meta["consistency"] == "clean"
    assert "partial" not in meta
    assert meta["gc_enabled"] == 0
    assert meta["gc_threshold0"] == heap.facts["threshold"][0]
    assert meta["size"] == heap.snapshot.value("SELECT sum(size) FROM objects")
    assert heap.snapshot.value("PRAGMA integrity_check") == "ok"


def test_the_count_of_planted_objects_is_exact(heap):
    assert heap.snapshot.count("__main__.Planted") == heap.facts["planted"]
    query = "SELECT count FROM types WHERE name = '__main__.Planted'"
    assert heap.snapshot.value(query) == heap.facts["planted"]


def test_every_object_of_the_collector_is_there(heap):
    assert heap.missing_objects() == []
    assert heap.wrongly_untracked() == {}


def test_untracked_objects_are_there(heap):
    found = [heap.snapshot.object(address) for address in heap.facts["untracked"]]
    assert [row["type"] for row in found] == ["tuple", "float", "str"] * 100
    assert {row["generation"] for row in found} == {None}


def test_references_include_all_referents(heap):
    assert heap.missing_references() == {}


def test_no_object_has_more_references_than_it_counts(heap):
    assert heap.overcounted() == []
    assert heap.snapshot.meta["overcounted_objects"] == 0


def test_reference_counts_are_cpythons(heap):
    address, count = heap.facts["refcount"]
    assert heap.snapshot.object(address)["refcount"] == count


def test_references_have_the_names_that_python_uses(heap):
    def labels(owner):
        """With those of the owner's __dict__, if it has one."""
        refs = heap.snapshot.refs(owner)
        for namespace in [ref for ref in refs if ref["label"] == "__dict__"]:
            refs += heap.snapshot.refs(namespace["address"])
        return [(ref["label"], ref["label_kind"], ref["address"]) for ref in refs]

    wrong = [
        (type_name, label, kind, [found[:2] for found in labels(owner) if found[2] == referent])
        for type_name, owner, label, kind, referent in heap.facts["labels"]
        if (label, kind, referent) not in labels(owner)
    ]
    assert wrong == []


def test_types_have_qualified_names(heap):
    names = set(heap.snapshot.column("SELECT name FROM types WHERE count > 0"))
    assert {"dict", "__main__.Outer.Inner", "collections.deque", "decimal.Decimal"} <= names


def test_sizes_and_lengths_are_cpythons(heap):
    def measured(type_name, address):
        found = heap.snapshot.object(address)
        has_length = found["length"] is not None
        return [type_name, address, found["size"], found["length"] if has_length else -1]

    assert [measured(*row[:2]) for row in heap.facts["sizes"]] == heap.facts["sizes"]
    assert heap.wrong_sizes() == {}


def test_a_weak_reference_keeps_nothing_alive(heap):
    reference, referent = heap.facts["weak"]
    refs = heap.snapshot.refs(reference)
    assert [ref["kind"] for ref in refs if ref["address"] == referent] == ["weak"]


def test_modules_are_roots(heap):
    for name, address in heap.facts["modules"].items():
        assert {"kind": "module", "label": name} in heap.snapshot.roots(address)


def test_retained_sizes_add_up_over_the_dominator_tree(heap):
    wrong = heap.snapshot.rows(
        "SELECT type, size, retained FROM objects AS parent WHERE retained != size +"
        " (SELECT total(retained) FROM objects WHERE dominator = parent.id)"
    )
    assert wrong == []
    assert heap.snapshot.value("SELECT sum(size) FROM holders") == heap.snapshot.meta["size"]
    assert heap.snapshot.column("SELECT id FROM objects WHERE immortal AND dominator >= 0") == []


def test_nearly_every_byte_has_a_known_holder(heap):
    assert heap.unexplained_share() < 0.02


def test_nothing_tracked_is_garbage_after_a_collection(heap):
    query = "SELECT type, detail FROM objects WHERE garbage AND generation IS NOT NULL"
    assert heap.snapshot.rows(query) == []


def test_the_census_agrees_with_the_allocator(heap, every_python):
    if every_python.free_threaded:
        assert heap.snapshot.meta.get("pymalloc_blocks", 0) == 0
    else:
        # The target allocates a frame and a buffer on its way into read().
        assert heap.snapshot.meta["pymalloc_blocks"] == pytest.approx(heap.pymalloc_blocks(), abs=3)


def test_replay_works_and_agrees_with_every_decoder(heap):
    assert heap.snapshot.meta["replay"] == "on"
    assert heap.snapshot.meta["replay_failures"] == 0
    verified = heap.lab.dump(heap.target, "--verify")
    assert verified.meta["verified_objects"] > heap.facts["planted"]
    assert verified.meta["verify_differences"] == 0, verified.dumped.stderr
