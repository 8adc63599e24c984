"""The committed offset tables are those of the interpreters' real headers."""

import subprocess
import sys

import pytest

from harness import matrix


@pytest.mark.parametrize("name", [name for name in matrix.EVERY if name != "shared"])
def test_the_tables_match_the_headers(find_python, name):
    generator = matrix.REPOSITORY / "dumper" / "cpython" / "layout" / "generate.py"
    command = [sys.executable, generator, "--check", find_python(name).path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
