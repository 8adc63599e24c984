"""A process that a test starts and dumps. tests/targets/probe.py is the other end."""

import contextlib
import ctypes
import json
import os
import select
import signal
import subprocess
import time
from pathlib import Path

from harness.matrix import IN_VM, TARGETS

# Only there to end a test that hangs: no test depends on speed.
PATIENCE = 600 if IN_VM else 180


def wait_until(condition, what):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.002)
    return value


def status(pid):
    """The fields of /proc/PID/status; none for a process or thread that has gone."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def state(pid):
    return status(pid).get("State", "X")[0]


def catch_pause(dumper, pid):
    """Returns True as soon as the process is paused, or False if the dumper ends unseen."""
    while state(pid) != "t":
        if dumper.poll() is not None:
            return False
    return True


def threads(pid):
    return sorted(map(int, os.listdir(f"/proc/{pid}/task")))


def children(pid):
    ids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return sorted(child for child in ids if status(child).get("PPid") == str(pid))


def allow_tracing():
    """Where Yama lets only ancestors trace a process, this admits our other descendants too."""
    set_ptracer = 0x59616D61
    ctypes.CDLL(None).prctl(set_ptracer, ctypes.c_ulong(os.getppid()), 0, 0, 0)


class Target:
    def __init__(self, command, directory, env=None, **options):
        path = os.pathsep.join([str(directory), str(TARGETS)])
        base = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=directory,
            env={**base, "PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1", **(env or {})},
            start_new_session=True,
            preexec_fn=allow_tracing,
            **options,
        )
        self.pid = self.process.pid
        self.facts = {}

    def read(self, idle=True):
        """Returns the next report, also kept in `facts`; if `idle`, once the target sleeps."""
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the target is silent"
        line = self.process.stdout.readline()
        assert line, f"the target ended with status {self.process.wait()}"
        self.facts = json.loads(line)
        if idle:
            wait_until(lambda: state(self.pid) == "S", "the target sleeps")
        return self.facts

    def resume(self):
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()

    def step(self, idle=True):
        """Lets the target run to its next report, and returns that."""
        self.resume()
        return self.read(idle)

    def assert_running(self):
        """It is alive, and no thread is stopped or traced."""
        assert self.process.poll() is None, f"the target ended with {self.process.returncode}"
        for thread in filter(None, map(status, threads(self.pid))):
            assert thread["State"][0] not in "Tt", thread["State"]
            assert thread["TracerPid"] == "0"

    def close(self):
        """Ends the process group that was made for the target."""
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdout.close()
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
