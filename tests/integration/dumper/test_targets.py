"""Whatever the target is doing, and however it was set up, the count of its objects is exact."""

import os
import signal
from pathlib import Path

import pytest

from harness import matrix
from harness.target import state, status, threads, wait_until

PLANT = """
    class Planted:
        pass

    PLANTED = [Planted() for _ in range(5000)]
"""
BUILDS = [matrix.OLD, matrix.NEW, matrix.FREE_THREADED[-1]]


def assert_complete(snapshot):
    assert snapshot.count("__main__.Planted") == 5000
    assert "partial" not in snapshot.meta


def start(lab, python, then, **options):
    return lab.start_source(python, PLANT + then.replace("\n        ", "\n    "), **options)


def test_busy(lab, minor_python):
    busy = """
        announce()
        while True:
            scratch = [{"key": str(number)} for number in range(100)]
    """
    assert_complete(lab.dump(start(lab, minor_python, busy, idle=False)))


def test_stuck_in_a_c_call_with_the_gil(lab, minor_python):
    stuck = """
        import re
        pattern = re.compile("(a+)+b")
        announce()
        pattern.match("a" * 100)
    """
    target = start(lab, minor_python, stuck, idle=False)
    assert_complete(lab.dump(target))
    assert state(target.pid) == "R"


def test_system_calls_carry_on_afterwards(lab, old_new_python):
    waiting = """
        import select, threading, time

        finished = []
        poller = select.epoll()
        lock = threading.Lock()
        lock.acquire()
        for call in (poller.poll, lock.acquire, lambda: time.sleep(3600)):
            threading.Thread(target=lambda c=call: finished.append(c()), daemon=True).start()
        report()
        report(finished=len(finished), threads=threading.active_count())
    """
    target = start(lab, old_new_python, waiting)
    assert_complete(lab.dump(target))
    assert target.step() == {"finished": 0, "threads": 4}


def test_a_stopped_process_stays_stopped(lab, python):
    target = lab.start(python, "planted.py")
    os.kill(target.pid, signal.SIGSTOP)
    wait_until(lambda: state(target.pid) == "T", "it has stopped")
    assert_complete(lab.snapshot("-p", target.pid))
    wait_until(lambda: state(target.pid) == "T", "it is stopped as before")
    os.kill(target.pid, signal.SIGCONT)
    assert target.step()["planted"] == 5000


def test_the_targets_memory_is_unchanged(lab, python):
    def heap_bytes():
        with open(f"/proc/{target.pid}/mem", "rb") as memory:
            for line in Path(f"/proc/{target.pid}/maps").read_text().splitlines():
                low, high = (int(bound, 16) for bound in line.split()[0].split("-"))
                # A thread's own storage tells which processor it last ran on.
                if line.endswith("[heap]") or low <= target.facts["address"] < high:
                    memory.seek(low)
                    yield memory.read(min(high - low, 1 << 20))

    target = lab.start(python, "planted.py")
    before = list(heap_bytes())
    lab.dump(target)
    assert list(heap_bytes()) == before != []


def test_a_thousand_threads(lab, old_new_python):
    crowd = """
        import threading
        threading.stack_size(256 * 1024)
        never = threading.Event()
        for _ in range(1000):
            threading.Thread(target=never.wait, daemon=True).start()
        report()
    """
    snapshot = lab.dump(start(lab, old_new_python, crowd))
    assert_complete(snapshot)
    assert snapshot.meta["threads"] == 1001


def test_a_main_thread_that_has_exited(lab, python):
    orphaned = """
        import ctypes, threading
        threading.Thread(target=report).start()
        ctypes.CDLL(None).syscall(60, 0)  # exit, of this thread alone
    """
    target = start(lab, python, orphaned, idle=False)
    wait_until(lambda: state(target.pid) == "Z", "the main thread has exited")
    assert_complete(lab.dump(target))


