"""Core files: gcore's, the kernel's and our own."""

import os
import resource
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness import matrix, system
from harness.matrix import Python, lacking

VIEWS = [
    "SELECT address, type, size, retained, dominator, refcount, generation, detail FROM objects",
    "SELECT src, dst, kind FROM refs",
    "SELECT * FROM roots",
    "SELECT ident, native_id, name FROM thread",
]


def assert_same_heap(one, other, has_sources=True):
    """A module's source file is what tells some of its globals' names from data."""
    for query in VIEWS + ["SELECT * FROM refs"] * has_sources:
        assert set(one.tuples(query)) ^ set(other.tuples(query)) == set()
    assert other.meta["source"] == "core"
    assert "partial" not in other.meta
    for key in ("pid", "executable", "python_version", "replay", "replay_failures"):
        assert one.meta[key] == other.meta[key]


def gcore(lab, target):
    system.need_program("gcore")
    command = ["gcore", "-o", lab.directory / "gcore", str(target.pid)]
    subprocess.run(command, check=True, capture_output=True)
    return lab.directory / f"gcore.{target.pid}"


def crash(lab, target):
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    if not pattern.startswith("core"):
        lacking("a kernel.core_pattern that writes to the working directory")
    _, most = resource.getrlimit(resource.RLIMIT_CORE)
    resource.prlimit(target.pid, resource.RLIMIT_CORE, (most, most))
    os.kill(target.pid, signal.SIGABRT)
    target.process.wait()
    (core,) = lab.directory.glob("core*")
    return core


def capture(lab, target):
    assert "all values" in lab.pyheapdump("-p", target.pid, "--capture-only", "image").stderr
    return lab.directory / "image"


@pytest.mark.parametrize("make_core", [gcore, crash, capture])
@pytest.mark.parametrize(
    "name", matrix.CHOSEN or [matrix.OLD, matrix.NEW, "debian", matrix.FREE_THREADED[-1]]
)
def test_a_core_gives_the_same_heap_as_the_process(lab, find_python, name, make_core):
    target = lab.start(find_python(name), "holders.py")
    live = lab.dump(target)
    assert_same_heap(live, lab.snapshot("--core", make_core(lab, target)))


def test_a_core_without_thread_pointers(lab, python):
    """As gdb before 13 writes on aarch64. Here it lacks all of the threads' registers."""
    target = lab.start(python, "holders.py")
    live = lab.dump(target)
    core = capture(lab, target)
    contents = core.read_bytes()
    status = struct.pack("<I", 1) + b"CORE\0"
    assert contents[: 1 << 16].count(status) == live.meta["threads"]
    core.write_bytes(contents.replace(status, b"\xff" + status[1:], live.meta["threads"]))
    decoded = lab.snapshot("--core", core)
    assert (decoded.meta["replay"], decoded.meta["replay_failures"]) == ("on", 0)
    assert "partial" not in decoded.meta
    assert decoded.tuples(VIEWS[0]) == live.tuples(VIEWS[0])


def test_our_own_core_needs_no_other_file_and_keeps_every_fact(lab, libraries_python):
    source = "import collections, numpy; HELD = collections.deque([numpy.ones(9)]); report()"
    target = lab.start_source(libraries_python, source)
    live = lab.dump(target)
    core = capture(lab, target)
    assert core.stat().st_mode & 0o777 == 0o600
    (lab.directory / "nothing").mkdir()
    decoded = lab.snapshot("--core", core, "--sysroot", "nothing")
    assert_same_heap(live, decoded, has_sources=False)
    for key in ("process_key", "command", "rss", "copied_bytes"):
        assert decoded.meta[key] == live.meta[key]


def test_gdb_reads_our_own_core(lab, python):
    system.need_program("gdb")
    target = lab.start(python, "planted.py")
    length = f"print *(long *)({target.facts['address']} + 16)"
    command = ["gdb", "-batch", "-nx", "-c", capture(lab, target), "-ex", length]
    assert "= 5000" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


class Elsewhere:
    """A core whose libpython is no longer where it was, and a sysroot with all its files."""

    def __init__(self, lab, base):
        home = lab.directory / "home"
        home.mkdir()
        library = next((base.prefix / "lib").glob("libpython3.*.so.1.0"))
        self.library = Path(shutil.copy(library, home))
        program = matrix.build_launcher(base, home / "service")
        source = "import _decimal; HELD = [_decimal.Decimal(n) for n in range(99)]; report()"
        target = lab.start_source(
            Python("moved", program), source, env={"LD_PRELOAD": str(self.library)}
        )
        self.live = lab.dump(target)
        self.core = gcore(lab, target)
        self.root = lab.directory / "root"
        maps = Path(f"/proc/{target.pid}/maps").read_text().splitlines()
        self.files = {Path(line[line.index("/") :]) for line in maps if "/" in line}
        for path in self.files:
            self.inside(path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, self.inside(path))
        target.close()
        shutil.rmtree(home)

    def inside(self, path):
        return self.root / path.relative_to("/")


def test_a_sysroot_stands_in_for_the_other_machine(lab, find_python):
    moved = Elsewhere(lab, find_python(matrix.latest("3.11")))
    options = ["--core", moved.core, "--sysroot", moved.root]
    assert_same_heap(moved.live, lab.snapshot(*options), has_sources=False)

    message = lab.refused("--core", moved.core, "heap.db")
    assert f"{moved.library} is missing" in message
    assert "--sysroot" in message

    extension = next(path for path in moved.files if path.name.startswith("_decimal"))
    moved.inside(extension).unlink()
    partial = lab.snapshot(*options)
    assert f"{extension.name} is missing" in partial.meta["partial"]
    assert f"{extension.name} is missing" in partial.dumped.stderr

    other = find_python(matrix.latest("3.10")).prefix / "lib" / "libpython3.10.so.1.0"
    shutil.copy(other, moved.inside(moved.library))
    assert f"{moved.library} is not the file that was loaded" in lab.refused(*options, "heap.db")


@pytest.mark.parametrize("make_core", [gcore, crash, capture])
def test_a_truncated_core_is_named_as_such(lab, python, make_core):
    core = make_core(lab, lab.start(python, "planted.py"))
    for length in (core.stat().st_size // 2, 5000, 100):
        os.truncate(core, length)
        assert "is truncated" in lab.refused("--core", core, "heap.db")


def test_a_core_from_an_unsupported_processor(lab, python):
    core = capture(lab, lab.start(python, "planted.py"))
    with core.open("r+b") as file:
        file.seek(18)
        file.write(struct.pack("<H", 243))  # RISC-V
    assert "unsupported processor" in lab.refused("--core", core, "heap.db")


def test_what_is_no_core(lab, python):
    assert "No such file" in lab.refused("--core", "absent", "heap.db")
    assert "is empty" in lab.refused("--core", lab.write("empty", ""), "heap.db")
    assert "not a core file" in lab.refused("--core", lab.write("text", "words " * 99), "heap.db")
    assert "not a core file" in lab.refused("--core", python.path, "heap.db")
    assert "not a regular file" in lab.refused("--core", ".", "heap.db")
    assert "sysroot" in lab.refused("--core", "empty", "--sysroot", "absent", "heap.db")
    sleeper = lab.spawn("sleep", "600")
    assert "is not Python" in lab.refused("--core", gcore(lab, sleeper), "heap.db")
