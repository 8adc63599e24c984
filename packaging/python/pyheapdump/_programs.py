"""Finding and running the two programs."""

from __future__ import annotations

import functools
import os
import shutil
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen  # by name, as a test may mock the module's
from typing import NamedTuple

_OVER_LIMIT = 3  # the exit status of a whole answer that passed a --fail-over limit


class Error(Exception):
    """A program failed. The message is its own: the cause, and the remedy."""


class SnapshotWarning(UserWarning):
    """A snapshot or an answer is partial, or otherwise in doubt."""


class Output(NamedTuple):
    answer: str
    messages: str


@functools.lru_cache(maxsize=None)
def find(program: str) -> str:
    """The one that was installed with this module, whether or not its directory is on PATH."""
    from importlib import metadata  # slow to import

    files = [
        file for found in metadata.distributions(name="pyheapdump") for file in found.files or []
    ]
    directories = [
        Path(__file__).parent.parent / "bin",  # pip's --target, whose record of files is wrong
        *(Path(file.locate()).parent for file in files if file.name == program),
        *os.get_exec_path(),
    ]
    path = shutil.which(program, path=os.pathsep.join(map(str, directories)))
    if path is None:
        raise Error(f"{program} is neither installed with this module nor on PATH")
    return os.path.abspath(path)


def run(program: str, *arguments: str | os.PathLike[str]) -> Output:
    """Returns only if the program gave its answer."""
    with Popen(
        [find(program), *arguments],
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=PIPE,
        encoding="utf-8",
        errors="backslashreplace",
    ) as process:
        output = Output(*process.communicate())
    # Where SIGCHLD is ignored, every status reads as 0.
    if process.returncode not in (0, _OVER_LIMIT) or not output.answer:
        raise Error(output.messages.strip() or f"{program} ended with status {process.returncode}")
    return output
