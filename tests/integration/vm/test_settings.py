"""Yama, and the merging of equal pages."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import system
from harness.dumps import Dumps
from harness.harm import figures, harmless
from harness.matrix import MODULE
from harness.system import AS_NOBODY
from harness.target import wait_until

SCOPE = "/proc/sys/kernel/yama/ptrace_scope"


@pytest.fixture
def public_lab(lab):
    with system.public_lab(lab.programs) as opened:
        yield opened


def start_as_nobody(lab, python):
    """The shell forks, so that the target doesn't inherit the tests' leave to trace it."""
    runner = lab.spawn(*AS_NOBODY, "sh", "-c", '"$@"; exit', "sh", python.path, "planted.py")
    return runner.read()["pid"]


@pytest.mark.parametrize("scope", [1, 2])
def test_yama_stops_the_owner_and_not_root(public_lab, python, setting, scope):
    pid = start_as_nobody(public_lab, python)
    setting(SCOPE, scope)
    with harmless(pid):
        message = public_lab.refused("-p", pid, "heap.db", prefix=AS_NOBODY)
        assert public_lab.snapshot("-p", pid).count("__main__.Planted") == 5000
    assert f"ptrace_scope is {scope}" in message
    assert "--image=" in message


def test_under_yama_a_target_may_admit_the_dumper(public_lab, python, setting):
    setting(SCOPE, 1)
    target = public_lab.spawn(*AS_NOBODY, python.path, "planted.py")
    target.read()
    series = ["--every", "1ms", "--count", 1, "series"]
    public_lab.pyheapdump("-p", target.pid, *series, prefix=AS_NOBODY)
    assert len(list(public_lab.directory.glob("series/*.db"))) == 1


def test_under_yama_a_process_dumps_itself_and_then_admits_nobody(public_lab, python, setting):
    source = """
        import os, subprocess, pyheapdump
        def ask():
            command = ["./pyheapdump", "-p", str(os.getpid()), "heap.db"]
            return subprocess.run(command, capture_output=True, text=True).stderr
        first = ask()
        objects = pyheapdump.snapshot().objects
        report(first=first, objects=objects, last=ask())
    """
    setting(SCOPE, 1)
    shutil.copytree(MODULE / "pyheapdump", public_lab.directory / "pyheapdump.d/pyheapdump")
    path = f"{public_lab.directory}:{os.environ['PATH']}"
    env = {"PATH": path, "PYTHONPATH": "pyheapdump.d"}
    prefix = [*AS_NOBODY, "sh", "-c", '"$@"; exit', "sh"]
    facts = public_lab.start_source(python, source, prefix=prefix, env=env).facts
    assert facts["objects"] > 10_000
    assert "ptrace_scope is 1" in facts["first"]
    assert "ptrace_scope is 1" in facts["last"]


def test_under_yama_a_user_catches_the_oom_kill_of_a_command(
    lab, public_lab, python, group, setting
):
    """The shell forks, so the Python has nobody's leave to be traced."""
    setting(SCOPE, 1)
    group.limit(400 << 20)
    command = ["sh", "-c", '"$@"; exit', "sh", python.path, "ramp.py"]
    options = ["--when-rss", "70%", "--every", "1h", "--brief", "--max-pause", "2m"]
    dumps = Dumps(public_lab, *options, command=command, prefix=[*group.prefix, *AS_NOBODY])
    dumps.process.read()
    dumps.wait_for(1)
    dumps.process.resume()
    dumps.finish(status=128 + signal.SIGKILL)
    assert [each.meta["trigger"] for each in dumps.snapshots()] == ["every 60 min", "rss 70%"]
    assert lab.rows("diff", dumps.directory)[0]["holder"] == "__main__.BATCHES"


def test_merged_pages_stay_merged(lab, python, group, setting):
    source = """
        import mmap
        MERGEABLE, NO_HUGE_PAGES = 12, 15
        AREA = mmap.mmap(-1, 16 << 20, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        for advice in (NO_HUGE_PAGES, MERGEABLE):
            AREA.madvise(advice)
        AREA.write(b"k" * len(AREA))
        report()
    """
    target = lab.start_source(python, source, prefix=group.prefix)
    apart = figures(target.pid)["Pss"]
    setting("/sys/kernel/mm/ksm/pages_to_scan", 5000)
    setting("/sys/kernel/mm/ksm/run", 1)
    wait_until(lambda: figures(target.pid)["Pss"] < apart - (15 << 20), "the pages are merged")
    Path("/sys/kernel/mm/ksm/run").write_text("0")
    with harmless(target.pid, group):
        assert "partial" not in lab.dump(target).meta
