"""--max-pause bounds what the target feels, whatever makes the dump slow."""

import re
from pathlib import Path

import pytest

from harness import gate, matrix, system
from harness.target import state, wait_until

HEARTBEAT = """
    import mmap, threading, time

    PRIVATE = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    NO_RESERVE = 0x4000
    stalls = [0]

    def beat():
        last = time.monotonic()
        while True:
            time.sleep(0.001)
            stalls.append(time.monotonic() - last)
            last += stalls[-1]

    threading.Thread(target=beat, daemon=True).start()
    {}
    while True:
        time.sleep(0.05)
        longest, stalls[:-1] = max(stalls), []
        report(stall=longest)
"""
ARRAY = """
    import mmap, sys
    AREA = mmap.mmap(-1, 1_500_000_000, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    AREA.madvise(getattr(mmap, sys.argv[1]))
    AREA[::4096] = b"x" * len(AREA[::4096])
    report()
"""
# Each of these takes over 100 ms to stop, to search or to copy.
AWKWARD = {
    "memory": "BALLAST = b'x' * 1_000_000_000",
    "threads": """
    threading.stack_size(256 << 10)
    for _ in range(10_000):
        threading.Thread(target=time.sleep, args=(3600,), daemon=True).start()
    """,
    "mappings": "PAGES = [mmap.mmap(-1, 4096, PRIVATE, 1 + n % 2 * 2) for n in range(60_000)]",
    # The page of zeros is not where the kernel's count says, so every page must be looked at.
    "reservation": "AREA = mmap.mmap(-1, 1 << 39, PRIVATE | NO_RESERVE); AREA[0]",
}


@pytest.mark.skipif(matrix.SANITIZED, reason="ASan slows the end of a thread")
@pytest.mark.parametrize("kind", AWKWARD)
def test_past_the_longest_pause_the_target_is_resumed(lab, python, kind):
    target = lab.start_source(python, HEARTBEAT.format(AWKWARD[kind].strip()))
    prefix = system.without("pagemap_scan", lab)

    def is_stall_short():
        target.step()
        options = ["--copy-all", "--max-pause", "2ms"]
        message = lab.refused("-p", target.pid, *options, "heap.db", prefix=prefix)
        assert "was resumed" in message
        assert "--max-pause" in message
        target.assert_running()
        return target.step()["stall"] < 0.05

    # A busy machine adds stalls of its own, but never takes one away.
    assert any(is_stall_short() for _ in range(20))


def test_a_limit_that_is_hopeless_is_refused_without_a_pause(lab, python):
    target = lab.start_source(python, ARRAY, "MADV_NOHUGEPAGE")
    switches = gate.count_switches(target)
    assert "--max-pause 2s" in lab.refused("-p", target.pid, "--max-pause", "1ms", "heap.db")
    assert gate.count_switches(target) == switches


def test_huge_pages_are_soon_counted_and_make_no_limit_hopeless(lab, python):
    target = lab.start_source(python, ARRAY, "MADV_HUGEPAGE")
    counts = Path(f"/proc/{target.pid}/smaps_rollup").read_text()
    are_huge = int(re.search(r"AnonHugePages: *(\d+)", counts)[1]) > 330_000
    switches = gate.count_switches(target)
    lab.pyheapdump("-p", target.pid, "--max-pause", "1ms", "heap.db", status=None)
    assert (gate.count_switches(target) > switches) == (are_huge and system.has_scan())


def test_a_vast_reservation_is_not_searched_in_the_pause(lab, python):
    vast = "AREA = mmap.mmap(-1, 1 << 40, PRIVATE | NO_RESERVE); AREA[1 << 39] = 1"
    target = lab.start_source(python, HEARTBEAT.format(vast))
    prefix = system.without("pagemap_scan", lab)
    dump = ["-f", "-p", target.pid, "--max-pause", "200ms", "heap.db"]
    assert any(lab.pyheapdump(*dump, prefix=prefix, status=None).returncode == 0 for _ in range(5))


def test_a_thread_that_cannot_be_stopped_does_not_hold_the_others(lab, python):
    # Until the child of a vfork execs, its parent sleeps in a way that ptrace can't interrupt.
    source = """
        import os, threading
        os.mkfifo("gate")
        opening = [(os.POSIX_SPAWN_OPEN, 9, "gate", os.O_RDONLY, 0)]
        announce()
        os.posix_spawn("/bin/true", ["true"], {}, file_actions=opening)
        report(on=1)
    """
    target = lab.start_source(python, source, idle=False)
    wait_until(lambda: state(target.pid) == "D", "it blocks")
    assert "did not stop" in lab.refused("-p", target.pid, "--max-pause", "1s", "heap.db")
    target.assert_running()
    (lab.directory / "gate").write_text("")
    assert target.read() == {"on": 1}


def test_an_exec_while_the_threads_are_being_stopped_goes_through(lab, python):
    source = """
        import os, sys, threading, time
        threading.stack_size(256 << 10)
        first = threading.Thread(target=time.sleep, args=(3600,), daemon=True)
        first.start()
        for _ in range(2000):
            threading.Thread(target=time.sleep, args=(3600,), daemon=True).start()

        def replace():
            announce()
            while "TracerPid:\\t0" in open(f"/proc/self/task/{first.native_id}/status").read():
                pass
            os.execv("/bin/sh", ["sh", "-c", "echo {}; read -r _"])

        threading.Thread(target=replace).start()
    """

    def is_exec_caught():
        """False if the target was stopped before it noticed."""
        target = lab.start_source(python, source, idle=False)
        result = lab.pyheapdump("-fp", target.pid, "--max-pause", "1h", "heap.db", status=None)
        if result.returncode != 0:
            assert "called exec" in result.stderr
            assert target.read() == {}
        target.assert_running()
        target.close()
        return result.returncode != 0

    wait_until(is_exec_caught, "the exec comes at the wrong moment")
