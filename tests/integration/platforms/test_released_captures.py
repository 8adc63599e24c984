"""A capture that a release wrote is decoded whole. It holds a Python's and its libraries' code, so
none is kept as a fixture: the release is built from the repository's history, and makes one."""

import pytest

from harness.installs import build
from harness.lab import Lab
from harness.matrix import REPOSITORY
from harness.readers import output_of

RELEASES = {"1.0.0": "041f3f3"}


@pytest.fixture(scope="module", params=RELEASES)
def released(request, module_lab):
    source = module_lab.directory / request.param
    output_of("git", "clone", "--quiet", "--no-checkout", REPOSITORY, source)
    output_of("git", "checkout", "--quiet", RELEASES[request.param], cwd=source)
    build("cmake", "-S", source, "-B", source / "build", "-DBUILD_TESTING=OFF")
    build("cmake", "--build", source / "build", "--parallel", "2")
    assert request.param in output_of(source / "build/bin/pyheapdump", "--version")
    return source / "build/bin"


def test_it_gives_what_the_process_does(lab, old_new_python, released):
    target = lab.start(old_new_python, "planted.py")
    Lab(released, lab.directory).pyheapdump("-p", target.pid, "--capture-only", "core")
    live, decoded = lab.dump(target), lab.snapshot("--core", "core")
    assert "partial" not in decoded.meta
    for query in ("SELECT address, type, size, retained FROM objects", "SELECT * FROM refs"):
        assert decoded.tuples(query) == live.tuples(query)
    assert decoded.value("SELECT sum(bytes) FROM ledger") == decoded.meta["rss"]
