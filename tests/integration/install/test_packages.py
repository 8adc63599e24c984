"""The programs away from the build: alone in an empty root, from the packages, and from a clone."""

import re
import shutil

import pytest

from harness.installs import LEAKING, assert_finds_the_leak, assert_static, build, clone
from harness.matrix import SANITIZED, lacking
from harness.readers import output_of
from harness.snapshot import Snapshot
from harness.system import need_namespaces, need_root

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized build is not for installing")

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
    directory = module_lab.programs.parent
    if not (directory / "CPackConfig.cmake").exists():
        lacking("a build directory around the programs")
    output_of("cpack", "-B", module_lab.directory, cwd=directory)
    return module_lab.directory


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
    assert_static(prefix / "bin")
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
    source, prefix = clone(lab.directory / "a clone"), lab.directory / "installed"
    demo = build(source / "scripts/demo")
    assert re.search(r"^ *1\. +\+.* __main__\.SESSIONS ", demo, re.MULTILINE), demo
    output_of("cmake", "--install", source / "build", "--prefix", prefix)
    shutil.rmtree(source)
    assert_has_its_files(prefix, "site-functions")
    assert_finds_the_leak(lab, python, prefix / "bin")
