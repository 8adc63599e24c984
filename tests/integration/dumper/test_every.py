"""--every: a series of snapshots, each of which is complete once it is there."""

import contextlib
import os
import signal
import time

from harness import system
from harness.snapshot import Snapshot
from harness.target import children, state, wait_until


def snapshots(lab):
    return [Snapshot(path) for path in sorted(lab.directory.glob("series/*"))]


def start_series(lab, target, prefix=(), **options):
    command = [lab.programs / "pyheapdump", "-p", target.pid, "--every", "50ms", "series"]
    dumper = lab.spawn(*prefix, *command, **options)
    wait_until(lambda: len(snapshots(lab)) >= 2, "two snapshots are there")
    return dumper


def test_names_sort_by_time_and_a_second_series_replaces_nothing(lab, python):
    target = lab.start(python, "planted.py")
    for _ in range(2):
        result = lab.pyheapdump("-p", target.pid, "--every", "10ms", "--count", 3, "series")
    assert "pyheapq trend" in result.stdout.splitlines()[-1]
    times = [snapshot.meta["time"] for snapshot in snapshots(lab)]
    assert len(times) == 6
    assert times == sorted(times)
    assert len({snapshot.meta["process_key"] for snapshot in snapshots(lab)}) == 1


def test_an_interrupted_series_keeps_its_finished_snapshots(lab, python):
    target = lab.start(python, "planted.py")
    dumper = start_series(lab, target)
    dumper.process.send_signal(signal.SIGINT)
    dumper.process.wait()
    target.assert_running()
    assert {snapshot.count("__main__.Planted") for snapshot in snapshots(lab)} == {5000}


def test_a_series_ends_with_its_process(lab, python):
    target = lab.start(python, "planted.py")
    with open(lab.directory / "messages", "w") as messages:
        dumper = start_series(lab, target, stderr=messages)
    target.close()
    assert dumper.process.wait() == 1
    assert "finished snapshots are in series" in (lab.directory / "messages").read_text()
    assert {snapshot.count("__main__.Planted") for snapshot in snapshots(lab)} == {5000}


def wait_for_message(lab, words):
    wait_until(lambda: words in (lab.directory / "messages").read_text(), f"it says: {words}")


def test_a_series_outlives_another_tracer(lab, python):
    target = lab.start(python, "planted.py")
    seize = f"""
        import ctypes
        PTRACE_SEIZE = 0x4206
        while ctypes.CDLL(None).ptrace(PTRACE_SEIZE, {target.pid}, 0, 0) != 0:
            pass
        report()
    """
    with open(lab.directory / "messages", "w") as messages:
        dumper = start_series(lab, target, stderr=messages)
    tracer = lab.start_source(python, seize)
    wait_for_message(lab, "already being traced")
    so_far = len(snapshots(lab))
    tracer.close()
    wait_until(lambda: len(snapshots(lab)) > so_far, "the series goes on")
    assert dumper.process.poll() is None


def test_a_series_with_a_failure_runs_to_its_end_and_has_status_1(lab, python):
    target = lab.start_source(python, "BALLAST = b'x' * 100_000_000; report()")
    series = ["--every", "1ms", "--count", 3, "--max-pause", "1ms", "--copy-all", "series"]
    message = lab.pyheapdump("-p", target.pid, *series, status=1).stderr
    assert message.count("the pause reached its limit") == 3
    assert "3 of 3 dumps failed" in message


def test_a_series_outlives_the_death_of_a_dump(lab, python):
    target = lab.start(python, "planted.py")
    with open(lab.directory / "messages", "w") as messages:
        dumper = start_series(lab, target, stderr=messages)

    def kill_a_dump():
        for child in children(dumper.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
        return "ended by signal 9" in (lab.directory / "messages").read_text()

    wait_until(kill_a_dump, "a dump is killed")
    so_far = len(snapshots(lab))
    wait_until(lambda: len(snapshots(lab)) > so_far, "the series goes on")


def test_a_series_ends_when_its_process_becomes_another_program(lab, python):
    source = "import os; report(); os.execv('/bin/sleep', ['sleep', '3600'])"
    target = lab.start_source(python, source)
    with open(lab.directory / "messages", "w") as messages:
        dumper = start_series(lab, target, stderr=messages)
    target.resume()
    assert dumper.process.wait() == 1
    assert "now runs another program (sleep)" in (lab.directory / "messages").read_text()


def test_a_series_of_overruns_leaves_the_process_most_of_its_time(lab, python):
    # Until the child of a vfork execs, its parent can't be stopped.
    source = """
        import os
        os.mkfifo("gate")
        announce()
        opening = [(os.POSIX_SPAWN_OPEN, 9, "gate", os.O_RDONLY, 0)]
        os.posix_spawn("/bin/true", ["true"], {}, file_actions=opening)
    """
    target = lab.start_source(python, source, idle=False)
    wait_until(lambda: state(target.pid) == "D", "it blocks")
    start = time.monotonic()
    series = ["--every", "1ms", "--count", 3, "--max-pause", "200ms", "series"]
    assert lab.pyheapdump("-p", target.pid, *series, status=1).stderr.count("did not stop") == 3
    assert time.monotonic() - start > 4 * 3 * 0.2


def test_losing_the_right_to_read_a_process_is_not_taken_for_its_end(lab, find_python):
    system.need_root()
    source = "import ctypes; report(); ctypes.CDLL(None).prctl(4, 0); report()  # not dumpable"
    with system.public_lab(lab.programs) as public, open(lab.directory / "messages", "w") as log:
        target = public.start_source(find_python("debian"), source, prefix=system.AS_NOBODY)
        start_series(public, target, prefix=system.AS_NOBODY, stderr=log)
        target.step()
        wait_for_message(lab, "not dumpable")
    assert "exec" not in (lab.directory / "messages").read_text().replace("docker exec", "")
