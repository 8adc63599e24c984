"""What a slow dump shows meanwhile."""

import contextlib
import os
import subprocess

import pytest

from harness.target import PATIENCE

# The dumper waits for a collection to end, for longer than the second after which it shows a bar.
STUCK = """
    import gc

    class Blocker:
        def __del__(self):
            report()

    blocker = Blocker()
    blocker.itself = blocker
    del blocker
    gc.collect()
"""


@pytest.mark.parametrize("quiet", [False, True])
def test_a_terminal_gets_a_bar_with_the_stage_and_rate(lab, python, quiet):
    target = lab.start_source(python, STUCK)
    ours, theirs = os.openpty()
    command = [lab.programs / "pyheapdump", "-p", str(target.pid), lab.directory / "heap.db"]
    dumper = subprocess.Popen(command + ["-q"] * quiet, stdout=subprocess.DEVNULL, stderr=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # how a terminal says that its last user has gone
        while data := os.read(ours, 4096):
            shown += data
    os.close(ours)
    assert dumper.wait(PATIENCE) == 0
    assert (b"] copying memory, " in shown and b"B/s" in shown) != quiet


def test_a_pipe_gets_no_bar(lab, python):
    assert "\033" not in lab.dump(lab.start_source(python, STUCK)).dumped.stderr
