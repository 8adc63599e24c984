"""The interpreters under test. scripts/environments.txt lists those from conda-forge."""

import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
TARGETS = REPOSITORY / "tests" / "targets"
MODULE = REPOSITORY / "packaging" / "python"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pyheapdump"

SYSTEM = {"debian": Path("/usr/bin/python3"), "debug": Path("/usr/bin/python3-dbg")}
# In the machine of scripts/vm, which has only Debian's Python, and all else that its tests need.
IN_VM = "PYHEAP_VM=" in Path("/proc/cmdline").read_text()
REQUIRE_ALL = os.environ.get("PYHEAP_REQUIRE_ALL") == "1" or IN_VM
QUICK = os.environ.get("PYHEAP_QUICK") == "1"
# Names, with commas, that stand in for the whole matrix: how tests are run on another platform.
CHOSEN = os.environ.get("PYHEAP_PYTHONS", "debian" * (QUICK or IN_VM)).replace(",", " ").split()


def lacking(what):
    """Skips a test that this machine can't run, unless every test is required, as in CI."""
    if REQUIRE_ALL:
        pytest.fail(f"this machine lacks {what}", pytrace=False)
    pytest.skip(f"this machine lacks {what}")


def group(wanted):
    """The names of the interpreters in one group of the list."""
    lines = (REPOSITORY / "scripts" / "environments.txt").read_text().splitlines()
    rows = [line.split() for line in lines if line.startswith("pythons/")]
    return [Path(row[0]).name for row in rows if row[1] == wanted]


LATEST = group("latest")
FREE_THREADED = group("free-threaded")
OLD, NEW = LATEST[0], LATEST[-1]
SANITIZED = os.environ.get("PYHEAP_SANITIZED") == "1"
# The sanitizers are slow, and a patch release takes them down no path that its version doesn't.
PATCHES = [] if SANITIZED else group("patch")
# Debian's is stripped and not position-independent. conda-forge's are all linked statically, so
# "shared" is a launcher of our own that is linked to a libpython.
EVERY = CHOSEN or [*LATEST, *PATCHES, "debian", "debug", "shared", *FREE_THREADED]


def latest(minor):
    """The name of the newest patch release of a version such as "3.12"."""
    return next(name for name in LATEST if name.startswith(minor + "."))


@dataclass(frozen=True)
class Python:
    name: str
    path: Path

    @cache  # noqa: B019 (there are few interpreters, and they last as long as the run)
    def evaluate(self, expression):
        """What the interpreter prints for an expression over sys and sysconfig."""
        command = [self.path, "-c", f"import sys, sysconfig; print({expression})"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    @property
    def version(self):
        return tuple(map(int, self.evaluate("*sys.version_info[:3]").split()))

    @property
    def prefix(self):
        return Path(self.evaluate("sys.prefix"))

    @property
    def include(self):
        return Path(self.evaluate("sysconfig.get_paths()['include']"))

    @property
    def free_threaded(self):
        return self.evaluate("sysconfig.get_config_var('Py_GIL_DISABLED')") == "1"


def compile_c(output, source, *options):
    subprocess.run(["cc", "-O1", "-g", "-o", output, TARGETS / source, *options], check=True)
    return output


def build_launcher(base, output):
    """A program that runs Python from the shared libpython of `base`."""
    library = "python{}.{}".format(*base.version)
    lib = base.prefix / "lib"
    home = f'-DPYTHON_HOME="{base.prefix}"'
    links = [f"-L{lib}", f"-Wl,-rpath,{lib}", f"-l{library}"]
    return compile_c(output, "launcher.c", home, *links)


def path_of(name):
    return SYSTEM.get(name, CACHE / "pythons" / name / "bin" / "python")


def or_debian(*names):
    """These names; or Debian's, where none of them is installed and they are not required."""
    is_wanted = REQUIRE_ALL or any(path_of(name).exists() for name in names)
    return CHOSEN or (names if is_wanted else ["debian"])


def find(name, scratch):
    """The interpreter of that name. `scratch` is a directory for one that has to be built."""
    if QUICK and name != "debian":
        pytest.skip("the quick tests use only Debian's Python")
    if name == "shared":
        path = scratch / "service"
        if not path.exists():
            build_launcher(find(latest("3.10"), scratch), path)
        return Python(name, path)
    path = path_of(name)
    if not path.exists():
        lacking(f"Python {name} ({path}); scripts/test installs it")
    return Python(name, path)
