"""Fills the working directory with what the harnesses start from.

Usage: seeds.py PYHEAPDUMP PYTHON...
"""

import json
import random
import struct
import subprocess
import sys
from pathlib import Path

TARGETS = Path(__file__).resolve().parents[1] / "targets"
PAGE = 4096
LIBRARY, HEAP = 0x400000, 0x7F0000000000
OUR_NOTES = 0x50794800


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def note(owner, kind, contents):
    def padded(data):
        return data + bytes(-len(data) % 4)

    header = struct.pack("<3I", len(owner) + 1, len(contents), kind)
    return header + padded(owner + b"\0") + padded(contents)


def core(notes, library, alignment):
    """A tiny core file, with the first page of a library and a page of heap."""
    start = 64 + 3 * 56
    first = -(-(start + len(notes)) // alignment) * alignment
    header = b"\x7fELF\2\1\1".ljust(16, b"\0")
    header += struct.pack("<2HI3QI6H", 4, 62, 1, 0, 64, 0, 0, 64, 56, 3, 0, 0, 0)
    for kind, flags, offset, address, size in [
        (4, 0, start, 0, len(notes)),
        (1, 4, first, LIBRARY, PAGE),
        (1, 6, first + PAGE, HEAP, PAGE),
    ]:
        header += struct.pack("<2I", kind, flags) + words(offset, address, 0, size, size, 1)
    return (header + notes).ljust(first, b"\0") + library[:PAGE] + b"xdebugpy" * (PAGE // 8)


def core_seeds():
    path = Path("sysroot/libpython.so")
    path.parent.mkdir(exist_ok=True)
    options = ["-shared", "-fPIC", "-nostdlib", "-s", "-Wl,-z,noseparate-code,--hash-style=both"]
    subprocess.run(["cc", *options, "-o", path, TARGETS / "other_version.c"], check=True)
    library = path.read_bytes()

    files = words(2, PAGE, LIBRARY, LIBRARY + PAGE, 0, LIBRARY + PAGE, LIBRARY + 3 * PAGE, 0)
    kernels = note(b"CORE", 1, bytes(336)) + note(b"CORE", 3, bytes(136))
    kernels += note(b"CORE", 6, words(9, LIBRARY))
    kernels += note(b"CORE", 0x46494C45, files + b"/libpython.so\0" * 2)

    facts = dict.fromkeys(["pid", "rss", "swap", "stops", "copied", "unreadable"], 1)
    facts |= dict.fromkeys(["key", "executable", "name", "command"], "x")
    facts |= dict.fromkeys(["time", "pause", "total_pause"], 0.5)
    maps = "400000-401000 r-xp 0 0:0 1 /python\n401000-402000 rw-p 0 0:0 1 /python\n"
    maps += f"{HEAP:x}-{HEAP + PAGE:x} rw-p 0 0:0 0 [heap]\n"
    contents = [json.dumps(facts).encode(), maps.encode(), *[words(HEAP, HEAP + PAGE)] * 3]
    ours = b"".join(note(b"PYHEAPDUMP", OUR_NOTES + n, data) for n, data in enumerate(contents))
    return [library, core(kernels, library, 1), *(core(n, library, PAGE) for n in (kernels, ours))]


def dump_real_process(dumper, python, core):
    # Without address randomization, an input that fails will fail again on a new base.
    command = ["setarch", "-R", python, "-BS", "-Xtracemalloc=2", TARGETS / "small.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env={"PYTHONHASHSEED": "1"}, **pipes) as target:
        target.stdout.readline()
        for arguments in (["base.db"], ["--capture-only", core]):
            dump = [dumper, "-qf", "-p", str(target.pid), *arguments]
            result = subprocess.run(dump, capture_output=True, text=True, check=False)
            assert result.returncode == 0, result.stderr


def main():
    for number, python in enumerate(sys.argv[2:]):
        dump_real_process(sys.argv[1], python, f"base{number}.core")
    chance = random.Random(1)
    choices = [bytes([number]) + chance.randbytes(20 * number) for number in range(40)]
    for name in ("core", "image", "replay", "snapshot"):
        Path(name).mkdir(exist_ok=True)
        for number, seed in enumerate(core_seeds() if name == "core" else choices):
            Path(name, f"seed{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
