"""pip gives the programs, the module and the plugin: from a directory, a git URL and a wheel."""

import os
import shutil
import zipfile

import pytest

from harness.installs import assert_finds_the_leak, assert_static, build, clone
from harness.matrix import SANITIZED
from harness.readers import output_of

pytestmark = pytest.mark.skipif(SANITIZED, reason="pip makes a build of its own")

OFFLINE = ["--no-build-isolation", "--no-index"]
# Neither the checkout nor any other pyheapdump can be found.
BARE = {"PATH": "/nowhere"}
USE = """
import pyheapdump
before = pyheapdump.snapshot()
KEPT = [bytes(10_000) for _ in range(300)]
print(pyheapdump.diff(before, pyheapdump.snapshot()).findings[0].holder)
"""
GUARDED = """
    import pytest
    KEPT = []

    @pytest.mark.heap_limit("2M")
    def test_leak():
        KEPT.extend(bytes(10_000) for _ in range(300))
"""


def environment(lab, python):
    """A new virtual environment that has its base's pip, pytest and build tools."""
    prefix = lab.directory / f"environment {next(lab.numbers)}"
    output_of(python.path, "-m", "venv", "--system-site-packages", "--without-pip", prefix)
    return prefix / "bin/python"


def pip(interpreter, *arguments):
    build(interpreter, "-m", "pip", *arguments, cwd=interpreter.parent)


def assert_whole(lab, interpreter, python):
    assert_static(interpreter.parent)
    assert_finds_the_leak(lab, python, interpreter.parent)
    assert output_of(interpreter, "-c", USE, cwd=lab.directory, env=BARE) == "__main__.KEPT\n"
    lab.write("test_guarded.py", GUARDED)
    words = ["-m", "pytest", "--strict-markers", "--basetemp=temporary", "test_guarded.py"]
    assert "test_guarded.KEPT" in lab.run(interpreter, *words, env=BARE, status=1).stdout


@pytest.fixture(scope="module")
def built(module_lab, find_python):
    """An environment with `pip install .` in it, and a wheel. They share one build."""
    interpreter = environment(module_lab, find_python("pip-new"))
    source = clone(module_lab.directory / "a clone")
    options = [*OFFLINE, "--config-settings=build-dir=build"]
    pip(interpreter, "install", *options, source)
    pip(interpreter, "wheel", *options, "--wheel-dir", module_lab.directory, source)
    shutil.rmtree(source)
    (wheel,) = module_lab.directory.glob("*.whl")
    return interpreter, wheel


def test_a_directory(lab, python, built):
    assert_whole(lab, built[0], python)


def test_a_git_url(lab, python, find_python):
    interpreter = environment(lab, find_python("pip-new"))
    pip(interpreter, "install", *OFFLINE, "git+" + clone(lab.directory / "clone").as_uri())
    assert_whole(lab, interpreter, python)


def test_the_wheel_serves_the_oldest_python(lab, python, find_python, built):
    interpreter = environment(lab, find_python("pip-old"))
    pip(interpreter, "install", "--no-index", built[1])
    assert_whole(lab, interpreter, python)


@pytest.mark.parametrize("system", ["manylinux2014", "manylinux_2_17", "musllinux_1_1"])
def test_the_wheel_is_for_any_python_and_c_library(lab, python, built, system):
    interpreter, wheel = built
    version = output_of(interpreter.with_name("pyheapq"), "--version").split()[1]
    assert wheel.name.startswith(f"pyheapdump-{version}-py3-none-")
    assert "pyheapdump/py.typed" in zipfile.ZipFile(wheel).namelist()
    platform = f"--platform={system}_{os.uname().machine}"
    pip(interpreter, "install", "--no-deps", platform, "--target", lab.directory / "lib", wheel)
    env = {**BARE, "PYTHONPATH": "lib"}
    assert output_of(python.path, "-c", USE, cwd=lab.directory, env=env) == "__main__.KEPT\n"


def test_no_wheel_is_made_of_programs_that_need_libraries(lab, find_python):
    pip = find_python("pip-new").path.with_name("pip")
    dynamic = "--config-settings=cmake.define.PYHEAP_STATIC=OFF"
    result = lab.run(pip, "wheel", *OFFLINE, dynamic, clone(lab.directory / "clone"), status=1)
    assert "promise static programs" in result.stdout + result.stderr
