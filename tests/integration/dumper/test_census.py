"""Objects that nothing refers to are found, and nothing else is taken for an object."""

import pytest


@pytest.fixture(scope="module")
def dumped(module_lab, every_python):
    target = module_lab.start(every_python, "census.py")
    snapshot = module_lab.dump(target)
    target.close()
    return snapshot, target.facts


def test_leaked_strings_are_found_and_held_by_c_code(dumped):
    snapshot, facts = dumped
    for length, address in facts["leaked"].items():
        found = snapshot.object(address)
        assert (found["type"], found["length"], found["garbage"]) == ("str", int(length), 0)
        assert [root["kind"] for root in snapshot.roots(address)] == ["external"]
    assert snapshot.object(facts["leaked_bytes"])["length"] == 5000
    assert snapshot.meta["census_objects"] >= len(facts["leaked"])


def test_a_leaked_list_is_a_root_and_retains_its_items(dumped):
    snapshot, facts = dumped
    assert [root["kind"] for root in snapshot.roots(facts["leaked_list"])] == ["external"]
    found = snapshot.object(facts["leaked_list"])
    assert found["retained"] > found["size"]


def test_unreachable_cycles_are_garbage(dumped):
    snapshot, facts = dumped
    query = "SELECT address FROM objects WHERE type = '__main__.Cyclic' AND garbage"
    assert set(snapshot.column(query)) == set(facts["cycles"])


def test_freed_objects_are_not_found(dumped):
    snapshot, facts = dumped
    query = "SELECT count(*) FROM objects WHERE type = '__main__.Ghost'"
    assert snapshot.value(query) == facts["survivors"]
    query = "SELECT address FROM objects WHERE type = 'str' AND length IN (?, ?)"
    assert snapshot.column(query, *facts["freed_lengths"]) == []
    assert snapshot.rows("SELECT type FROM objects WHERE refcount <= 0 AND NOT immortal") == []


def test_data_that_looks_like_an_object_is_not_one(dumped):
    snapshot, facts = dumped
    query = "SELECT type FROM objects WHERE address = ?"
    assert [snapshot.column(query, at) for at in facts["forged"]] == [[]] * len(facts["forged"])
    assert snapshot.meta["size"] < snapshot.meta["rss"]
