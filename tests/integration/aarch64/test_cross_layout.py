"""The committed offsets for aarch64 are those that its compiler finds in the real headers.

Those are of this machine's interpreters. To check a build for aarch64 itself, give generate.py one
that scripts/vm --python has fetched.
"""

import subprocess
import sys

import pytest

from harness import matrix, system


@pytest.mark.parametrize("name", [*matrix.LATEST, *matrix.PATCHES, *matrix.FREE_THREADED])
def test_the_variants_match_the_headers(find_python, name):
    system.need_program("aarch64-linux-gnu-gcc")
    generator = matrix.REPOSITORY / "dumper" / "cpython" / "layout" / "generate.py"
    command = [sys.executable, generator, "--check", "--processor=aarch64", find_python(name).path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
