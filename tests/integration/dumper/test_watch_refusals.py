"""What can't be watched is refused at once, with the cause and the remedy, and leaves no file."""

import os
import signal

import pytest

from harness import matrix, system
from harness.target import children
from harness.watching import Watching, need_watchpoints

WAYS = [["--watch", "1h", "heap.db"], ["--gc-profile", "gc.csv"]]
BOTH = pytest.mark.parametrize("way", WAYS, ids=["watch", "gc"])


@pytest.fixture
def target(lab, python):
    need_watchpoints()
    return lab.start_source(python, "DATA = [1.5]; report(data=id(DATA), none=id(None))")


@BOTH
@pytest.mark.parametrize("lacking", ["-bpf", "-perfmon"])
def test_without_the_rights(lab, target, way, lacking):
    prefix = ["setpriv", f"--bounding-set={lacking},-sys_admin"]
    message = lab.refused("-p", target.pid, *way, prefix=prefix)
    assert "CAP_BPF and CAP_PERFMON" in message
    assert "mentioned_at" in message


@pytest.mark.skipif(matrix.SANITIZED, reason="it needs the static program")
def test_those_two_are_enough(lab):
    need_watchpoints()
    rights = ["--inh-caps=+bpf,+perfmon", "--ambient-caps=+bpf,+perfmon"]
    with system.public_lab(lab.programs) as public:
        script = public.directory / "planted.py"
        debian = matrix.Python("debian", matrix.path_of("debian"))
        own = public.start(debian, script, prefix=system.AS_NOBODY)
        snapshot = public.dump(own, "--watch", "0.1s", prefix=[*system.AS_NOBODY, *rights])
        assert snapshot.meta["watch_seconds"] >= 0.1


@BOTH
def test_without_btf(lab, target, way):
    prefix = system.with_mounts("mount -t tmpfs none /sys/kernel/btf")
    message = lab.refused("-p", target.pid, *way, prefix=prefix)
    assert "CONFIG_DEBUG_INFO_BTF" in message
    assert "mentioned_at" in message


@BOTH
def test_without_free_debug_registers(lab, target, way):
    first = Watching(lab, target.pid, "--gc-profile", "-")
    assert "debug registers" in lab.refused("-p", target.pid, *way)
    first.finish()


@BOTH
def test_a_file_that_exists(lab, target, way):
    (lab.directory / way[-1]).write_text("precious")
    assert "exists" in lab.refused("-p", target.pid, *way)
    assert (lab.directory / way[-1]).read_text() == "precious"


def test_an_address_with_nothing_to_watch(lab, target, python):
    for address in (target.facts["data"] + 4, target.facts["data"] + 24, 4096, 2**64 - 8):
        assert "no object" in lab.refused("-p", target.pid, "--object", address, *WAYS[0])
    if python.version >= (3, 12):
        message = lab.refused("-p", target.pid, "--object", target.facts["none"], *WAYS[0])
        assert "immortal" in message


def test_the_watch_ends_with_its_watchdog(lab, target):
    watching = Watching(lab, target.pid, *WAYS[0])
    (watchdog,) = children(watching.pid)
    os.kill(watchdog, signal.SIGKILL)
    watching.finish(ending=None, status=1)
    assert "watchdog" in watching.messages


@pytest.mark.parametrize(
    "words",
    [
        "-p 1 --watch soon heap.db",
        "-p 1 --watch 0 heap.db",
        "-p 1 --watch 1s",
        "-p 1 --object 0x10 heap.db",
        "-p 1 --watch 1s --object app.ROWS heap.db",
        "-p 1 --watch 1s --every 1s dumps",
        "-p 1 --watch 1s --gc-profile gc.csv heap.db",
        "-p 1 --for 1s heap.db",
        "-p 1 --gc-profile gc.csv heap.db",
        "--core core --watch 1s heap.db",
        "--watch 1s dumps -- true",
    ],
)
def test_options_that_do_not_go_together(lab, words):
    lab.refused(*words.replace("-p 1", f"-p {os.getpid()}").split(), status=2)
