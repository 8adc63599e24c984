"""What tests need of the system: another user, namespaces, and a memory cgroup."""

import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.lab import Lab
from harness.matrix import TARGETS, lacking
from harness.target import wait_until

NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def need_root():
    if os.geteuid() != 0:
        lacking("root's rights")


def need_program(name):
    if shutil.which(name) is None:
        lacking(name)


@functools.cache
def can_unshare():
    return (
        subprocess.run(["unshare", "-Urmpf", "--mount-proc", "true"], check=False).returncode == 0
    )


def need_namespaces():
    if not can_unshare():
        lacking("the right to make namespaces")


@contextlib.contextmanager
def public_lab(programs):
    """A lab that any user can enter, with its own copies of pyheapdump and the simplest target."""
    directory = Path(tempfile.mkdtemp(prefix="pyheap-"))
    for source in (programs / "pyheapdump", TARGETS / "probe.py", TARGETS / "planted.py"):
        shutil.copy(source, directory)
    os.chown(directory, NOBODY, NOBODY)
    directory.chmod(0o755)
    lab = Lab(directory, directory)
    try:
        yield lab
    finally:
        lab.close(keep_files=False)


class MemoryGroup:
    """A child of the memory cgroup that the tests run in, of version 1 or 2."""

    def __init__(self, limit):
        rows = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
        groups = {controllers: path for _, controllers, path in rows}
        self.old = "memory" in groups
        parent = "/memory" + groups["memory"] if self.old else groups[""]
        self.path = Path("/sys/fs/cgroup" + parent) / f"pyheap-test-{os.getpid()}"
        try:
            self.path.mkdir()
            self.file("memory.limit_in_bytes", "memory.max").write_text(str(limit))
        except OSError:
            with contextlib.suppress(OSError):
                self.path.rmdir()
            lacking("a memory cgroup that tests can make a child in")
        # Put before a command, to run it in the group.
        self.prefix = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', self.path / "cgroup.procs"]

    def file(self, old_name, new_name):
        return self.path / (old_name if self.old else new_name)

    def kills(self):
        lines = self.file("memory.oom_control", "memory.events").read_text().splitlines()
        return int(dict(line.split() for line in lines)["oom_kill"])

    def remove(self):
        wait_until(lambda: not (self.path / "cgroup.procs").read_text(), "the cgroup is empty")
        self.path.rmdir()
