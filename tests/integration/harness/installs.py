"""What is asked of the programs however they were installed, and where they are built from."""

import os
import re
import shutil
import subprocess

from harness.lab import Lab
from harness.matrix import MODULE, REPOSITORY, TARGETS, lacking
from harness.readers import output_of
from harness.system import need_program

# Only replay can follow a deque.
LEAKING = """
    import collections
    QUEUE = collections.deque()
    while True:
        QUEUE.extend(bytearray(10_000) for _ in range(200))
        report()
"""


def assert_finds_the_leak(lab, python, programs):
    installed = Lab(programs, lab.directory)
    installed.numbers = lab.numbers
    target = lab.start_source(python, LEAKING)
    before = installed.dump(target)
    target.step()
    after = installed.dump(target)
    assert after.meta["replay"] == "on"
    first = installed.rows("diff", before, after)[0]
    assert (first["holder"], first["count_delta"]) == ("__main__.QUEUE", 200)
    assert "<!DOCTYPE html>" in installed.pyheapq("report", after).stdout


def assert_static(programs):
    for name in ("pyheapdump", "pyheapq"):
        headers = output_of("readelf", "--program-headers", "--dynamic", programs / name)
        assert not re.search("INTERP|NEEDED", headers)


def clone(directory):
    """A repository whose one commit has what the last of ours has."""
    need_program("git")
    if not (REPOSITORY / ".git").exists():
        lacking("a git repository to clone")
    output_of("git", "clone", "--quiet", "--depth=1", REPOSITORY.as_uri(), directory)
    # pip asks for a partial clone. Of a shallow repository, git then fetches without end.
    shutil.rmtree(directory / ".git")
    author = ["-c", "user.name=tests", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "--all"], [*author, "commit", "--message=all"]):
        output_of("git", *words, cwd=directory)
    return directory


def build(*command, **options):
    """Runs a command that builds everything, so with no time limit but ctest's."""
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def with_module(lab):
    """The environment in which the module is the source tree's, and the programs are the lab's."""
    return {
        "PATH": f"{lab.programs}:{os.environ['PATH']}",
        "PYTHONPATH": f"{MODULE}:{TARGETS}",
        "PYTHONDONTWRITEBYTECODE": "1",
        "TMPDIR": str(lab.directory),
    }
