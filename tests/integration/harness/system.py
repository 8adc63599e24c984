"""What tests need of the system: another user, namespaces, and kernels that lack something."""

import contextlib
import functools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.lab import Lab
from harness.matrix import TARGETS, compile_c, lacking

MALLOCS = {
    "jemalloc": "libjemalloc.so.2",
    "mimalloc": "libmimalloc.so.2",
    "tcmalloc": "libtcmalloc_minimal.so.4",
}
SIMPLEST_TARGETS = ["probe.py", "planted.py", "ramp.py"]
NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def need_root():
    if os.geteuid() != 0:
        lacking("root's rights")


def need_program(name):
    if shutil.which(name) is None:
        lacking(name)


def preloading(malloc):
    """The environment in which Debian's build of one of MALLOCS replaces the C library's."""
    path = Path("/usr/lib") / f"{os.uname().machine}-linux-gnu" / MALLOCS[malloc]
    if not path.exists():
        lacking(malloc)
    return {"LD_PRELOAD": str(path)}


@functools.cache
def can_unshare():
    return (
        subprocess.run(["unshare", "-Urmpf", "--mount-proc", "true"], check=False).returncode == 0
    )


def need_namespaces():
    if not can_unshare():
        lacking("the right to make namespaces")


@contextlib.contextmanager
def public_lab(programs):
    """A lab that any user can enter, with its own copies of pyheapdump and the simplest targets."""
    directory = Path(tempfile.mkdtemp(prefix="pyheap-"))
    for source in (programs / "pyheapdump", *map(TARGETS.joinpath, SIMPLEST_TARGETS)):
        shutil.copy(source, directory)
    os.chown(directory, NOBODY, NOBODY)
    directory.chmod(0o755)
    lab = Lab(directory, directory)
    try:
        yield lab
    finally:
        lab.close(keep_files=False)


def has_scan():
    """Whether the kernel has PAGEMAP_SCAN."""
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (6, 7)


def without(feature, lab):
    """Put before a command, to run it as on a kernel that lacks "seccomp" or "pagemap_scan"."""
    return [compile_c(lab.directory / "without", "without.c"), feature]


def with_mounts(script):
    """Put before a command, to run it where this shell script has changed the mounts."""
    need_root()
    return ["unshare", "--mount", "sh", "-ec", script + '\nexec "$@"', "sh"]


def without_pagemap(pid):
    return with_mounts(f"mount --bind /dev/null /proc/{pid}/pagemap")
