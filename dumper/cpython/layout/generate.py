#!/usr/bin/env python3
"""Write or check tables.def, from the headers of real interpreters.

generate.py PYTHON...           add these interpreters' layouts to the tables
generate.py --fresh PYTHON...   make the tables from these alone, after a change to fields.def
generate.py --check PYTHON...   fail unless the tables already describe them

A PYTHON may also be a directory of headers. From 3.13 the same headers give the layout of a
free-threaded build, which is added too.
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


def describe_build(python: str) -> tuple[str, list[str]]:
    """Where the headers are, and what was defined when the interpreter's own core was compiled."""
    if os.path.isdir(python):
        return python, ["-DNDEBUG", f"-idirafter{Path(python).parent}"]
    include, core_flags = json.loads(subprocess.check_output([python, "-c", ASK_BUILD]))
    return include, [f for f in shlex.split(core_flags) if re.match(r"-D(_?Py_|NDEBUG)", f)]


def probe(include: str, defines: list[str]) -> tuple[Release, Fields]:
    """Compile probe.c against the headers, and run it."""
    paths = [f"-I{include}{below}" for below in ("", "/internal", "/internal/mimalloc")]
    with tempfile.TemporaryDirectory() as directory:
        program = os.path.join(directory, "probe")
        compiler = os.environ.get("CC", "cc")
        command = [compiler, "-std=gnu11", "-w", *defines, *paths, str(HERE / "probe.c")]
        subprocess.run([*command, "-o", program], check=True)
        lines = subprocess.check_output([program], text=True).splitlines()
    fields = {name: int(value) for name, value in map(str.split, lines)}
    version = fields.pop("version")
    return Release(fields["free_threaded"], version & ~0xFF), fields


def probe_both_builds(python: str) -> list[tuple[Release, Fields]]:
    include, defines = describe_build(python)
    own = probe(include, defines)
    if own[0].free_threaded or own[0].version < FIRST_FREE_THREADED:
        return [own]
    return [own, probe(include, [*(f for f in defines if not f.startswith(JIT)), "-DPy_GIL_DISABLED=1"])]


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
        f"{name} is {value}, not {table.get(name)}"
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


def check(tables: dict[Release, Fields], release: Release, fields: Fields) -> list[str]:
    series = [known for known in tables if known.series() == release.series()]
    if not series:
        return ["there is no table for this version"]
    chosen = max((known for known in series if known <= release), default=min(series))
    return differences(tables[chosen], fields)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true")
    mode.add_argument("--fresh", action="store_true")
    parser.add_argument("pythons", nargs="+", metavar="PYTHON")
    options = parser.parse_args()

    tables = {} if options.fresh else read_tables()
    probed = [found for python in options.pythons for found in probe_both_builds(python)]
    if not options.check:
        write_tables({**tables, **dict(probed)})
        return 0
    problems = [f"{r.name()}: {text}" for r, fields in probed for text in check(tables, r, fields)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
