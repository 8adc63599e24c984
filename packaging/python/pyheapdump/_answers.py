"""pyheapq's answers, as objects."""

from __future__ import annotations

import json
import os
import warnings
from dataclasses import dataclass, field
from typing import Any

from pyheapdump._programs import SnapshotWarning, run


@dataclass(frozen=True)
class Finding:
    """A holder that grew or shrank. Sizes are bytes, and `data` has all keys of its row."""

    holder: str
    type: str | None
    size_delta: int
    native_delta: int
    count_delta: int
    data: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Diff:
    """The growth of the Python objects and of all memory in use, and its findings, largest first.

    `data` is the whole answer of `pyheapq diff`.
    """

    size_delta: int
    count_delta: int
    used_delta: int | None
    findings: list[Finding]
    data: dict[str, Any] = field(repr=False)


def query(command: str, *arguments: str | os.PathLike[str]) -> dict[str, Any]:
    """The JSON object that `pyheapq COMMAND ARGUMENT...` answers with."""
    return _ask(command, *arguments)


def diff(a: str | os.PathLike[str], b: str | os.PathLike[str]) -> Diff:
    """What grew from snapshot `a` to snapshot `b`."""
    data = _ask("diff", "--limit=0", os.path.abspath(a), os.path.abspath(b))
    findings = [
        Finding(
            row["holder"],
            row["type"],
            row["size_delta"],
            row["native_delta"],
            row["count_delta"],
            row,
        )
        for row in data["rows"]
    ]
    return Diff(data["size_delta"], data["count_delta"], data.get("used_delta"), findings, data)


def _ask(command: str, *arguments: str | os.PathLike[str]) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(run("pyheapq", command, "--json", *arguments).answer)
    for warning in answer["warnings"]:
        warnings.warn(warning, SnapshotWarning, stacklevel=3)
    return answer
