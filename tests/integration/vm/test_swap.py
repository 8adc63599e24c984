"""A page that is read back from swap is charged to the target, so that is done only with room."""

import json
import subprocess

import pytest

from harness import system
from harness.cgroups import MIB
from harness.harm import figures, harmless

SWAP = "/dev/nvme0n3"
# Puts its ballast in swap.
SLEEPER = """
    import ctypes, sys

    class Planted:
        pass

    def page_out(start, end):
        PAGE_OUT = 21
        madvise(ctypes.c_ulong(start), ctypes.c_ulong(end - start), PAGE_OUT)

    madvise = ctypes.CDLL(None).madvise
    PLANTED = [Planted() for _ in range(5000)]
    BALLAST = b"x" * 60_000_000
    start = (id(BALLAST) + 4096) // 4096 * 4096
    page_out(start, start + 14_000 * 4096)
    report()
    report(intact=BALLAST.count(b"x") == len(BALLAST))
"""


@pytest.fixture(scope="module", autouse=True)
def swap():
    subprocess.run(["swapon", SWAP], check=True)
    yield
    subprocess.run(["swapoff", SWAP], check=True)


def squeeze(group, target, down_to):
    """Lowers the limit until the target has so much in memory, and lets it swap no more."""
    group.limit(down_to)
    swapped = figures(target.pid)["Swap"]
    if group.old:
        together = (group.path / "memory.memsw.usage_in_bytes").read_text()
        (group.path / "memory.memsw.limit_in_bytes").write_text(str(int(together) + down_to))
    else:
        (group.path / "memory.swap.max").write_text(
            (group.path / "memory.swap.current").read_text()
        )
    return swapped


@pytest.fixture
def sleeper(lab, python, group):
    target = lab.start_source(python, SLEEPER, prefix=group.prefix)
    assert figures(target.pid)["Swap"] > 50 * MIB
    return target


def test_with_room_swapped_pages_are_read(lab, group, sleeper):
    swapped = figures(sleeper.pid)["Swap"]
    group.leave(200)
    with harmless(sleeper.pid, group, may_grow=swapped):
        snapshot = lab.dump(sleeper, "--max-pause", "2m")
    assert "partial" not in snapshot.meta
    assert snapshot.meta["swap"] == swapped
    assert snapshot.meta["copied_bytes"] > 60_000_000
    assert sleeper.step() == {"intact": True}


def test_without_room_they_are_left_out(lab, group, sleeper):
    swapped = squeeze(group, sleeper, 30 * MIB)
    with harmless(sleeper.pid, group):
        snapshot = lab.dump(sleeper)
        captured = lab.pyheapdump("-p", sleeper.pid, "--capture-only", "heap.core")
        prefix = system.without_pagemap(sleeper.pid)
        blindly = lab.pyheapdump("-p", sleeper.pid, "db", prefix=prefix, status=None)
    assert figures(sleeper.pid)["Swap"] == swapped
    for partial in (snapshot, lab.snapshot("--core", "heap.core")):
        assert "is in swap and was left out" in partial.meta["partial"]
        assert partial.meta["omitted_bytes"] == swapped
        assert partial.count("__main__.Planted") == 5000
    assert "is in swap and was left out" in captured.stderr
    # Without a pagemap even finding Python takes some room, which the kernel may not have left.
    assert {0: "was left out", 1: "in swap"}[blindly.returncode] in blindly.stderr


def test_a_target_that_is_all_in_swap_is_listed_and_refused(lab, group, sleeper):
    swapped = squeeze(group, sleeper, 1 * MIB)
    with harmless(sleeper.pid, group):
        message = lab.refused("-p", sleeper.pid, "heap.db")
        listed = json.loads(lab.pyheapdump("--list", "--json").stdout)["rows"]
    assert "in swap" in message
    assert figures(sleeper.pid)["Swap"] == swapped
    assert [row["version"][:4] for row in listed if row["pid"] == sleeper.pid] == ["3.11"]
