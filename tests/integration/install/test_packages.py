"""The programs away from the build: alone in an empty root, from the packages, and from a clone."""

import re
import shutil
import subprocess

import pytest

from harness.lab import Lab
from harness.matrix import REPOSITORY, SANITIZED, lacking
from harness.readers import output_of
from harness.snapshot import Snapshot
from harness.system import need_namespaces, need_program, need_root

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized build is not for installing")

# Only replay can follow a deque.
LEAKING = """
    import collections
    QUEUE = collections.deque()
    while True:
        QUEUE.extend(bytearray(10_000) for _ in range(200))
        report()
"""
# Runs a command with nothing but a directory's own files and /proc.
IN_ROOT = [
    "unshare",
    "--mount",
    "sh",
    "-c",
    'mount --rbind /proc "$0/proc" && exec chroot "$0" "$@"',
]


@pytest.fixture(scope="module")
def packages(module_lab):
    build = module_lab.programs.parent
    if not (build / "CPackConfig.cmake").exists():
        lacking("a build directory around the programs")
    output_of("cpack", "-B", module_lab.directory, cwd=build)
    return module_lab.directory


def assert_finds_the_leak(lab, python, programs):
    installed = Lab(programs, lab.directory)
    target = lab.start_source(python, LEAKING)
    before = installed.dump(target)
    target.step()
    after = installed.dump(target)
    assert after.meta["replay"] == "on"
    first = installed.rows("diff", before, after)[0]
    assert (first["holder"], first["count_delta"]) == ("__main__.QUEUE", 200)
    assert "<!DOCTYPE html>" in installed.pyheapq("report", after).stdout


def assert_has_its_files(prefix, zsh_directory):
    for name in ("pyheapdump", "pyheapq"):
        assert (prefix / f"share/man/man1/{name}.1.gz").is_file()
        assert (prefix / f"share/bash-completion/completions/{name}").is_file()
    assert (prefix / f"share/zsh/{zsh_directory}/_pyheapdump").is_file()
    assert (prefix / "share/doc/pyheapdump/docs/commands.md").is_file()


def test_pyheapdump_works_alone_in_an_empty_root(lab, python):
    need_root()
    need_namespaces()
    root = lab.directory / "root"
    (root / "proc").mkdir(parents=True)
    shutil.copy(lab.programs / "pyheapdump", root)
    target = lab.start_source(python, LEAKING)
    output_of(*IN_ROOT, root, "/pyheapdump", "-p", str(target.pid), "/heap.db")
    target.assert_running()
    assert sorted(path.name for path in root.iterdir()) == ["heap.db", "proc", "pyheapdump"]
    snapshot = Snapshot(root / "heap.db")
    assert (snapshot.meta["replay"], snapshot.meta["replay_failures"]) == ("on", 0)
    held = """
        SELECT count(*) FROM objects AS queue JOIN refs ON src = queue.id JOIN objects AS item
        ON item.id = dst WHERE queue.type = 'collections.deque' AND item.type = 'bytearray'
        AND kind = 'strong'
    """
    assert snapshot.value(held) == 200


def test_the_deb_does_the_job_and_depends_on_nothing(lab, python, packages):
    (deb,) = packages.glob("pyheapdump_*.deb")
    fields = dict(re.findall(r"^(\w+): (.*)", output_of("dpkg-deb", "--field", deb), re.MULTILINE))
    assert lab.pyheapq("--version").stdout.split()[1] == fields["Version"]
    assert "Depends" not in fields
    output_of("dpkg-deb", "--extract", deb, lab.directory / "root")
    prefix = lab.directory / "root/usr"
    for name in ("pyheapdump", "pyheapq"):
        headers = output_of("readelf", "--program-headers", "--dynamic", prefix / "bin" / name)
        assert not re.search("INTERP|NEEDED", headers)
    assert_has_its_files(prefix, "vendor-completions")
    assert_finds_the_leak(lab, python, prefix / "bin")


def test_the_tarball_does_the_job_wherever_it_is_unpacked(lab, python, packages):
    (tarball,) = packages.glob("pyheapdump-*.tar.gz")
    prefix = lab.directory / "any place"
    prefix.mkdir()
    output_of("tar", "-xf", tarball, "--strip-components=1", "-C", prefix)
    assert_has_its_files(prefix, "site-functions")
    assert_finds_the_leak(lab, python, prefix / "bin")


def test_a_clone_runs_the_demo_and_installs(lab, python):
    need_program("git")
    if not (REPOSITORY / ".git").exists():
        lacking("a git repository to clone")
    clone, prefix = lab.directory / "a clone", lab.directory / "installed"
    output_of("git", "clone", "--quiet", "--depth=1", REPOSITORY.as_uri(), clone)
    # It builds everything, so it has no time limit but ctest's.
    demo = subprocess.run([clone / "scripts/demo"], capture_output=True, text=True, check=False)
    assert demo.returncode == 0, demo.stderr
    assert re.search(r"^ *1\. +\+.* __main__\.SESSIONS ", demo.stdout, re.MULTILINE), demo.stdout
    output_of("cmake", "--install", clone / "build", "--prefix", prefix)
    shutil.rmtree(clone)
    assert_has_its_files(prefix, "site-functions")
    assert_finds_the_leak(lab, python, prefix / "bin")
