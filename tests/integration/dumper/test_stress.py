"""Dumps that are ended at random moments, and dumps of a heap that never keeps still.

These are a seeded share. `scripts/test --stress` runs them all.
"""

import contextlib
import os
import random
import signal
import subprocess
import time

import pytest

from harness import matrix
from harness.dumps import Dumps
from harness.snapshot import Snapshot
from harness.target import catch_pause, children, state, status, threads, wait_until

FULL = os.environ.get("PYHEAP_STRESS") == "full"
ENDINGS = 1000 if FULL else 60
SIGNALS_PER_DUMP = 20000  # well within the pipe that the target counts them with
BUSY_PYTHONS = [matrix.OLD, matrix.latest("3.12"), "3.14.3", matrix.NEW, matrix.FREE_THREADED[-1]]
BUSY_DUMPS = 100 if FULL else 5  # for each of those


def is_traced(target):
    return any(status(thread).get("TracerPid", "0") != "0" for thread in threads(target.pid))


def live_members(session):
    """The processes of a session: a dumper that is started in its own, and any helper of its."""
    ids = (name for name in os.listdir("/proc") if name.isdigit())
    return [
        pid for pid in ids if status(pid).get("NSsid") == str(session) and state(pid) not in "ZX"
    ]


def start_dumper(lab, target, *options):
    output = lab.directory / "out"
    output.mkdir(exist_ok=True)
    command = [lab.programs / "pyheapdump", "-q", "-p", target.pid, *options, output / "heap.db"]
    return lab.spawn(*command, env={"TMPDIR": str(output)})


def test_a_dump_that_is_ended_at_any_moment_does_no_harm(lab, python):
    chance = random.Random(1)
    target = lab.start(python, "churn.py", idle=False)
    began = time.monotonic()
    lab.dump(target)
    duration = time.monotonic() - began
    sent = in_pause = 0

    for _ in range(ENDINGS):
        dumper = start_dumper(lab, target, *chance.choice([[], ["--max-memory", "16M"]]))
        # The pause is a small part of a dump and the part that matters, so half aim at it.
        aims_at_pause = chance.random() < 0.5
        until = time.monotonic() + chance.uniform(0, 1.2 * duration)
        most = sent + SIGNALS_PER_DUMP
        while dumper.process.poll() is None and (
            status(target.pid)["TracerPid"] == "0" if aims_at_pause else time.monotonic() < until
        ):
            # All along, so that some thread is stopped just as it takes one.
            for _ in range(min(5, most - sent)):
                os.kill(target.pid, signal.SIGRTMIN)
                sent += 1
            time.sleep(0.0001)
        in_pause += status(target.pid)["TracerPid"] != "0"
        dumper.process.send_signal(chance.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
        dumper.process.wait()

        wait_until(lambda d=dumper: not live_members(d.pid), "no helper remains")
        dumper.close()
        target.assert_running()
        left = list((lab.directory / "out").iterdir())
        assert [path.name for path in left] in ([], ["heap.db"])
        for path in left:
            with contextlib.closing(Snapshot(path).db) as db:
                assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
            path.unlink()
        wait_until(lambda n=sent: target.step(idle=False)["signals"] == n, "every signal arrives")

    assert in_pause > 0


def test_nor_does_a_supervisor_or_its_keeper(lab, python):
    chance = random.Random(2)
    target = lab.start(python, "churn.py", idle=False)
    for number in range(ENDINGS // 5):
        options = chance.choice([["--brief"], ["--capture-only"]])
        dumps = Dumps(lab, "-p", target.pid, "--when-rss", "1M", *options, name=f"dumps{number}")
        if catch_pause(dumps.process.process, target.pid):
            time.sleep(chance.uniform(0, 0.03))
            with contextlib.suppress(ProcessLookupError):
                for victim in children(dumps.pid) if chance.random() < 0.3 else []:
                    os.kill(victim, signal.SIGKILL)
            dumps.process.process.send_signal(chance.choice([signal.SIGKILL, signal.SIGINT]))
        dumps.process.process.wait()
        wait_until(lambda d=dumps: not live_members(d.pid), "no keeper remains")
        target.assert_running()
        for core in dumps.files("*.core"):
            lab.snapshot("--core", core, "--brief")
            core.unlink()


def test_ctrl_z_never_leaves_the_target_frozen(lab, python):
    target = lab.start_source(python, "BALLAST = b'x' * 300_000_000; report()")

    def suspend_in_pause():
        """Returns False if a busy machine made us miss the pause."""
        # In a group of its own in our session: the kernel ignores SIGTSTP in an orphaned group.
        command = [lab.programs / "pyheapdump", "--copy-all", "-qfp", str(target.pid), "heap.db"]
        dumper = subprocess.Popen(command, cwd=lab.directory, preexec_fn=os.setpgrp)
        try:
            if not catch_pause(dumper, target.pid):
                return False
            os.killpg(dumper.pid, signal.SIGTSTP)
            wait_until(lambda: state(dumper.pid) in "TZ", "the dumper is suspended")
            suspended = state(dumper.pid) == "T"
            assert not is_traced(target)
            os.killpg(dumper.pid, signal.SIGCONT)
            assert dumper.wait() == 0
            return suspended
        finally:
            dumper.kill()
            dumper.wait()

    for _ in range(3):
        wait_until(suspend_in_pause, "Ctrl-Z comes within the pause")


@pytest.mark.parametrize("name", BUSY_PYTHONS)
def test_a_busy_heap_is_counted_exactly_or_the_snapshot_says_it_is_not(lab, find_python, name):
    target = lab.start(find_python(name), "churn.py", idle=False)
    exact = 0
    for _ in range(BUSY_DUMPS):
        snapshot = lab.dump(target)
        count = snapshot.count("__main__.Planted")
        assert count == target.facts["planted"] or "partial" in snapshot.meta, snapshot.meta
        exact += count == target.facts["planted"]
        snapshot.db.close()
        snapshot.path.unlink()
    assert exact >= 0.8 * BUSY_DUMPS
