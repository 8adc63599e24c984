"""The .deb, the tarball and the wheel for aarch64."""

import os
import re

import pytest

from harness.installs import build
from harness.matrix import REPOSITORY
from harness.readers import output_of


@pytest.fixture(scope="module")
def packages(module_lab, cross_build):
    output_of("cpack", "-B", module_lab.directory, cwd=cross_build)
    return module_lab.directory


def assert_runs(lab, programs):
    for name in ("pyheapdump", "pyheapq"):
        program = programs / name
        headers = output_of("readelf", "--file-header", "--program-headers", "--dynamic", program)
        assert re.search("Machine: +AArch64", headers)
        assert not re.search("INTERP|NEEDED", headers)
        # It starts under a kernel with any size of page.
        assert set(re.findall(r"LOAD .*\n.* (0x\w+)\n", headers)) == {"0x10000"}
        assert output_of("qemu-aarch64", program, "--version") == lab.run(name, "--version").stdout


def assert_works(lab, prefix):
    assert_runs(lab, prefix / "bin")
    for name in ("pyheapdump", "pyheapq"):
        assert "--version" in output_of("zcat", prefix / f"share/man/man1/{name}.1.gz").replace(
            "\\", ""
        )


def test_the_deb(lab, packages):
    (deb,) = packages.glob("pyheapdump_*_arm64.deb")
    assert output_of("dpkg-deb", "--field", deb, "Architecture") == "arm64\n"
    assert output_of("dpkg-deb", "--field", deb, "Depends").strip() == ""
    output_of("dpkg-deb", "--extract", deb, lab.directory)
    assert_works(lab, lab.directory / "usr")


def test_the_tarball(lab, packages):
    (tarball,) = packages.glob("pyheapdump-*-linux-aarch64.tar.gz")
    output_of("tar", "-xf", tarball, "--strip-components=1", "-C", lab.directory)
    assert_works(lab, lab.directory)


def test_the_wheel(lab, find_python):
    pip = find_python("pip-new").path.with_name("pip")
    (lab.directory / "pip").symlink_to(pip)
    env = {**os.environ, "PATH": f"{lab.directory}:{os.environ['PATH']}"}
    options = ["--no-build-isolation", "--no-index", "--wheel-dir", lab.directory]
    build(REPOSITORY / "scripts/cross", "aarch64", "--wheel", *options, env=env)
    (wheel,) = lab.directory.glob("*.whl")
    assert "x86_64" not in wheel.name
    for platform in ("manylinux2014_aarch64", "musllinux_1_1_aarch64"):
        target = lab.directory / platform
        output_of(pip, "install", "--no-deps", "--platform", platform, "--target", target, wheel)
        assert_runs(lab, target / "bin")
