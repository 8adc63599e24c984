"""What is particular to gVisor, where a page that is read is allocated. scripts/gvisor runs it."""

import os
import signal
from pathlib import Path

import pytest

from harness import harm
from harness.target import state, threads, wait_until

MIB = 1 << 20

SERVICE = """
    import mmap, threading, time

    def work(seconds):
        mine = [bytes(1000) for _ in range(1000)]
        started.wait()
        time.sleep(seconds)

    # glibc keeps the stacks of threads that have ended, and only their tops stay resident.
    started = threading.Barrier(9)
    workers = [threading.Thread(target=work, args=[n % 2 * 3600], daemon=True) for n in range(8)]
    for worker in workers:
        worker.start()
    started.wait()
    for worker in workers[::2]:
        worker.join()

    UNTOUCHED = [bytes(size) for size in (9_000_000, 300_000_000)]
    HALF_FULL = mmap.mmap(-1, 24_000_000, flags=mmap.MAP_PRIVATE)
    HALF_FULL.write(b"x" * 12_000_000)
    ids = [worker.native_id for worker in workers[1::2]]
    report(untouched=[id(item) for item in UNTOUCHED], ids=ids)
"""


@pytest.fixture(autouse=True)
def under_gvisor():
    assert "gvisor" in Path("/proc/cmdline").read_text()


def rss(pid):
    harm.wait_until_idle([pid])
    return harm.figures(pid)["Rss"]


def test_a_dump_is_whole_and_adds_nothing_to_the_process(lab, python):
    target = lab.start_source(python, SERVICE)
    wait_until(lambda: len(threads(target.pid)) == 5, "the other threads have ended")
    # Now and then mappings are joined so that the untouched end of an arena is in the middle.
    with harm.harmless(target.pid, may_grow=MIB):
        snapshot = lab.dump(target)
    assert snapshot.meta.get("partial") is None
    assert snapshot.meta["replay"] == "on"
    lengths = [snapshot.object(address)["length"] for address in target.facts["untouched"]]
    assert lengths == [9_000_000, 300_000_000]
    ids = {row["native_id"] for row in lab.rows("threads", snapshot)}
    assert ids == {target.pid, *target.facts["ids"]}


def test_scattered_pages_are_left_out_and_the_snapshot_says_so(lab, python):
    source = """
        import mmap

        SPARSE = [mmap.mmap(-1, (400 << 20) + 4096, flags=mmap.MAP_PRIVATE) for _ in range(40)]
        for sparse in SPARSE:
            sparse[200 << 20] = 1
        report()
    """
    target = lab.start_source(python, source)
    before = rss(target.pid)
    assert "without a pagemap" in lab.dump(target, "--no-replay").meta["partial"]
    # The limit on untouched pages holds however many mappings are tried.
    assert rss(target.pid) - before <= 16 * MIB + before / 4


def test_a_series_does_not_fill_sparse_mappings(lab, python):
    source = """
        import mmap

        SPARSE = [mmap.mmap(-1, (400 << 20) + 4096, flags=mmap.MAP_PRIVATE) for _ in range(40)]
        for sparse in SPARSE:
            sparse[200 << 20] = 1
        report()
    """
    target = lab.start_source(python, source)
    before = rss(target.pid)
    lab.pyheapdump("-p", target.pid, "--no-replay", "--every", "1ms", "--count", "6", "series")
    assert rss(target.pid) - before <= 7 * MIB


def test_a_forked_worker_is_not_given_its_own_pages(lab, python):
    source = """
        import os, time

        SHARED = b"x" * 200_000_000
        if (child := os.fork()) == 0:
            time.sleep(3600)
        report(child=child, address=id(SHARED))
    """

    def anonymous():
        """gVisor's smaps calls every page private, but its total for the sandbox is true."""
        lines = Path("/proc/meminfo").read_text().splitlines()
        return next(int(line.split()[1]) << 10 for line in lines if line.startswith("AnonPages"))

    target = lab.start_source(python, source)
    before = anonymous()
    assert before > 200_000_000
    snapshot = lab.snapshot("-p", target.facts["child"], "--no-replay")
    assert snapshot.object(target.facts["address"])["length"] == 200_000_000
    wait_until(lambda: anonymous() < before + 50 * MIB, "the dumper's own memory is freed")


def test_a_process_that_was_stopped_stays_so(lab, python):
    target = lab.start(python, "planted.py")
    os.kill(target.pid, signal.SIGSTOP)
    wait_until(lambda: state(target.pid) == "T", "it has stopped")
    assert lab.snapshot("-p", target.pid, "--no-replay").count("__main__.Planted") == 5000
    wait_until(lambda: state(target.pid) == "T", "it is stopped as before")
    os.kill(target.pid, signal.SIGCONT)
    wait_until(lambda: state(target.pid) == "S", "it runs again")


def test_the_process_runs_on_if_the_dumper_is_killed_in_the_pause(lab, python):
    source = "BALLAST = b'x' * 200_000_000; report(); report(alive=True)"
    target = lab.start_source(python, source)
    dumper = lab.spawn(lab.programs / "pyheapdump", "-p", target.pid, "heap.db").process
    wait_until(lambda: state(target.pid) in "tT" or dumper.poll() is not None, "it is paused")
    dumper.kill()
    assert dumper.wait() == -signal.SIGKILL
    assert target.step() == {"alive": True}
    target.assert_running()


def test_a_watch_is_refused_by_name(lab, python):
    target = lab.start(python, "planted.py")
    assert "gVisor" in lab.refused("-p", target.pid, "--watch", "1s", "heap.db")
