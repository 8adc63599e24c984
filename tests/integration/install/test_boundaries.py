"""The linter of includes, on a tree of its own."""

import subprocess

import pytest

from harness.matrix import REPOSITORY

RULES = """
<sql.h>
low  <sql.h>
mid  low
top  mid
"""


@pytest.mark.parametrize(
    ("name", "source", "fault"),
    [
        ("top/a.c", '#include <stdio.h>\n#include "low/low.h"\nstruct point {', None),
        ("low/a.c", '#include "mid/mid.h"', "low may not include mid/mid.h"),
        ("mid/a.c", "#include <sql.h>", "mid may not include <sql.h>"),
        ("new/a.c", "", "no rule for new"),
        ("top/a.h", "struct point {", "low/low.h defines point too"),
        ("rules", "low top\ntop low", "must come before"),
    ],
)
def test_it_finds_each_kind_of_fault(tmp_path, name, source, fault):
    files = {"rules": RULES, "low/low.h": "#include <sql.h>\nstruct point {", name: source}
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    command = [REPOSITORY / "scripts" / "boundaries.py", *files]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == (fault is not None)
    assert (fault or "") in result.stderr
