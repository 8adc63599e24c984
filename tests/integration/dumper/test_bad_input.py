"""Bad input gets its cause and a remedy. The target runs on, and no file is left."""

import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from harness import system
from harness.matrix import compile_c
from harness.snapshot import Snapshot
from harness.target import catch_pause, state, status, wait_until


@pytest.fixture
def target(lab, python):
    started = lab.start(python, "planted.py")
    yield started
    started.assert_running()


def was_never_stopped(target):
    """A sleeping process that is stopped and resumed has switched contexts."""
    before = status(target.pid)["voluntary_ctxt_switches"]
    return lambda: status(target.pid)["voluntary_ctxt_switches"] == before


def test_no_such_process(lab):
    unused = Path("/proc/sys/kernel/pid_max").read_text().strip()
    assert f"no such process: {unused}" in lab.refused("-p", unused, "heap.db")


def test_not_python(lab):
    sleeper = lab.spawn("sleep", "600")
    wait_until(lambda: state(sleeper.pid) == "S", "it sleeps")
    undisturbed = was_never_stopped(sleeper)
    assert "is not Python" in lab.refused("-p", sleeper.pid, "heap.db")
    assert undisturbed()


@pytest.mark.parametrize(("version", "name"), [("0x030711f0", "3.7"), ("0x036300f0", "3.99")])
def test_an_unsupported_version_is_refused_by_name(lab, version, name):
    program = compile_c(lab.directory / "other", "other_version.c", f"-DVERSION={version}")
    other = lab.spawn(program)
    other.read()
    message = lab.refused("-p", other.pid, "heap.db")
    assert f"Python {name}, which is not supported" in message
    assert "3.8" in message


def test_a_process_that_has_exited(lab, python):
    zombie = lab.start(python, "planted.py")
    zombie.process.kill()
    wait_until(lambda: state(zombie.pid) == "Z", "it has exited")
    assert "exited" in lab.refused("-p", zombie.pid, "heap.db")


def test_a_process_that_exits_while_it_is_paused(lab, python):
    output = lab.directory / "heap.db"

    def kill_in_pause():
        """Returns the error, or nothing if a busy machine made the kill come too late."""
        output.unlink(missing_ok=True)
        doomed = lab.start_source(python, "BALLAST = b'x' * 400_000_000; report()")
        command = [lab.programs / "pyheapdump", "--copy-all", "-p", doomed.pid, output]
        dumper = lab.spawn(*command, stderr=subprocess.PIPE).process
        catch_pause(dumper, doomed.pid)
        doomed.process.kill()
        with dumper.stderr:
            return dumper.wait() == 1 and dumper.stderr.read().decode()

    assert "exited" in wait_until(kill_in_pause, "a kill comes within the pause")
    assert not output.exists()


def test_already_traced(lab, python):
    source = """
        import ctypes, os
        assert ctypes.CDLL(None).ptrace(0, 0, 0, 0) == 0  # PTRACE_TRACEME
        report()
    """
    traced = lab.start_source(python, source)
    message = lab.refused("-p", traced.pid, "heap.db")
    assert f"already being traced, by process {os.getpid()}" in message
    assert state(traced.pid) == "S"


def test_an_existing_file_is_kept_unless_forced(lab, target):
    existing = lab.write("heap.db", "precious")
    undisturbed = was_never_stopped(target)
    assert "--force" in lab.refused("-p", target.pid, existing)
    assert existing.read_text() == "precious"
    assert undisturbed()
    assert lab.dump(target, "-f", name="heap.db").count("__main__.Planted") == 5000
    assert not undisturbed()


@pytest.mark.parametrize("path", ["missing/heap.db", ".", "/proc/heap.db", "/dev/null", "n" * 300])
def test_an_output_that_cannot_be_written_is_found_before_the_pause(lab, target, path):
    undisturbed = was_never_stopped(target)
    assert path in lab.refused("-p", target.pid, "--force", path)
    assert undisturbed()


