"""Children of the cgroups that the tests run in, of version 1 or 2."""

import contextlib
import itertools
import os
import threading
from pathlib import Path

from harness.matrix import lacking
from harness.target import wait_until

MIB = 1 << 20
NUMBERS = itertools.count(1)


class Group:
    controller = None

    def __init__(self, parent=None):
        rows = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
        ours = {name: path for _, names, path in rows for name in names.split(",")}
        self.old = self.controller in ours
        top = f"/{self.controller}{ours[self.controller]}" if self.old else ours[""]
        above = parent.path if parent else Path("/sys/fs/cgroup" + top)
        self.path = above / f"pyheap-test-{os.getpid()}-{next(NUMBERS)}"
        self.children = []
        try:
            self.path.mkdir()
        except OSError:
            lacking(f"a {self.controller} cgroup that tests can make a child in")
        # Put before a command, to run it in the group.
        self.prefix = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', self.path / "cgroup.procs"]

    def file(self, old_name, new_name):
        return self.path / (old_name if self.old else new_name)

    def counts(self, old_name, new_name):
        lines = self.file(old_name, new_name).read_text().splitlines()
        return {name: int(value) for name, value in map(str.split, lines)}

    def remove(self):
        for child in self.children:
            child.remove()

        def try_removing():
            with contextlib.suppress(OSError):  # threads that are exiting keep it busy
                self.path.rmdir()
            return not self.path.exists()

        wait_until(try_removing, "the cgroup is empty")


class FreezerGroup(Group):
    controller = "freezer"

    def is_frozen(self):
        if self.old:
            return (self.path / "freezer.state").read_text() == "FROZEN\n"
        return self.counts(None, "cgroup.events")["frozen"] == 1

    @contextlib.contextmanager
    def frozen(self):
        switch = self.file("freezer.state", "cgroup.freeze")
        switch.write_text("FROZEN" if self.old else "1")
        try:
            wait_until(self.is_frozen, "the cgroup is frozen")
            yield
        finally:
            switch.write_text("THAWED" if self.old else "0")


class ProcessorGroup(Group):
    controller = "cpu"

    def limit(self, processors):
        quota = self.file("cpu.cfs_quota_us", "cpu.max")
        if not quota.exists():
            lacking("a cpu cgroup that tests can make a child in")
        quota.write_text(str(int(processors * 100_000)))


class MemoryGroup(Group):
    controller = "memory"

    def __init__(self, parent=None):
        super().__init__(parent)
        if not self.file("memory.limit_in_bytes", "memory.max").exists():
            self.path.rmdir()
            lacking("a memory cgroup that tests can make a child in")
        # Put before a command, to run it in the group and show it no other, as in a container.
        kind = "cgroup -o memory" if self.old else "cgroup2"
        mounts = f"mount -t tmpfs none /sys/fs/cgroup && mount -t {kind} none /sys/fs/cgroup"
        self.container = [
            *self.prefix,
            "unshare",
            "-Cm",
            "sh",
            "-c",
            mounts + ' && exec "$@"',
            "sh",
        ]

    def child(self):
        if not self.old:
            (self.path / "cgroup.subtree_control").write_text("+memory")
        self.children.append(MemoryGroup(self))
        return self.children[-1]

    def held(self):
        """The bytes that count against the limit, less the cache of files."""
        stat = self.counts("memory.stat", "memory.stat")
        total = "total_" if self.old else ""
        usage = int(self.file("memory.usage_in_bytes", "memory.current").read_text())
        return usage - stat[total + "active_file"] - stat[total + "inactive_file"]

    def anonymous(self):
        """The part of that which is the processes' own pages. It is never caught in mid-change."""
        stat = self.counts("memory.stat", "memory.stat")
        return stat["total_rss"] + stat["total_shmem"] if self.old else stat["anon"] + stat["shmem"]

    def kills(self):
        return self.counts("memory.oom_control", "memory.events")["oom_kill"]

    def limit(self, limit):
        self.file("memory.limit_in_bytes", "memory.max").write_text(str(limit))

    def leave(self, headroom):
        """Sets the limit so many MiB above what the group holds."""
        self.limit(self.held() + headroom * MIB)

    @contextlib.contextmanager
    def watched(self):
        """Yields a list that fills with how far `anonymous` has risen."""
        rises, before, done = [0], self.anonymous(), threading.Event()

        def watch():
            while not done.wait(0.005):
                rises.append(self.anonymous() - before)

        thread = threading.Thread(target=watch)
        thread.start()
        try:
            yield rises
        finally:
            done.set()
            thread.join()


@contextlib.contextmanager
def opened(kind, lab):
    """A new group, which goes at the end with all of the lab's targets."""
    made = kind()
    lab.patience = 900  # a dump near a limit goes at the pace of the disk
    try:
        yield made
    finally:
        for target in lab.targets:
            target.close()
        made.remove()
