"""Pages that the kernel's pagemap shows as what they are not: guards, and the page of zeros."""

from pathlib import Path

import pytest

from harness import system

KERNELS = pytest.mark.parametrize("kernel", ["with scan", "without"])

# As glibc does from 2.42 at the foot of each thread's stack.
GUARDED = """
    import mmap
    GUARD_INSTALL = 102
    AREA = mmap.mmap(-1, 64 * mmap.PAGESIZE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    AREA.write(b"x" * len(AREA))
    try:
        for page in range(0, 64, 4):
            AREA.madvise(GUARD_INSTALL, page * mmap.PAGESIZE, mmap.PAGESIZE)
    except OSError:
        report(guarded=False)
    report(guarded=True)
"""

# Every third page is written, and half of those with zeros. All the others are only read.
ONLY_READ = """
    import mmap, os, sys
    AREA = mmap.mmap(-1, int(sys.argv[1]) << 20, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    AREA.madvise(mmap.MADV_NOHUGEPAGE)
    for page in range(0, len(AREA) // mmap.PAGESIZE, 3):
        AREA[page * mmap.PAGESIZE] = page % 2
    AREA.find(b"x")
    if sys.argv[2] == "forked" and os.fork() == 0:
        os.read(os.pipe()[0], 1)
    report()
"""


def prefix_for(kernel, lab):
    return system.without("pagemap_scan", lab) if kernel == "without" else []


def resident_bytes(pid):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("Rss:"))


def dump_with_the_kernels_rss(lab, target, kernel):
    """The two counts differ only if the kernel drops pages of files meanwhile."""
    before = resident_bytes(target.pid)
    snapshot = lab.dump(target, prefix=prefix_for(kernel, lab))
    assert before >= snapshot.meta["rss"] >= resident_bytes(target.pid)
    return snapshot


@KERNELS
def test_a_guard_region_is_neither_swap_nor_a_loss(lab, python, kernel):
    target = lab.start_source(python, GUARDED)
    if not target.facts["guarded"]:
        pytest.skip("this kernel has no guard regions")
    snapshot = dump_with_the_kernels_rss(lab, target, kernel)
    assert "partial" not in snapshot.meta
    assert snapshot.meta["unreadable_bytes"] == 0
    assert snapshot.value("SELECT sum(swap) FROM memory") == 0


@KERNELS
@pytest.mark.parametrize("family", ["alone", "forked"])
@pytest.mark.parametrize("mebibytes", [3, 60])
def test_pages_that_were_only_read_are_not_resident(lab, python, kernel, family, mebibytes):
    target = lab.start_source(python, ONLY_READ, mebibytes, family)
    dump_with_the_kernels_rss(lab, target, kernel)