@pytest.mark.parametrize("option", [[], ["--capture-only"]])
def test_a_full_disk(lab, target, option):
    system.need_namespaces()
    (lab.directory / "small").mkdir()
    script = 'mount -t tmpfs -o size=256k none small && "$@"; status=$?; ls -A small; exit $status'
    own_mounts = ["unshare", "-m"] if os.geteuid() == 0 else ["unshare", "-Urm"]
    prefix = [*own_mounts, "sh", "-c", script, "sh"]
    message = lab.refused("-p", target.pid, *option, "small/heap", prefix=prefix)
    assert "No space left" in message


@pytest.mark.parametrize("name", ["two words.db", "mémoire.db", "a?mode=ro#b%20.db", "file:x.db"])
def test_awkward_file_names(lab, target, name):
    lab.pyheapdump("-p", target.pid, name)
    assert os.listdir(lab.directory) == [name]
    assert Snapshot(lab.directory / name).count("__main__.Planted") == 5000


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "heap.db",
        "-p {pid}",
        "-p python heap.db",
        "-p 0 heap.db",
        "-p {pid} one.db two.db",
        "-p {pid} --core core heap.db",
        "-p {pid} --sysroot / heap.db",
        "-p {pid} --max-pause soon heap.db",
        "-p {pid} --max-memory lots heap.db",
        "-p {pid} --jobs 0 heap.db",
        "-p {pid} --jobs -1 heap.db",
        "-p {pid} --jobs all heap.db",
        "-p {pid} --values=many heap.db",
        "-p {pid} --count 3 heap.db",
        "-p {pid} --no-such-option heap.db",
        "--core core --children out",
        "--core core --every 1s out",
        "--core core --at-peak out",
        "-p {pid} --when-rss 80 out",
        "-p {pid} --when-rss 0% out",
        "-p {pid} --when-rss 101% out",
        "-p {pid} --when-rss nan% out",
        "-p {pid} --when-rss 1G,,2G out",
        "-p {pid} --keep 3 heap.db",
        "-p {pid} --at-peak --keep 0 out",
        "-p {pid} out -- true",
        "--at-peak -- true",
        "--at-peak out --",
        "--at-peak out python3 app.py",
    ],
)
def test_wrong_usage(lab, target, arguments):
    assert "--help" in lab.refused(*arguments.format(pid=target.pid).split(), status=2)


def test_the_file_is_private_and_belongs_to_who_ran_sudo(lab, target):
    system.need_root()
    env = {**os.environ, "SUDO_UID": "1234", "SUDO_GID": "2345"}
    found = lab.dump(target, env=env, umask=0).path.stat()
    assert (stat.S_IMODE(found.st_mode), found.st_uid, found.st_gid) == (0o600, 1234, 2345)


def test_what_it_prints(lab, target):
    dumped = lab.dump(target, name="heap.db")
    (line,) = dumped.dumped.stdout.splitlines()
    assert f"{dumped.meta['objects']:,} objects" in line
    assert "pyheapq" in line
    quiet = lab.dump(target, "-q").dumped
    assert quiet.stdout + quiet.stderr == ""
    assert json.loads(lab.dump(target, "--json").dumped.stdout)["format"] == 1
    assert "--max-pause" in lab.pyheapdump("--help").stdout
    assert lab.pyheapdump("--version").stdout.startswith("pyheapdump ")


def test_both_programs_are_installed(lab):
    cmake = shutil.which("cmake")
    installer = lab.spawn(cmake, "--install", lab.programs.parent, "--prefix", lab.directory)
    assert installer.process.wait() == 0
    assert sorted(os.listdir(lab.directory / "bin")) == ["pyheapdump", "pyheapq"]


def test_objects_that_overlap_are_refused(lab, python):
    source = """
        import ctypes

        ITEMS = [None] * 1_000_000
        FORGED = [[] for _ in range(50_000)]
        # Each gets the length, the items and the capacity of the big one.
        for forged in FORGED:
            ctypes.memmove(id(forged) + 16, id(ITEMS) + 16, 24)
        report()
    """
    target = lab.start_source(python, source)
    assert "corrupt" in lab.refused("-p", target.pid, "heap.db")
    target.assert_running()
