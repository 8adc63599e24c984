#!/usr/bin/env python3
"""Write or check tables.def, from the headers of real interpreters.

generate.py PYTHON...           add these interpreters' layouts to the tables
generate.py --fresh PYTHON...   make the tables from these alone, after a change to fields.def
generate.py --check PYTHON...   fail unless the tables already describe them

A PYTHON may also be a directory of headers. From 3.13 the same headers give the layout of a
free-threaded build, which is added too.

tables.def is for x86-64. With --processor, the same is done to that processor's rows of
processors.def, with Debian's cross compiler and qemu-user. An interpreter may be one for that
processor, or this machine's, whose headers then stand in for that one's.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
TABLES = HERE / "tables.def"
HEADER = """\
/* Written by generate.py; do not edit. Each release lists the fields that differ from the release
 * before it, and holds for the later patch releases of its version until the next one listed. */
"""
PROCESSORS = HERE / "processors.def"
PROCESSORS_HEADER = """\
/* Written by generate.py; do not edit. How far fields are from where tables.def has them, on other
 * processors with glibc. A variant holds for the later patch releases of its version until the next
 * one listed. */
"""
ELF_MACHINES = {"aarch64": 183}
ASK_BUILD = """
import json, sysconfig
print(json.dumps([sysconfig.get_path("include"), sysconfig.get_config_var("PY_CORE_CFLAGS")]))
"""
# These only bound a search, so a patch release or a distribution may differ in them.
APPROXIMATE = {"runtime_size", "interpreter_size", "thread_size"}
TOLERANCE = 512
FIRST_FREE_THREADED = 0x030D0000
# Which a free-threaded build can't have.
JIT = ("-D_Py_JIT", "-D_Py_TIER2")

Fields = dict[str, int]


class Release(NamedTuple):
    """Sorts as the tables are ordered."""

    free_threaded: int
    version: int

    def name(self) -> str:
        numbers = ".".join(str(self.version >> shift & 0xFF) for shift in (24, 16, 8))
        return numbers + "t" * self.free_threaded

    def series(self) -> tuple[int, int]:
        return self.free_threaded, self.version >> 16


def is_built_for(processor: str | None, program: str) -> bool:
    with open(program, "rb") as file:
        header = file.read(20)
    machine = int.from_bytes(header[18:], "little")
    return header.startswith(b"\x7fELF") and machine == ELF_MACHINES.get(processor or "")


def emulator_of(processor: str | None) -> list[str]:
    return [f"qemu-{processor}", "-L", f"/usr/{processor}-linux-gnu"] if processor else []


def describe_build(python: str, processor: str | None) -> tuple[str, list[str]]:
    """Where the headers are, and what was defined when the interpreter's own core was compiled."""
    if os.path.isdir(python):
        return python, ["-DNDEBUG", f"-idirafter{Path(python).parent}"]
    emulator = emulator_of(processor) if is_built_for(processor, python) else []
    include, core_flags = json.loads(subprocess.check_output([*emulator, python, "-c", ASK_BUILD]))
    return include, [f for f in shlex.split(core_flags) if re.match(r"-D(_?Py_|NDEBUG)", f)]


def probe(include: str, defines: list[str], processor: str | None) -> tuple[Release, Fields]:
    """Compile probe.c against the headers, and run it."""
    compiler = (
        [f"{processor}-linux-gnu-gcc", "-static"] if processor else [os.environ.get("CC", "cc")]
    )
    paths = [f"-I{include}{below}" for below in ("", "/internal", "/internal/mimalloc")]
    with tempfile.TemporaryDirectory() as directory:
        program = os.path.join(directory, "probe")
        command = [*compiler, "-std=gnu11", "-w", *defines, *paths, str(HERE / "probe.c")]
        subprocess.run([*command, "-o", program], check=True)
        lines = subprocess.check_output([*emulator_of(processor), program], text=True).splitlines()
    fields = {name: int(value) for name, value in map(str.split, lines)}
    version = fields.pop("version")
    return Release(fields["free_threaded"], version & ~0xFF), fields


def probe_both_builds(python: str, processor: str | None) -> list[tuple[Release, Fields]]:
    include, defines = describe_build(python, processor)
    own = probe(include, defines, processor)
    if own[0].free_threaded or own[0].version < FIRST_FREE_THREADED:
        return [own]
    without_jit = [flag for flag in defines if not flag.startswith(JIT)]
    return [own, probe(include, [*without_jit, "-DPy_GIL_DISABLED=1"], processor)]


