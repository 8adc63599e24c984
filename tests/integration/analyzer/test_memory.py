"""The ledger of resident bytes, and native memory, against the kernel and the allocators."""

import re
import textwrap
from pathlib import Path

import pytest

from harness.oracle import Heap
from harness.system import preloading
from harness.web import gunicorn

MIB = 1 << 20


def ledger(lab, snapshot):
    return {row["category"]: row["bytes"] for row in lab.rows("memory", snapshot)}


def kernel_rss(pid):
    return int(re.search(r"Rss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) * 1024


def assert_adds_up(lab, snapshot, pid, malloc="glibc"):
    """The rows add up to the kernel's RSS whatever is understood, so little may be in those that
    take the rest."""
    rows = ledger(lab, snapshot)
    assert sum(rows.values()) == snapshot.meta["rss"] == pytest.approx(kernel_rss(pid), rel=0.02)
    assert rows["unexplained"] < 0.03 * snapshot.meta["rss"]
    assert snapshot.meta["malloc"] == malloc
    assert ("other_malloc" in rows) == (malloc != "glibc")
    return rows


def assert_agrees_with_allocators(lab, snapshot, told):
    """`told` is from allocators.report, in a target that has touched all that it allocated."""
    rows, meta = ledger(lab, snapshot), snapshot.meta
    assert rows["anonymous"] < 2 * MIB
    # Reporting allocates a little, and mallinfo takes the chunks in threads' caches to be in use.
    assert meta["malloc_in_use"] == pytest.approx(told["in_use"], rel=0.01, abs=MIB / 4)
    if told["pymalloc"] is not None:
        assert meta["pymalloc_bytes"] == pytest.approx(told["pymalloc"], abs=MIB / 16)
        in_use = rows["objects"] + rows["pymalloc_other"] + rows["malloc_other"]
        assert in_use == pytest.approx(told["pymalloc"] + told["in_use"], rel=0.01, abs=MIB)


def start(lab, python, source, **options):
    """A target whose reports have the allocators' own accounts."""
    source = "from allocators import report\n" + textwrap.dedent(source)
    return lab.start_source(python, source, **options)


def grow(lab, python, source, malloc="glibc", **options):
    """Snapshots at the target's two reports, and each category's share of the growth."""
    target = start(lab, python, source, **options)
    before = lab.dump(target)
    target.step()
    after = lab.dump(target)
    old, new = ledger(lab, before), assert_adds_up(lab, after, target.pid, malloc)
    if malloc == "glibc":
        assert_agrees_with_allocators(lab, after, target.facts)
    growth = after.meta["rss"] - before.meta["rss"]
    assert growth > 30 * MIB
    return before, after, {name: (new[name] - old.get(name, 0)) / growth for name in new}


def test_each_category_grows_by_what_was_planted_in_it(lab, minor_python):
    source = """
        import ctypes, mmap, sys
        from allocators import libc, malloc

        MIB = 1 << 20
        small = ctypes.pythonapi.PyMem_Malloc
        small.restype = ctypes.c_void_p
        # Every fourth block is freed again, so that no pool or chunk can be given back.
        blocks = (ctypes.c_void_p * (MIB // 16))()
        ctypes.memset(blocks, 0, ctypes.sizeof(blocks))
        KEPT = [None] * (MIB // 8)
        report()
        for i in range(len(KEPT)):
            KEPT[i] = bytes(256 - sys.getsizeof(b""))  # 32 MiB
        for i in range(len(blocks)):
            blocks[i] = small(256)  # 16 MiB
        for i in range(0, len(blocks), 4):
            ctypes.pythonapi.PyMem_Free(ctypes.c_void_p(blocks[i]))
        for i in range(3072):
            blocks[i] = malloc(8192 - 8)  # 24 MiB
        for i in range(0, 3072, 4):
            libc.free(blocks[i])
        MAPPED = mmap.mmap(-1, 8 * MIB, flags=mmap.MAP_PRIVATE)
        for at in range(0, len(MAPPED), mmap.PAGESIZE):
            MAPPED[at] = 1
        report()
    """
    planted = {"objects": 32, "pymalloc_other": 12, "malloc_other": 18}
    planted |= {"malloc_free": 6, "anonymous": 8}
    target = start(lab, minor_python, source)
    before = lab.dump(target)
    assert_agrees_with_allocators(lab, before, target.facts)
    target.step()
    old, new = ledger(lab, before), assert_adds_up(lab, lab.dump(target), target.pid)
    grown = {name: (new[name] - old[name]) / MIB for name in new}
    # Besides the 4 MiB, a pool's header and tail are free: a sixteenth of it, before 3.10.
    assert 4 - 1 < grown.pop("pymalloc_free") < 4 + (32 + 16) / 15 + 1
    assert grown == pytest.approx({name: planted.get(name, 0) for name in grown}, abs=1)


def test_the_ledger_of_a_heap_of_libraries_adds_up(lab, libraries_python):
    heap = Heap(lab, lab.start(libraries_python, "libraries.py"))
    rows = assert_adds_up(lab, heap.snapshot, heap.target.pid)
    assert rows["objects"] == pytest.approx(heap.snapshot.meta["size"], rel=0.1)
    allocated = re.search(r"bytes in allocated blocks += +([\d,]+)", heap.allocator)[1]
    expected = int(allocated.replace(",", ""))
    assert heap.snapshot.meta["pymalloc_bytes"] == pytest.approx(expected, abs=2048)
    files = [row["name"] for row in lab.query("memory", heap.snapshot, "-n", 0)["files"]]
    assert any("_multiarray_umath" in name for name in files)


def test_a_forked_worker_shares_memory_with_its_master(lab, libraries_python):
    server = gunicorn(lab, libraries_python, 1)
    server.get("/report/1")
    snapshot = lab.snapshot("-p", server.workers[0])
    rows = assert_adds_up(lab, snapshot, server.workers[0])
    assert rows["pymalloc_other"] > 0
    assert rows["anonymous"] < 2 * MIB
    shared = {row["category"]: row["shared"] for row in lab.rows("memory", snapshot)}
    assert shared["objects"] > 0
    assert shared["files"] > MIB


def test_malloc_figures_are_those_of_mallinfo(lab, minor_python):
    source = """
        import threading
        from allocators import libc, malloc, mallinfo

        def work():
            blocks = [malloc(size) for size in [40, 700, 5000, 90_000] * 200 + [3_000_000]]
            for block in blocks[:-1:3]:
                libc.free(block)
            barrier.wait()

        barrier = threading.Barrier(3)
        threads = [threading.Thread(target=work) for _ in range(3)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        report(**mallinfo())
    """
    target = lab.start_source(minor_python, source)
    snapshot = lab.dump(target)
    assert snapshot.meta["malloc_held"] == pytest.approx(target.facts["held"], rel=0.001)
    # mallinfo takes the chunks in threads' caches to be in use.
    assert snapshot.meta["malloc_in_use"] == pytest.approx(target.facts["in_use"], rel=0.01)
    assert_adds_up(lab, snapshot, target.pid)


def test_survivors_of_a_burst_pin_arenas(lab, old_new_python):
    source = """
        class Event:
            __slots__ = ("a", "b", "c", "d", "e", "f", "g", "h")

        KEPT = []
        report()
        # Nested, so that the burst leaves no large list behind in malloc.
        burst = [[Event() for _ in range(50)] for _ in range(20_000)]
        KEPT.extend(events[0] for events in burst[::10])
        del burst
        report()
    """
    before, after, shares = grow(lab, old_new_python, source)
    assert shares["pymalloc_free"] > 0.9
    answer = lab.query("memory", after)
    first = answer["survivors"][0]
    assert (first["type"], first["holder"]) == ("__main__.Event", "__main__.KEPT[*]")
    assert first["pinned"] > 0.8 * ledger(lab, after)["pymalloc_free"]
    assert answer["size_classes"][0]["occupancy_percent"] < 10
    for command in (["summary", after], ["suspects", after], ["diff", before, after]):
        assert "pymalloc_free" in lab.pyheapq(*command).stdout


def test_freed_chunks_below_a_live_one_are_no_leak(lab, old_new_python):
    source = """
        report()
        chunks = [b"x" * size for size in [20_000] * 5000]
        LAST = chunks[-1]
        del chunks
        report()
    """
    before, after, shares = grow(lab, old_new_python, source)
    assert shares["malloc_free"] > 0.9
    assert "not a leak" in lab.pyheapq("diff", before, after).stdout


def test_a_plain_malloc_leak_is_in_malloc_other(lab, old_new_python):
    source = """
        from allocators import malloc
        while True:
            report()
            for _ in range(20_000):
                malloc(3000)
    """
    before, after, shares = grow(lab, old_new_python, source)
    assert shares["malloc_other"] > 0.9
    blocks = lab.query("memory", after)["native_blocks"][0]
    assert (blocks["least_size"], blocks["count"]) == (2048, pytest.approx(20_000, abs=50))
    lab.targets[-1].step()
    trend = lab.query("trend", before, after, lab.dump(lab.targets[-1]))
    assert trend["outside_objects"]["category"] == "malloc_other"


def test_pages_that_were_never_touched_are_not_counted(lab, python):
    target = lab.start_source(python, "UNTOUCHED = bytes(500_000_000)\nreport()")
    snapshot = lab.dump(target)
    assert snapshot.meta["size"] > 500_000_000
    assert assert_adds_up(lab, snapshot, target.pid)["objects"] < 20 * MIB


def test_a_free_threaded_build_has_its_objects_in_mimalloc(lab, free_threaded_python):
    source = """
        report()
        KEPT = [[str(number)] for number in range(500_000)]
        report()
    """
    assert grow(lab, free_threaded_python, source)[2]["objects"] > 0.8


def test_another_malloc_is_named(lab, python):
    source = """
        from allocators import malloc
        report()
        for _ in range(20_000):
            malloc(3000)
        report()
    """
    _, after, shares = grow(lab, python, source, "tcmalloc", env=preloading("tcmalloc"))
    assert shares["other_malloc"] > 0.9
    assert "tcmalloc" in lab.pyheapq("memory", after).stdout


OWNERS = {
    "lxml": """
        from lxml import etree
        def make():
            root = etree.fromstring("<a>" + "<b c='d'>some text</b>" * 20_000 + "</a>")
            return root, root[5]
    """,
    "pillow": """
        from PIL import Image
        def make():
            return Image.new("RGB", (1500, 1500), "red")
    """,
    "sqlite": """
        import sqlite3
        def make():
            database = sqlite3.connect(":memory:")
            database.execute("CREATE TABLE t(text)")
            database.executemany("INSERT INTO t VALUES (?)", [("x" * 500,)] * 16_000)
            return database
    """,
}


@pytest.mark.parametrize("library", OWNERS)
def test_native_memory_is_charged_to_its_object(lab, libraries_python, library):
    source = f"""{OWNERS[library]}
        from allocators import mallinfo
        KEPT = [make()]
        report(**mallinfo())
        KEPT += [make() for _ in range(5)]
        report(**mallinfo())
    """
    target = lab.start_source(libraries_python, source)
    before, first = lab.dump(target), target.facts["in_use"]
    grown = target.step()["in_use"] - first
    after = lab.dump(target)
    finding = lab.rows("diff", before, after, "--by", "holder")[0]
    assert finding["holder"] == "__main__.KEPT"
    # Small blocks lose an eighth to malloc's own word.
    assert finding["native_delta"] == pytest.approx(grown, rel=0.15)
    assert finding["size_delta"] < MIB
    assert lab.rows("suspects", after)[0]["holder"] == "__main__.KEPT"
    lab.pyheapq("diff", before, after, "--fail-over", "10M", status=3)