def test_a_thread_id_leads_to_its_process(lab, python):
    target = start(lab, python, "    import threading; threading.Thread(target=report).start()")
    (other,) = set(threads(target.pid)) - {target.pid}
    assert lab.snapshot("-p", other).meta["pid"] == target.pid


@pytest.mark.parametrize("name", BUILDS)
def test_a_finalizer_that_blocks_for_ever_in_a_collection(lab, find_python, name):
    blocked = """
        import gc

        class Blocker:
            def __del__(self):
                report()

        gc.disable()
        cycle = Blocker()
        cycle.me = cycle
        del cycle
        gc.collect()
    """
    snapshot = lab.dump(start(lab, find_python(name), blocked))
    assert snapshot.meta["consistency"] == "collecting"
    assert "collection" in snapshot.dumped.stderr
    assert snapshot.count("__main__.Planted") == 5000
    assert snapshot.value("SELECT count FROM types WHERE name = '__main__.Blocker'") == 1


def test_frozen_objects(lab, every_python):
    frozen = """
        import gc
        gc.freeze()
        LATER = [Planted.__new__(type("Later", (Planted,), {}))]
        report(frozen=gc.get_freeze_count())
    """
    target = start(lab, every_python, frozen)
    snapshot = lab.dump(target)
    assert_complete(snapshot)
    query = "SELECT DISTINCT generation = 3 FROM objects WHERE type = ?"
    assert snapshot.column(query, "__main__.Planted") == [1]
    assert snapshot.column(query, "__main__.Later") == [0]
    assert snapshot.meta["gc_frozen"] == pytest.approx(target.facts["frozen"], abs=5)


def test_subinterpreters(lab, minor_python):
    nested = """
        import sys
        api = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
        OTHERS = [api.create() for _ in range(2)]
        for other in OTHERS:
            api.run_string(other, "class Inner: pass\\nHELD = [Inner() for _ in range(700)]")
        report()
    """
    snapshot = lab.dump(start(lab, minor_python, nested))
    assert_complete(snapshot)
    assert snapshot.meta["interpreters"] == 3
    assert snapshot.count("__main__.Inner") == 1400
    assert snapshot.meta["unexplained_size"] < 0.02 * snapshot.meta["size"]


def test_objects_of_threads_that_have_exited(lab, free_threaded_python):
    abandoned = """
        import ctypes, threading

        class Orphan:
            pass

        ORPHANS, LEAKED = [], []

        def work():
            ORPHANS.extend(Orphan() for _ in range(1000))
            text = "x" * int("300")
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(text))
            LEAKED.append(id(text))

        workers = [threading.Thread(target=work) for _ in range(4)]
        for action in (threading.Thread.start, threading.Thread.join):
            for worker in workers:
                action(worker)
        SHARED = [ORPHANS[0]] * 10  # counted apart from the references of the thread that made it
        report(leaked=LEAKED, shared=id(ORPHANS[0]))
    """
    target = start(lab, free_threaded_python, abandoned)
    snapshot = lab.dump(target)
    assert snapshot.count("__main__.Orphan") == 4000
    assert [snapshot.object(at)["length"] for at in target.facts["leaked"]] == [300] * 4
    assert snapshot.object(target.facts["shared"])["refcount"] == 11
    assert snapshot.meta["overcounted_objects"] == 0


def test_a_huge_sparse_mapping_is_neither_copied_nor_touched(lab, python):
    sparse = """
        import mmap
        forbid_huge_pages()
        NO_RESERVE = 0x4000
        AREA = mmap.mmap(-1, 256 << 30, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | NO_RESERVE)
        AREA[100 << 30] = 1
        report()
    """
    target = start(lab, python, sparse)
    before = status(target.pid)
    snapshot = lab.dump(target)
    assert_complete(snapshot)
    assert snapshot.meta["copied_bytes"] < 50_000_000
    assert status(target.pid)["RssAnon"] == before["RssAnon"]
