"""What is typed at a prompt or in a notebook has names, though its code is gone once it has run."""

import os
import pty
import select
import subprocess

import pytest

from harness import matrix
from harness.target import PATIENCE

# No code that is left has this name.
MAKE = "globals()['quarterly' + str(7)] = bytes(30 << 20)"
NAME = "__main__.quarterly7"
ANNOUNCE = "import probe; probe.announce()"


def first_finding(lab, pid):
    return lab.rows("suspects", lab.snapshot("-p", pid).path)[0]["holder"]


def test_a_command(lab, minor_python):
    target = lab.spawn(minor_python.path, "-c", f"{MAKE}; import probe; probe.report()")
    target.read()
    assert first_finding(lab, target.pid) == NAME


def test_a_program_on_standard_input(lab, old_new_python):
    target = lab.spawn(old_new_python.path, "-")
    target.process.stdin.write(f"{MAKE}; {ANNOUNCE}; import signal; signal.pause()".encode())
    target.process.stdin.close()
    target.read()
    assert first_finding(lab, target.pid) == NAME


@pytest.mark.parametrize("after_script", [False, True])
def test_the_basic_prompt(lab, old_new_python, after_script):
    script = [lab.write("setup.py", "pass")] * after_script
    target = lab.spawn(old_new_python.path, "-i", *script, stderr=subprocess.DEVNULL)
    target.process.stdin.write(f"{MAKE}\n{ANNOUNCE}".encode())
    target.step()
    assert first_finding(lab, target.pid) == NAME


@pytest.mark.parametrize("name", ["3.13.0", matrix.latest("3.13"), matrix.NEW])
def test_the_prompt_of_a_terminal(lab, find_python, name):
    ours, theirs = pty.openpty()
    terminal = os.ttyname(theirs)
    command = f'exec "$0" <{terminal} >{terminal} 2>&1'
    home = {"TERM": "xterm", "HOME": str(lab.directory)}
    target = lab.spawn("sh", "-c", command, find_python(name).path, env=home)

    def read_until(text):
        seen = b""
        while text not in seen:
            assert select.select([ours], [], [], PATIENCE)[0], seen
            seen += os.read(ours, 4096)

    try:
        read_until(b">>>")
        os.write(ours, f"{MAKE}; import sys; print('_pyrepl' in sys.modules, 6 * 7)\r".encode())
        read_until(b"True 42")
        assert first_finding(lab, target.pid) == NAME
    finally:
        os.close(ours)
        os.close(theirs)


def test_a_notebook(lab, find_python):
    source = f"""
        from jupyter_client.manager import KernelManager

        manager = KernelManager(transport="ipc")
        manager.start_kernel(independent=False)
        client = manager.client()
        client.wait_for_ready()
        allow = "import ctypes; ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_ulong(%d), 0, 0, 0)"
        for cell in (allow % {os.getpid()}, {MAKE!r}, "1 + 1"):
            client.execute(cell, reply=True)
        report(kernel=manager.provisioner.pid)
        manager.shutdown_kernel(now=True)
        report()
    """
    home = {"HOME": str(lab.directory)}
    target = lab.start_source(find_python("notebook"), source, env=home)
    try:
        assert first_finding(lab, target.facts["kernel"]) == NAME
    finally:
        target.step()
