"""A running workload, and how a command's time and memory are taken."""

import os
import signal
import statistics
import subprocess
import threading
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Target:
    def __init__(self, python, workload, directory, prefix):
        for name in ("commands", "answers"):
            os.mkfifo(directory / name)
        command = [python, HERE / "workloads.py", workload]
        if workload == "django":
            options = ["--bind", "unix:socket", "--timeout", "0", "--log-level", "warning"]
            command = [python, "-m", "gunicorn", *options, "workloads:django()"]
        environment = {**os.environ, "PYTHONPATH": str(HERE), "PYTHONDONTWRITEBYTECODE": "1"}
        self.process = subprocess.Popen(
            [*prefix, *command], cwd=directory, env=environment, start_new_session=True
        )
        self.commands = (directory / "commands").open("w")
        self.answers = (directory / "answers").open()
        self.pid = int(self.ask("pid"))

    def ask(self, command):
        print(command, file=self.commands, flush=True)
        return float(self.answers.readline())

    def stall_during(self, command, may_fail=False):
        """The command's time, and the longest stop that the heartbeat felt meanwhile."""
        self.ask("stall")
        seconds, _ = run(command, may_fail)
        return seconds, self.ask("stall")

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def run(command, may_fail=False):
    """Wall-clock seconds and peak resident bytes."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([str(word) for word in command], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0 and not may_fail:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def private_memory():
    """The machine's anonymous and shared memory. A process's RSS misses a memfd that it has
    not mapped, and its helper."""
    fields = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    return (int(fields["AnonPages:"]) + int(fields["Shmem:"])) * 1024


def peak_memory(command):
    peak = before = private_memory()
    thread = threading.Thread(target=run, args=(command,))
    thread.start()
    while thread.is_alive():
        peak = max(peak, private_memory())
        time.sleep(0.002)
    return peak - before


def medians(runs, measure):
    return [statistics.median(column) for column in zip(*(measure() for _ in range(runs)))]


def forget(path):
    """Takes a file out of the page cache, which a new snapshot is not in."""
    with open(path, "rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
