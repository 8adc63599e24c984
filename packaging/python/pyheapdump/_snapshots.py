"""Taking a snapshot, of this process or of another."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import tempfile
import threading
import warnings
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyheapdump._programs import SnapshotWarning, run

if TYPE_CHECKING:
    from collections.abc import Iterator

_PR_SET_PTRACER = 0x59616D61
# A process can have only one tracer at a time. A forked child has a key, and so a lock, of its own.
_locks: dict[int, threading.Lock] = {}


class Snapshot:
    """A snapshot's file. It is a path to `diff`, `query` and `sqlite3.connect`."""

    def __init__(self, path: Path, result: dict[str, Any]) -> None:
        self.path = path
        self.pid: int = result["pid"]
        self.objects: int = result["objects"]
        self.size: int = result["size"]
        self.pause_seconds: float = result["pause_seconds"]
        self.partial: str | None = result["partial"]
        self._remove: weakref.finalize[..., Snapshot] | None = None

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<Snapshot of {self.pid}: {self.objects:,} objects in {self.path}>"

    def __enter__(self) -> Snapshot:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Removes the file if it is a temporary one, as dropping this object also does."""
        if self._remove:
            self._remove()


def snapshot(
    pid: int | None = None,
    *,
    path: str | os.PathLike[str] | None = None,
    brief: bool = False,
    values: bool = False,
) -> Snapshot:
    """Dumps a process, by default this one, to a new file at `path` or else to a temporary one.

    `brief` and `values` are pyheapdump's options of those names.
    """
    options = ["--brief"] * brief + ["--values"] * values
    if path is not None:
        return _dump(pid, Path(path).absolute(), options)
    directory = Path(tempfile.mkdtemp(prefix="pyheapdump-"))
    try:
        taken = _dump(pid, directory / "heap.db", options)
    except BaseException:
        _remove(directory, os.getpid())
        raise
    taken._remove = weakref.finalize(taken, _remove, directory, os.getpid())
    return taken


def _remove(directory: Path, owner: int) -> None:
    """A forked child's exit leaves its parent's files alone."""
    if os.getpid() == owner:
        shutil.rmtree(directory, ignore_errors=True)


def _dump(pid: int | None, path: Path, options: list[str]) -> Snapshot:
    pid = os.getpid() if pid is None else pid
    with _admitting_children() if pid == os.getpid() else contextlib.nullcontext():
        result = run("pyheapdump", f"--pid={pid}", "--json", *options, path)
    if result.messages:
        warnings.warn(result.messages.strip(), SnapshotWarning, stacklevel=3)
    return Snapshot(path, json.loads(result.answer))


@contextlib.contextmanager
def _admitting_children() -> Iterator[None]:
    """Under Yama only an ancestor may trace a process, or a descendant of the one that it names.

    So it names itself. Without Yama the call fails, and is not needed.
    """
    import ctypes  # slow to import

    def name_tracer(pid: int) -> None:
        ctypes.pythonapi.prctl(_PR_SET_PTRACER, *map(ctypes.c_ulong, (pid, 0, 0, 0)))

    with _locks.setdefault(os.getpid(), threading.Lock()):
        name_tracer(os.getpid())
        try:
            yield
        finally:
            name_tracer(0)
