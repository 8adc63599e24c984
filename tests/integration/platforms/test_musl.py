"""A Python that is linked to musl, as on Alpine: its malloc, its threads and its cores."""

import collections
import os
import re
import resource
import signal
from pathlib import Path

import pytest

from harness import system
from harness.matrix import lacking
from harness.oracle import Heap

MIB = 1 << 20
TAG = 4  # the bytes before each of musl's blocks


@pytest.fixture(scope="module")
def musl(find_python):
    return find_python("musl")


def ledger(lab, snapshot):
    return {row["category"]: row["bytes"] for row in lab.rows("memory", snapshot)}


def test_the_malloc_is_named(lab, musl, find_python):
    for python, name in ((musl, "musl"), (find_python("debian"), "glibc")):
        target = lab.start(python, "planted.py")
        assert ("musl" in Path(f"/proc/{target.pid}/maps").read_text()) == (name == "musl")
        assert lab.dump(target).meta["malloc"] == name


@pytest.mark.parametrize("seed", [1, 2])
def test_every_block_has_the_size_that_malloc_gives_it(lab, musl, seed):
    target = lab.start(musl, "seeded_blocks.py", seed)
    before = lab.dump(target)
    target.step()
    after = lab.dump(target)
    lines = (lab.directory / "blocks.txt").read_text().splitlines()
    told = dict(map(int, line.split()) for line in lines)
    query = "SELECT address, native FROM objects WHERE type = '__main__.Handle'"
    taken = {address: size and size + TAG for address, size in told.items()}
    differing = [native for address, native in after.tuples(query) if native != taken[address]]
    assert after.count("__main__.Handle") == len(told)
    # A block is nobody's if a library has a stale pointer to its address. The sum still has it.
    assert differing in ([], [0], [0, 0])

    # The blocks that were freed are not counted. The interpreter allocates a little for itself.
    sizes = [size for size in told.values() if size > 0]
    grown = after.meta["malloc_in_use"] - before.meta["malloc_in_use"]
    assert grown == pytest.approx(sum(sizes) + TAG * len(sizes), abs=4096)
    counts = collections.Counter()
    for snapshot, sign in ((after, 1), (before, -1)):
        for row in lab.query("memory", snapshot, "-n", 0)["native_blocks"]:
            counts[row["least_size"]] += sign * row["count"]
    expected = collections.Counter(1 << size.bit_length() - 1 for size in sizes)
    assert dict(+counts) == pytest.approx(dict(expected), abs=2)

    old, new = ledger(lab, before), ledger(lab, after)
    assert new["malloc_other"] - old["malloc_other"] == pytest.approx(sum(sizes), rel=0.01)
    assert new["anonymous"] + new["unexplained"] < MIB
    assert "other_malloc" not in new
    rollup = Path(f"/proc/{target.pid}/smaps_rollup").read_text()
    rss = int(re.search(r"Rss: +(\d+)", rollup)[1]) * 1024
    assert sum(new.values()) == pytest.approx(rss, rel=0.02)


def test_all_objects_can_be_in_musls_blocks(lab, musl):
    """This also fills the scraps beside each library's data."""
    environment = {"PYTHONMALLOC": "malloc"}
    heap = Heap(lab, lab.start(musl, "zoo.py", env=environment))
    assert "partial" not in heap.snapshot.meta
    assert heap.missing_objects() == []
    assert heap.overcounted() == []
    assert heap.wrong_sizes() == {}

    target = lab.start(musl, "census.py", env=environment)
    snapshot = lab.dump(target)
    for length, address in target.facts["leaked"].items():
        assert snapshot.object(address)["length"] == int(length)
    assert snapshot.count("__main__.Ghost") == target.facts["survivors"]


THREADS = """
    import ctypes, decimal, threading, time

    LOCAL = threading.local()
    libc = ctypes.CDLL(None)

    def work(number):
        LOCAL.mine = bytes(100_000 * (number + 1))
        on_the_stack = [decimal.Decimal(number)] * 50_000
        ready.wait()
        time.sleep(3600)

    ready = threading.Barrier(4)
    for number in range(3):
        threading.Thread(target=work, args=[number], name=f"worker{number}", daemon=True).start()
    ready.wait()
    time.sleep(0.2)
    report(threads={each.name: [each.ident, each.native_id] for each in threading.enumerate()})
"""


def assert_threads(lab, snapshot, facts):
    assert "partial" not in snapshot.meta
    assert (snapshot.meta["replay"], snapshot.meta["replay_failures"]) == ("on", 0)
    rows = {row["name"]: row for row in lab.rows("threads", snapshot)}
    assert {name: [row["ident"], row["native_id"]] for name, row in rows.items()} == facts[
        "threads"
    ]
    for number in range(3):
        frame = rows[f"worker{number}"]["frames"][0]
        assert frame["function"] == "work"
        assert "on_the_stack" in [local["name"] for local in frame["locals"]]
        query = "SELECT address FROM objects WHERE type = 'bytes' AND length = ?"
        address = snapshot.value(query, 100_000 * (number + 1))
        assert [ref["label"] for ref in snapshot.referrers(address)] == ["mine"]


def test_threads_have_their_ids_stacks_and_variables(lab, musl):
    target = lab.start_source(musl, THREADS)
    snapshot = lab.dump(target)
    assert_threads(lab, snapshot, target.facts)
    assert 0 < ledger(lab, snapshot)["stacks"] < MIB


def kernels_core(lab, target):
    if not Path("/proc/sys/kernel/core_pattern").read_text().startswith("core"):
        lacking("a kernel.core_pattern that writes to the working directory")
    _, most = resource.getrlimit(resource.RLIMIT_CORE)
    resource.prlimit(target.pid, resource.RLIMIT_CORE, (most, most))
    os.kill(target.pid, signal.SIGABRT)
    target.process.wait()


def gdbs_core(lab, target):
    system.need_program("gcore")
    assert lab.spawn("gcore", target.pid).process.wait() == 0


def our_core(lab, target):
    lab.pyheapdump("-p", target.pid, "--capture-only", "core")


@pytest.mark.parametrize("make_core", [kernels_core, gdbs_core, our_core])
def test_a_core_gives_the_same_heap_and_blocks(lab, musl, make_core):
    target = lab.start_source(musl, THREADS)
    live = lab.dump(target)
    make_core(lab, target)
    decoded = lab.snapshot("--core", *lab.directory.glob("core*"))
    assert_threads(lab, decoded, target.facts)
    query = "SELECT address, type, size, retained, native FROM objects"
    assert set(decoded.tuples(query)) ^ set(live.tuples(query)) == set()
    assert decoded.meta["malloc"] == "musl"
    assert decoded.meta["malloc_in_use"] == pytest.approx(live.meta["malloc_in_use"], rel=0.01)
