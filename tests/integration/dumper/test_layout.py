"""The committed tables are those of the interpreters' real headers and opcodes."""

import subprocess
import sys

import pytest

from harness import matrix


@pytest.mark.parametrize("name", [name for name in matrix.EVERY if name != "shared"])
@pytest.mark.parametrize("script", ["generate.py", "opcodes.py"])
def test_the_tables_match_the_interpreter(find_python, name, script):
    generator = matrix.REPOSITORY / "dumper" / "cpython" / "layout" / script
    command = [sys.executable, generator, "--check", find_python(name).path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
