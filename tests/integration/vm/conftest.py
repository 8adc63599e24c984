"""These tests change settings of the whole machine, so they run only in that of scripts/vm."""

from pathlib import Path

import pytest

from harness import matrix


@pytest.fixture(autouse=True)
def only_in_the_vm():
    if not matrix.IN_VM:
        pytest.exit("run these with: scripts/vm python3 -m pytest tests/integration/vm")


@pytest.fixture
def setting():
    """Writes a file of the kernel's, and puts its old value back afterwards."""
    before = {}

    def change(name, value):
        before.setdefault(Path(name), Path(name).read_text())
        Path(name).write_text(str(value))

    yield change
    for path, value in before.items():
        path.write_text(value)
