"""Making something happen after a dump has made ready, and before it copies.

The target waits inside a garbage collection, so the dumper stops it, resumes it and tries again.
Between two tries the dumper is suspended, for as long as the test likes.
"""

import contextlib
import fcntl
import os
import signal
import struct
import termios
import textwrap
from pathlib import Path
from types import SimpleNamespace

from harness.snapshot import Snapshot
from harness.target import state, status, threads, wait_until

STAGE_LINE = 36  # the bytes that -v prints for a stage
SOURCE = """
import gc, os

class Gate:
    def __del__(self):
        report()

{before}
gc.disable()
gate = Gate()
gate.me = gate
del gate
gc.collect()
{after}
report()
"""


def start(lab, python, before="", after="", **options):
    """A target that runs `before`, and waits. Its next step runs `after`."""
    source = SOURCE.format(before=textwrap.dedent(before), after=textwrap.dedent(after))
    return lab.start_source(python, source, **options)


def suspend_between_stops(dumper, target):
    os.kill(dumper.pid, signal.SIGSTOP)
    wait_until(lambda: state(dumper.pid) in "TZ", "the dumper is suspended")
    assert dumper.process.poll() is None, "the dumper has ended"
    tasks = os.listdir(f"/proc/{dumper.pid}/task")
    wait_until(lambda: all(state(task) in "TX" for task in tasks), "all its threads are suspended")
    # Its third thread, after the main one and the guard, is the tracer.
    if len(os.listdir(f"/proc/{dumper.pid}/task")) <= 2 and status(target.pid)["TracerPid"] == "0":
        return True
    os.kill(dumper.pid, signal.SIGCONT)
    return False


@contextlib.contextmanager
def held_dump(lab, target, *arguments, prefix=(), status=0):
    """Afterwards, what it yields has the dumper's `stderr` and its `snapshot`."""
    result = SimpleNamespace(snapshot=Snapshot(lab.directory / "held.db"), stderr=None)
    switches = count_switches(target)
    command = [*prefix, lab.programs / "pyheapdump", "-p", target.pid, *arguments, result.snapshot]
    with open(lab.directory / "held.log", "w+") as log:
        dumper = lab.spawn(*command, stderr=log)
        wait_until(
            lambda: count_switches(target) > switches or dumper.process.poll() is not None,
            "the target has been stopped once",
        )
        wait_until(lambda: suspend_between_stops(dumper, target), "the dumper is between stops")
        yield result
        os.kill(dumper.pid, signal.SIGCONT)
        dumper.process.wait()
        log.seek(0)
        result.stderr = log.read()
    assert dumper.process.returncode == status, result.stderr


@contextlib.contextmanager
def held_after_copy(lab, target, stages=0):
    """With a full pipe, a dumper waits where it tells that its first copy is done, or so many
    more stages.

    What this yields has the dumper's `pid` and the `thread` that waits; afterwards also its
    `stderr` and its `snapshot`.
    """
    write = {"x86_64": "1", "aarch64": "64"}[os.uname().machine]

    def is_full():
        return fcntl.ioctl(reading, termios.FIONREAD, bytes(4)) == struct.pack("i", room)

    def find_waiting_thread():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            for thread in threads(dumper.pid):
                call = Path(f"/proc/{dumper.pid}/task/{thread}/syscall").read_text()
                if call.split()[:2] == [write, "0x2"] and is_full():
                    return thread
        return None

    reading, writing = os.pipe()
    room = fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)
    os.write(writing, b"\n" * (room - stages * STAGE_LINE))
    result = SimpleNamespace(snapshot=Snapshot(lab.directory / "held.db"))
    command = [lab.programs / "pyheapdump", "-v", "-p", target.pid, result.snapshot]
    dumper = lab.spawn(*command, stderr=writing)
    os.close(writing)
    with open(reading) as log:
        result.pid = dumper.pid
        result.thread = wait_until(find_waiting_thread, "the first copy is done")
        yield result
        result.stderr = log.read()
    assert dumper.process.wait() == 0, result.stderr


def count_switches(target):
    return int(status(target.pid)["voluntary_ctxt_switches"])
