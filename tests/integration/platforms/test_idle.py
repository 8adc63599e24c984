"""What must hold on every platform: an idle, threaded process gives a clean and exact snapshot."""

import pytest

from harness.target import state, threads, wait_until

MIB = 1 << 20
SETTINGS = {
    "default": {},
    # The main heap is then mappings among others, and an arena's heaps have another alignment.
    "hugetlb": {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=2"},
}


@pytest.fixture(scope="module", params=SETTINGS)
def dumped(request, module_lab, old_new_python):
    target = module_lab.start(old_new_python, "idle.py", env=SETTINGS[request.param])
    wait_until(lambda: {state(id) for id in threads(target.pid)} == {"S"}, "all threads sleep")
    snapshot = module_lab.dump(target)
    target.close()
    return snapshot, target.facts


def test_the_snapshot_is_clean(dumped):
    snapshot, facts = dumped
    assert snapshot.meta.get("partial") is None
    assert snapshot.meta["consistency"] == "clean"
    assert snapshot.meta["threads"] == facts["threads"]
    assert [snapshot.meta[f"gc_threshold{i}"] for i in (0, 1)] == facts["threshold"][:2]


def test_leaked_objects_of_every_size_are_found(dumped):
    snapshot, facts = dumped
    for length, address in facts["leaked"].items():
        assert snapshot.object(address)["length"] == int(length)


def test_mallocs_figures_are_those_of_mallinfo(dumped):
    snapshot, facts = dumped
    assert snapshot.meta["malloc"] == ("glibc" if "held" in facts else "musl")
    # Without the one block that would hide any error.
    large = max(map(int, facts["leaked"]))
    for figure in {"in_use", "held"} & set(facts):
        found = snapshot.meta[f"malloc_{figure}"]
        assert found - large == pytest.approx(facts[figure] - large, rel=0.02)


def test_the_ledger_understands_the_threads_memory(dumped):
    ledger = dict(dumped[0].tuples("SELECT category, bytes FROM ledger"))
    assert ledger["anonymous"] + ledger["unexplained"] < MIB
    assert 0 < ledger["stacks"] < MIB
