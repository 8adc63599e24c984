"""A scratch directory, the targets started in it, and the two programs."""

import itertools
import json
import shutil
import subprocess
import textwrap

from harness.matrix import TARGETS
from harness.snapshot import Snapshot
from harness.target import PATIENCE, Target


def without_sanitizer_report(messages):
    assert "Sanitizer" not in messages, messages
    assert "runtime error:" not in messages, messages
    return messages


class Lab:
    def __init__(self, programs, directory):
        self.programs = programs
        self.directory = directory
        self.targets = []
        self.numbers = itertools.count(1)
        self.patience = PATIENCE

    def spawn(self, *command, **options):
        """Starts any command, to be ended with the test. It need not report."""
        self.targets.append(Target(command, self.directory, **options))
        return self.targets[-1]

    def start(self, python, script, *arguments, prefix=(), flags=(), idle=True, **options):
        """Runs a script of tests/targets, or one by its full path, up to its first report."""
        target = self.spawn(*prefix, python.path, *flags, TARGETS / script, *arguments, **options)
        target.read(idle)
        return target

    def write(self, name, source):
        """Writes a file that targets can import."""
        path = self.directory / name
        path.write_text(textwrap.dedent(source))
        return path

    def start_source(self, python, source, *arguments, **options):
        """Like start, for source text. It runs as __main__, with probe's functions imported."""
        imports = "from probe import announce, forbid_huge_pages, report, wait\n"
        source = imports + textwrap.dedent(source)
        script = self.write(f"target{next(self.numbers)}.py", source)
        return self.start(python, script, *arguments, **options)

    def run(self, program, *arguments, status=0, prefix=(), **options):
        """Runs one of the programs and checks its exit status, unless `status` is None."""
        command = [str(word) for word in (*prefix, self.programs / program, *arguments)]
        options = {"cwd": self.directory, "stdin": subprocess.DEVNULL, **options}
        result = subprocess.run(
            command,
            capture_output=True,
            encoding="utf-8",
            timeout=self.patience,
            check=False,
            **options,
        )
        without_sanitizer_report(result.stderr)
        assert status in (None, result.returncode), (
            f"{' '.join(command)} ended with {result.returncode}:\n{result.stdout}{result.stderr}"
        )
        return result

    def pyheapdump(self, *arguments, **options):
        return self.run("pyheapdump", *arguments, **options)

    def pyheapq(self, *arguments, **options):
        return self.run("pyheapq", *arguments, **options)

    def query(self, *arguments, **options):
        """The JSON object that a pyheapq command answers with."""
        return json.loads(self.pyheapq(*arguments, "--json", **options).stdout)

    def rows(self, *arguments, **options):
        return self.query(*arguments, **options)["rows"]

    def snapshot(self, *arguments, name=None, **options):
        """Runs pyheapdump with these arguments and a new file's name."""
        path = self.directory / (name or f"heap{next(self.numbers)}.db")
        return Snapshot(path, self.pyheapdump(*arguments, path, **options))

    def dump(self, target, *arguments, **options):
        """Dumps a target, and checks that it was left running."""
        snapshot = self.snapshot("-p", target.pid, *arguments, **options)
        target.assert_running()
        return snapshot

    def refused(self, *arguments, **options):
        """Runs a pyheapdump that must fail with a remedy and leave no file. Returns its message."""
        before = sorted(self.directory.rglob("*"))
        result = self.pyheapdump(*arguments, **{"status": 1, **options})
        assert sorted(self.directory.rglob("*")) == before
        assert result.stdout == ""
        assert len(result.stderr.splitlines()) >= 2, f"no remedy: {result.stderr}"
        return result.stderr

    def close(self, keep_files):
        for target in self.targets:
            target.close()
        if not keep_files:
            shutil.rmtree(self.directory)
