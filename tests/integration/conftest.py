"""Fixtures. A test names the interpreters that it runs on by the fixture that it takes."""

import contextlib
from pathlib import Path

import pytest

from harness import cgroups, matrix
from harness.lab import Lab

# These change settings of the whole machine.
collect_ignore = [] if matrix.IN_VM else ["vm"]


def pytest_addoption(parser):
    default = matrix.REPOSITORY / "build" / "bin"
    parser.addoption("--programs", type=Path, default=default, help="where the programs are")


@contextlib.contextmanager
def open_lab(request, tmp_path_factory):
    """The files of a lab are kept only if a test failed while it was open."""
    failures = request.session.testsfailed
    opened = Lab(request.config.getoption("programs").resolve(), tmp_path_factory.mktemp("lab"))
    try:
        yield opened
    finally:
        opened.close(keep_files=request.session.testsfailed > failures)


@pytest.fixture
def lab(request, tmp_path_factory):
    with open_lab(request, tmp_path_factory) as opened:
        yield opened


@pytest.fixture(scope="module")
def module_lab(request, tmp_path_factory):
    """For a target or snapshot that several tests of a file share."""
    with open_lab(request, tmp_path_factory) as opened:
        yield opened


@pytest.fixture
def group(lab):
    """A memory cgroup, without a limit so far."""
    with cgroups.opened(cgroups.MemoryGroup, lab) as made:
        yield made


@pytest.fixture(scope="session")
def find_python(tmp_path_factory):
    """Looks an interpreter up by its name in harness.matrix."""
    scratch = tmp_path_factory.mktemp("interpreters")
    return lambda name: matrix.find(name, scratch)


def interpreters(*names):
    @pytest.fixture(scope="module", params=names)
    def fixture(request, find_python):
        return find_python(request.param)

    return fixture


every_python = interpreters(*matrix.EVERY)
minor_python = interpreters(*matrix.or_debian(*matrix.LATEST))
old_new_python = interpreters(*matrix.or_debian(matrix.OLD, matrix.NEW))
free_threaded_python = interpreters(*matrix.FREE_THREADED)
libraries_python = interpreters("libraries")
numpy_python = interpreters("libraries", "numpy1")
data_python = interpreters("data")
# For what doesn't depend on the version.
python = interpreters(*matrix.or_debian(matrix.latest("3.12")))
