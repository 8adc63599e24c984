"""These tests run on x86-64, and use what scripts/cross and scripts/vm have for aarch64."""

import pytest

from harness.matrix import REPOSITORY, lacking


@pytest.fixture(scope="session")
def cross_build():
    build = REPOSITORY / "build-aarch64"
    if not (build / "bin" / "pyheapdump").exists():
        lacking("the programs for aarch64; scripts/cross aarch64 builds them")
    return build
