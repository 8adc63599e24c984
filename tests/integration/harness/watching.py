"""A pyheapdump --watch or --gc-profile that goes on until the test ends it."""

import contextlib
import csv
import functools
import re
import signal
from pathlib import Path

from harness import matrix
from harness.lab import without_sanitizer_report
from harness.snapshot import Snapshot
from harness.target import PATIENCE, status, wait_until

CAP_PERFMON, CAP_BPF = 38, 39
# Long enough to find a growing container many times over, in an emulator too.
SECONDS = 40 if matrix.IN_VM else 4
ATTEMPTS = 8


@functools.cache
def can_watch():
    rights = int(status("self")["CapEff"], 16)
    paths = ["/sys/kernel/btf/vmlinux", "/sys/bus/event_source/devices/breakpoint"]
    return rights >> CAP_PERFMON & rights >> CAP_BPF & 1 and all(Path(p).exists() for p in paths)


def need_watchpoints():
    if not can_watch():
        matrix.lacking("CAP_BPF, CAP_PERFMON, BTF or hardware breakpoints")


class Watching:
    """Once it is made, the watchpoints are set."""

    def __init__(self, lab, pid, *arguments, prefix=()):
        need_watchpoints()
        self.log = lab.directory / f"watching{next(lab.numbers)}.log"
        with open(self.log, "w") as log:
            words = [*prefix, lab.programs / "pyheapdump", "-p", pid, *arguments]
            self.process = lab.spawn(*words, stderr=log).process
        self.pid = self.process.pid
        wait_until(self.has_started, "the watch starts")

    @property
    def messages(self):
        return without_sanitizer_report(self.log.read_text())

    def has_started(self):
        has_ended = self.process.poll() is not None
        started = re.search("pyheapdump: (watching|profiling)", self.messages)
        assert started or not has_ended, self.messages
        return started

    def finish(self, ending=signal.SIGTERM, status=0, over_budget=True):
        """Returns its standard output. `over_budget` is whether it may have seen only a part."""
        if ending:
            self.process.send_signal(ending)
        assert self.process.wait(PATIENCE) == status, self.messages
        if not over_budget and "budget" in self.messages:
            raise OverBudgetError(self.messages)
        return self.process.stdout.read().decode()


class OverBudgetError(AssertionError):
    """pyheapdump said that it saw only a part."""


def given_the_budget(test):
    """For a test of what is exact within the budget. A hit's cost is measured by the clock, so a
    processor that its host takes away for 20 ms spends that budget, as does an emulator at times.
    Only if pyheapdump says so is the test begun again."""

    @functools.wraps(test)
    def attempts(*arguments, **options):
        for _ in range(ATTEMPTS - 1):
            with contextlib.suppress(OverBudgetError):
                return test(*arguments, **options)
        return test(*arguments, **options)

    return attempts


def watch_step(lab, target, address, *arguments, over_budget=False, **options):
    """The snapshot after watching one object while the target runs to its next report."""
    path = lab.directory / f"watched{next(lab.numbers)}.db"
    words = ["--watch", "1h", "--object", address, *arguments, path]
    watching = Watching(lab, target.pid, *words, **options)
    target.step()
    watching.finish(over_budget=over_budget)
    return Snapshot(path)


def watch(lab, pid, *arguments, seconds=SECONDS):
    need_watchpoints()
    return lab.snapshot("-p", pid, "--watch", seconds, *arguments)


def profile_step(lab, target, over_budget=False):
    """The rows, messages and summary of a profile while the target runs to its next report."""
    path = lab.directory / f"gc{next(lab.numbers)}.csv"
    watching = Watching(lab, target.pid, "--gc-profile", path)
    target.step()
    summary = watching.finish(over_budget=over_budget)
    with open(path, newline="") as file:
        return list(csv.DictReader(file)), watching.messages, summary


def marked_lines(path):
    """For each comment such as `# leaks: NAME`, the name and the number of its line."""
    lines = enumerate(Path(path).read_text().splitlines(), 1)
    return {m[1]: n for n, line in lines if (m := re.search(r"# \w+: (\w+)$", line))}


def judge_two_leaks(lab, python, seed, rarity=20, seconds=SECONDS):
    """For each of the leaks of two_leaks.py: its line, and its finding after a watch."""
    target = lab.start(python, "two_leaks.py", seed, rarity, idle=False)
    snapshot = watch(lab, target.pid, "--brief", seconds=seconds)
    target.close()
    findings = {row["holder"]: row for row in lab.rows("suspects", snapshot)}
    lines = marked_lines(matrix.TARGETS / "two_leaks.py")
    return [(line, findings[f"__main__.{name}"]) for name, line in lines.items()]


def is_allocated_at(finding, line):
    """A constructor's own line may come first."""
    return line in [frame["line"] for frame in finding["allocated_at"][:2]]