def read_tables() -> dict[Release, Fields]:
    tables: dict[Release, Fields] = {}
    fields: Fields = {}
    for block in TABLES.read_text().split("RELEASE(")[1:]:
        changes = re.findall(r"SET\((\w+), (-?\d+)\)", block)
        fields = {**fields, **{name: int(value) for name, value in changes}}
        tables[Release(fields["free_threaded"], int(block.split(")")[0], 16))] = fields
    return tables


def differences(table: Fields, actual: Fields) -> list[str]:
    return [
        name
        for name, value in actual.items()
        if name not in table or abs(table[name] - value) > TOLERANCE * (name in APPROXIMATE)
    ]


def write_tables(tables: dict[Release, Fields]) -> None:
    text = HEADER
    last: Release | None = None
    for release, fields in sorted(tables.items()):
        before = tables[last] if last else {}
        if last and last.series() == release.series() and not differences(before, fields):
            continue
        text += f"\nRELEASE({release.version:#010x}) /* {release.name()} */\n"
        text += "".join(f"SET({n}, {v})\n" for n, v in fields.items() if before.get(n) != v)
        last = release
    TABLES.write_text(text)


def row_for(rows: dict[Release, Fields], release: Release) -> Fields:
    """The row that holds for a release; an empty one if there is none for its version."""
    series = [known for known in rows if known.series() == release.series()]
    if not series:
        return {}
    return rows[max((known for known in series if known <= release), default=min(series))]


def read_variants() -> dict[str, dict[Release, Fields]]:
    variants: dict[str, dict[Release, Fields]] = {name: {} for name in ELF_MACHINES}
    for block in PROCESSORS.read_text().split("VARIANT(EM_")[1:]:
        machine, version, free_threaded = block.split(")")[0].split(", ")
        shifts = re.findall(r"SHIFT\((\w+), (-?\d+)\)", block)
        release = Release(int(free_threaded), int(version, 16))
        variants[machine.lower()][release] = {name: int(shift) for name, shift in shifts}
    return variants


def write_variants(variants: dict[str, dict[Release, Fields]]) -> None:
    text = PROCESSORS_HEADER
    for processor, rows in sorted(variants.items()):
        last: Release | None = None
        for release, shifts in sorted(rows.items()):
            if last and last.series() == release.series() and rows[last] == shifts:
                continue
            text += f"\nVARIANT(EM_{processor.upper()}, {release.version:#010x}, "
            text += f"{release.free_threaded}) /* {release.name()} */\n"
            text += "".join(f"SHIFT({name}, {shift})\n" for name, shift in shifts.items())
            last = release
    PROCESSORS.write_text(text)


def update_variants(processor: str, probed: dict[Release, Fields], fresh: bool) -> None:
    tables, variants = read_tables(), read_variants()
    if fresh:
        variants[processor] = {}
    for release, fields in probed.items():
        table = row_for(tables, release)
        shifts = {name: fields[name] - table[name] for name in differences(table, fields)}
        variants[processor][release] = shifts
    write_variants(variants)


def check(release: Release, fields: Fields, processor: str | None) -> list[str]:
    table = row_for(read_tables(), release)
    if not table:
        return ["there is no table for this version"]
    shifts = row_for(read_variants()[processor], release) if processor else {}
    table = {name: value + shifts.get(name, 0) for name, value in table.items()}
    return [
        f"{name} is {fields[name]}, not {table.get(name)}" for name in differences(table, fields)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true")
    mode.add_argument("--fresh", action="store_true")
    parser.add_argument("--processor", choices=ELF_MACHINES)
    parser.add_argument("pythons", nargs="+", metavar="PYTHON")
    options = parser.parse_args()

    probed = [
        found
        for python in options.pythons
        for found in probe_both_builds(python, options.processor)
    ]
    if not options.check:
        if options.processor:
            update_variants(options.processor, dict(probed), options.fresh)
        else:
            write_tables({**({} if options.fresh else read_tables()), **dict(probed)})
        return 0
    problems = [
        f"{release.name()}: {text}"
        for release, fields in probed
        for text in check(release, fields, options.processor)
    ]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
