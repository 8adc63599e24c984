"""A pyheapdump that goes on running, and the directory that it fills."""

import contextlib
import os
from pathlib import Path

from harness.lab import without_sanitizer_report
from harness.snapshot import Snapshot
from harness.target import PATIENCE, children, wait_until


class Dumps:
    """With a command, `process` is also that target: its reports come through."""

    def __init__(self, lab, *arguments, command=(), prefix=(), name="dumps", **options):
        self.directory = lab.directory / name
        self.log = lab.directory / f"{name}.log"
        words = [*prefix, lab.programs / "pyheapdump", *arguments, name]
        words += ["--", *command] if command else []
        with open(self.log, "w") as log:
            self.process = lab.spawn(*words, stderr=log, **options)
        self.pid = self.process.pid

    @property
    def messages(self):
        return without_sanitizer_report(self.log.read_text())

    def files(self, pattern="*"):
        return sorted(self.directory.glob(pattern))

    def snapshots(self, pattern="*"):
        return [Snapshot(path) for path in self.files(pattern + ".db")]

    def wait_until(self, condition, what):
        def holds():
            has_ended = self.process.process.poll() is not None
            value = condition()
            assert value or not has_ended, f"it ended before {what}: {self.messages}"
            return value

        return wait_until(holds, what)

    def wait_for(self, count, pattern="*"):
        self.wait_until(lambda: len(self.files(pattern)) >= count, f"{count} files are there")

    def wait_for_message(self, words):
        self.wait_until(lambda: words in self.messages, f"it says: {words}")

    def wait_until_waiting(self):
        assert b"waiting for" in self.process.process.stdout.readline(), self.messages

    def keepers(self):
        """Those that have their copy on disk, and so their usual OOM score again."""
        found = []
        for child in children(self.pid):
            with contextlib.suppress(OSError):
                links = [os.readlink(entry) for entry in os.scandir(f"/proc/{child}/fd")]
                has_files = sum(link.endswith("(deleted)") for link in links) >= 2
                if has_files and Path(f"/proc/{child}/oom_score_adj").read_text() != "1000\n":
                    found.append(child)
        return found

    def finish(self, status=0):
        """Waits for its end, and returns the rest of its output."""
        output = self.process.process.stdout.read().decode()
        assert self.process.process.wait(PATIENCE) == status, self.messages
        return output
