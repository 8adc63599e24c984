"""No way of reading a process adds to its memory, or to that of its forked relatives."""

import contextlib
import os
import signal

import pytest

from harness import gate, matrix, system
from harness.harm import Footprint, harmless
from harness.snapshot import Snapshot
from harness.system import AS_NOBODY
from harness.target import children, wait_until
from harness.watching import need_watchpoints

# Every way of reading a process belongs here.
WAYS = {
    "a worker": "-p {worker} heap.db",
    "the master": "-p {master} heap.db",
    "all of a worker": "-p {worker} --copy-all heap.db",
    "children": "-p {master} --children tree",
    "capture": "-p {worker} --capture-only heap.core",
    "series": "-p {worker} --every 1ms --count 2 series",
    "triggered": "-p {worker} --when-rss 1M dumps",
    "on disk": "-p {worker} --max-memory 1M heap.db",
    "watched": "-p {worker} --watch 0.5s heap.db",
    "profiled": "-p {worker} --gc-profile gc.csv --for 0.1s",
}
ONLY_PTRACE = [*AS_NOBODY, "--inh-caps=+sys_ptrace", "--ambient-caps=+sys_ptrace"]


@pytest.fixture
def tree(lab, python, group):
    return lab.start(python, "forked.py", prefix=group.prefix)


def test_the_check_notices_pages_that_stop_being_shared(tree, group):
    def scribble():
        before = Footprint.of(tree.pid).sizes["Pss"]
        os.kill(children(tree.pid)[0], signal.SIGUSR1)
        wait_until(lambda: Footprint.of(tree.pid).sizes["Pss"] > before + (2 << 20), "it writes")

    with pytest.raises(AssertionError, match="has grown"), harmless(tree.pid, group):
        scribble()


@pytest.mark.parametrize("way", WAYS)
def test_shared_pages_stay_shared(lab, tree, group, way):
    if way in ("watched", "profiled"):
        need_watchpoints()
    with harmless(tree.pid, group):
        lab.pyheapdump(*WAYS[way].format(master=tree.pid, worker=children(tree.pid)[0]).split())
    for snapshot in map(Snapshot, lab.directory.rglob("*.db")):
        assert snapshot.count("__main__.Planted") == tree.facts["planted"]
        assert "partial" not in snapshot.meta


def test_listing_touches_nothing(lab, python):
    system.need_namespaces()
    runner = lab.start(python, "forked.py", prefix=["unshare", "-Urmpf", "--mount-proc"])
    (master,) = children(runner.pid)
    inside = ["nsenter", "-t", master, "-U", "-m", "-p", "--preserve-credentials"]
    before = Footprint.of(master).sizes
    with harmless(master):
        assert len(lab.pyheapdump("--list", prefix=inside).stdout.splitlines()) == 4
    # It reads so little that only an exact comparison would show it.
    assert Footprint.of(master).sizes["Private"] <= before["Private"]
    assert Footprint.of(master).sizes["Rss"] <= before["Rss"]


def test_a_fork_just_before_the_copy_is_noticed(lab, python, group):
    fork = "if os.fork() == 0: __import__('time').sleep(3600)"
    target = gate.start(lab, python, "BALLAST = b'x' * 30_000_000", fork, prefix=group.prefix)
    with contextlib.ExitStack() as afterwards, gate.held_dump(lab, target, "--copy-all") as dump:
        target.step()
        afterwards.enter_context(harmless(target.pid, group))
    assert dump.snapshot.meta["copied_bytes"] > 30_000_000


# The search for duplicates and the check of unknown memory read these after the pause.
def test_bulk_data_stays_shared(lab, python, group):
    source = """
        import mmap, os
        TWINS = [b"x" * size for size in [20 << 20] * 2]
        AREA = mmap.mmap(-1, 20 << 20, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        AREA.write(TWINS[0])
        if os.fork() != 0:
            os.wait()
        report(pid=os.getpid())
    """
    target = lab.start_source(python, source, prefix=group.prefix)
    with harmless(target.pid, group):
        snapshot = lab.snapshot("-p", target.facts["pid"])
    assert snapshot.meta["bulk_bytes"] > 55 << 20
    assert snapshot.value("SELECT max(wasted) FROM waste") > 20 << 20


def test_without_a_pagemap_a_threaded_worker_is_whole(lab, python, group):
    source = """
        import os, threading, time

        class Planted:
            pass

        PLANTED = [Planted() for _ in range(5000)]
        if os.fork() != 0:
            os.wait()
        for _ in range(10):
            threading.Thread(target=time.sleep, args=(3600,)).start()
        report(pid=os.getpid())
    """
    target = lab.start_source(python, source, prefix=group.prefix)
    worker = target.facts["pid"]
    # Reading a library's data maps the pages that the file's cache has anyway.
    with harmless(target.pid, group, may_grow=2 << 20):
        snapshot = lab.snapshot("-p", worker, prefix=system.without_pagemap(worker))
    assert "partial" not in snapshot.meta
    assert snapshot.count("__main__.Planted") == 5000
    assert snapshot.meta["copied_bytes"] < 40 << 20


def test_without_a_pagemap_a_sparse_mapping_is_left_out(lab, python, group):
    source = """
        import mmap
        NO_RESERVE = 0x4000
        AREA = mmap.mmap(-1, 2 << 30, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | NO_RESERVE)
        AREA[1 << 30] = 1
        report()
    """
    target = lab.start_source(python, source, prefix=group.prefix)
    with harmless(target.pid, group, may_grow=2 << 20):
        snapshot = lab.dump(target, prefix=system.without_pagemap(target.pid))
    assert "without a pagemap" in snapshot.meta["partial"]
    assert "without a pagemap" in snapshot.dumped.stderr
    assert 0 < snapshot.meta["omitted_bytes"] <= 2 << 20
    assert snapshot.meta["copied_bytes"] < 40 << 20


def test_the_right_to_trace_alone_is_enough_unless_that_would_unshare(lab, python, tree, group):
    system.need_root()
    with system.public_lab(lab.programs) as public:
        alone = lab.start(python, "planted.py")
        assert public.dump(alone, prefix=ONLY_PTRACE).count("__main__.Planted") == 5000
        with harmless(tree.pid, group):
            message = public.refused("-p", children(tree.pid)[0], "heap.db", prefix=ONLY_PTRACE)
    assert "un-share" in message
    assert "CAP_DAC_OVERRIDE" in message


@pytest.mark.skipif(matrix.IN_VM, reason="it has no such interpreter")
def test_a_free_threaded_heap_is_in_a_sparse_mapping(lab, free_threaded_python):
    system.need_root()
    target = lab.start(free_threaded_python, "planted.py")
    with system.public_lab(lab.programs) as public, harmless(target.pid, may_grow=30 << 20):
        assert public.dump(target, prefix=ONLY_PTRACE).count("__main__.Planted") == 5000
    blindly = system.without_pagemap(target.pid)
    assert "pagemap can be read" in lab.refused("-p", target.pid, "heap.db", prefix=blindly)
