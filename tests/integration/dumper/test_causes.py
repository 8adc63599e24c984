"""When a dump fails, the message names what really happened."""

import pytest

from harness import gate
from harness.target import state, status, wait_until

ENDINGS = {
    "os._exit(0)": "exited before it could be copied",
    "os.kill(os.getpid(), 15)": "exited on signal 15",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_target_that_ends(lab, python, ending):
    target = gate.start(lab, python, after=ending)
    with gate.held_dump(lab, target, status=1) as dump:
        target.resume()
        wait_until(lambda: state(target.pid) == "Z", "it has ended")
    assert ENDINGS[ending] in dump.stderr


def test_a_target_that_becomes_another_program(lab, python):
    target = gate.start(lab, python, after="os.execv('/bin/sleep', ['sleep', '3600'])")
    with gate.held_dump(lab, target, status=1) as dump:
        target.resume()
        wait_until(lambda: status(target.pid)["Name"] == "sleep", "it has exec'd")
    assert "now runs another program (sleep)" in dump.stderr


def test_a_target_that_starts_the_same_python_anew(lab, python):
    again = "import sys; os.execv(sys.executable, [sys.executable, '-m', 'planted'])"
    target = gate.start(lab, python, after=again, prefix=["setarch", "--addr-no-randomize"])
    with gate.held_dump(lab, target, status=1) as dump:
        assert target.step()["planted"] == 5000
    assert "called exec" in dump.stderr


@pytest.mark.parametrize("way", [["heap.db"], ["--children", "tree"]])
def test_with_any_limit_on_files_it_works_or_says_so(lab, python, way):
    target = lab.start_source(python, "import ssl, sqlite3, lzma, bz2, ctypes; report()")
    outcomes = set()
    for limit in range(4, 80, 3):
        result = lab.pyheapdump(
            "-qf", "-p", target.pid, *way, prefix=["prlimit", f"--nofile={limit}"], status=None
        )
        outcomes.add(result.returncode)
        if result.returncode == 0:
            assert result.stderr == ""
        else:
            assert "too few file descriptors" in result.stderr, limit
            assert "ulimit -n" in result.stderr
    assert outcomes == {0, 1}
