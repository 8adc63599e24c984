"""The copy is as big as the written pages, however they lie."""

import re

import pytest

from harness import matrix, system
from harness.cgroups import MIB
from harness.harm import harmless

# An object at the start of each written page, which only a pointer leads to.
SCATTERED = """
    import ctypes, mmap, sys

    count, stride = map(int, sys.argv[1:])
    NO_RESERVE, NO_HUGE_PAGES = 0x4000, 15
    AREA = mmap.mmap(-1, count * stride, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | NO_RESERVE)
    AREA.madvise(NO_HUGE_PAGES)
    start = ctypes.addressof(ctypes.c_char.from_buffer(AREA))
    NUMBERS = []
    for number in range(count):
        model = number + 0.5
        ctypes.memmove(start + number * stride, id(model), sys.getsizeof(model))
        NUMBERS.append(ctypes.cast(start + number * stride, ctypes.py_object).value)
    report(start=start)
"""


def assert_whole(snapshot, target, count, stride):
    start = target.facts["start"]
    query = "SELECT address, value FROM objects WHERE address BETWEEN ? AND ? ORDER BY address"
    found = snapshot.tuples(query, start, start + count * stride - 1)
    assert found == [(start + number * stride, number + 0.5) for number in range(count)]
    # All that is wrong is that no allocator knows of them.
    assert re.fullmatch(rf"{count:,} objects are in memory of an [^.]*\.", snapshot.meta["partial"])
    assert snapshot.meta["copied_bytes"] < count * 4096 + 20 * MIB


@pytest.mark.parametrize("stride", [128 << 10, 8 << 20])
@pytest.mark.parametrize("options", [[], ["--max-memory", "1M"]], ids=["in memory", "on disk"])
def test_scattered_pages_take_no_more_than_their_own_room(lab, python, group, stride, options):
    count = 25_000
    target = lab.start_source(python, SCATTERED, count, stride)
    with harmless(target.pid), group.watched() as rises:
        snapshot = lab.dump(target, "--values", *options, prefix=group.prefix)
    assert_whole(snapshot, target, count, stride)
    assert matrix.SANITIZED or max(rises) < (0 if options else count * 4096) + 100 * MIB


def test_a_capture_of_more_pieces_than_a_core_usually_has(lab, python):
    count, stride = 70_000, 64 << 10
    target = lab.start_source(python, SCATTERED, count, stride)
    lab.pyheapdump("-p", target.pid, "--capture-only", "heap.core")
    assert (lab.directory / "heap.core").stat().st_size < count * 4096 + 60 * MIB
    assert_whole(lab.snapshot("--core", "heap.core", "--values"), target, count, stride)


def test_nearly_as_many_mappings_as_the_kernel_allows(lab, python):
    source = """
        import functools, mmap
        kinds = [mmap.PROT_READ | mmap.PROT_WRITE, 0] * 32_000
        PAGES = [mmap.mmap(-1, 8192, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, kind) for kind in kinds]
        for page in PAGES[::2]:
            page[0] = 1
        report()
    """
    snapshot = lab.dump(lab.start_source(python, source))
    assert snapshot.count("mmap.mmap") == 64_000
    assert "partial" not in snapshot.meta


@pytest.mark.parametrize("kernel", ["with scan", "without"])
def test_pages_that_were_only_read_are_not_copied(lab, python, kernel):
    source = """
        import mmap, os
        INHERITED = [b"%d" % number * 100_000 for number in range(100, 200)]
        if os.fork() != 0:
            os.wait()
        AREA = mmap.mmap(-1, 400 << 20, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        AREA.madvise(mmap.MADV_NOHUGEPAGE)
        AREA.find(b"x")
        report(pid=os.getpid())
    """
    worker = lab.start_source(python, source).facts["pid"]
    prefix = system.without("pagemap_scan", lab) if kernel == "without" else []
    snapshot = lab.snapshot("-p", worker, "--values=3", prefix=prefix)
    assert snapshot.meta["copied_bytes"] < 60 * MIB
    values = snapshot.column("SELECT value FROM objects WHERE length = 300000 ORDER BY value")
    assert values == [str(number) for number in range(100, 200)]


def test_greenlets_take_what_they_have_resident(lab, libraries_python):
    source = """
        import greenlet

        def wait():
            greenlet.getcurrent().parent.switch()

        CROWD = [greenlet.greenlet(wait) for _ in range(25_000)]
        for member in CROWD:
            member.switch()
        report()
    """
    snapshot = lab.dump(lab.start_source(libraries_python, source))
    assert snapshot.count("greenlet.greenlet") == 25_001
    assert snapshot.meta["copied_bytes"] <= snapshot.meta["rss"]
