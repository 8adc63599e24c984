"""`@pytest.mark.heap_limit("2M")` fails a test that leaves more than that much memory behind.

pytest calls each plugin's `pytest_runtest_call` in turn until one raises, and its own runs the
test. So one hook comes before that, and one after a test that passed. A hook wrapper would not do:
old and new releases of pytest share no way for it to fail the test.
"""

from __future__ import annotations

import contextlib
import gc
import json
import logging
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pyheapdump._programs import Error, find, run
from pyheapdump._snapshots import snapshot

if TYPE_CHECKING:
    from collections.abc import Iterator

# By default `diff` lists no smaller change. A limit can be lower, and larger ones can cancel out.
_SMALLEST_LISTED = 64 << 10


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        'heap_limit(size): fail if the test leaves more than size, such as "2M", in memory',
    )
    guards: dict[pytest.Item, _Guard] = {}
    config.pluginmanager.register(_Before(guards), "pyheapdump-before")
    config.pluginmanager.register(_After(guards), "pyheapdump-after")


class _Before:
    def __init__(self, guards: dict[pytest.Item, _Guard]) -> None:
        self.guards = guards

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        marker = item.get_closest_marker("heap_limit")
        if marker:
            guard = self.guards[item] = _Guard(item, _limit_of(marker))
            item.addfinalizer(lambda: self.guards.pop(item).close())
            guard.dump(guard.before)


class _After:
    def __init__(self, guards: dict[pytest.Item, _Guard]) -> None:
        self.guards = guards

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        if item in self.guards:
            _forget_log_records(item)
            self.guards[item].judge()


class _Guard:
    """One test's two snapshots. If it is over its limit, they stay in pytest's temporary files."""

    def __init__(self, item: pytest.Item, limit: str) -> None:
        if not item.config.pluginmanager.has_plugin("tmpdir"):
            pytest.fail("heap_limit needs pytest's tmpdir plugin, which is off", pytrace=False)
        factory = item.config._tmp_path_factory  # type: ignore[attr-defined]
        self.directory = Path(factory.mktemp("heap"))
        self.before = self.directory / "before.db"
        self.after = self.directory / "after.db"
        self.limit = limit
        self.is_over = False

    @contextlib.contextmanager
    def failing_on_error(self) -> Iterator[None]:
        try:
            yield
        except Error as error:
            message = f"heap_limit({self.limit!r}) can't be checked: {error}"
            raise pytest.fail.Exception(message, pytrace=False) from None

    def dump(self, path: Path) -> None:
        with self.failing_on_error():
            find("pyheapdump")  # the first search leaves garbage, which would hide as much growth
            # A finalizer or a callback of the first collection can leave garbage for a second.
            gc.collect()
            gc.collect()
            snapshot(path=path)

    def diff(self, *options: str) -> str:
        with self.failing_on_error():
            return run(
                "pyheapq", "diff", self.before, self.after, "--by=holder", "-n5", *options
            ).answer

    def judge(self) -> None:
        self.dump(self.after)
        # The first counts an array whose pages are untouched, the second C memory with no holder.
        limits = [f"--fail-over={self.limit}", f"--fail-over-used={self.limit}"]
        verdict = json.loads(self.diff("--json", *limits))
        self.is_over = verdict["over_limit"]
        if self.is_over:
            listed = sum(row["size_delta"] + row["native_delta"] for row in verdict["rows"])
            finer = [] if listed >= _SMALLEST_LISTED else ["--min-size=2K"]
            lines = self.diff(*finer).splitlines()
            # The process will be gone before anyone can watch it.
            lines = [line for line in lines if " --watch " not in line]
            headline = f"the test left more than its heap_limit of {self.limit} behind"
            pytest.fail("\n".join([headline, "", *lines]), pytrace=False)

    def close(self) -> None:
        if not self.is_over:
            shutil.rmtree(self.directory)


def _limit_of(marker: pytest.Mark) -> str:
    given = [*marker.args, *marker.kwargs.values()]
    if len(given) != 1 or set(marker.kwargs) - {"size"}:
        pytest.fail('heap_limit takes one size, as in heap_limit("2M")', pytrace=False)
    return str(given[0])


def _forget_log_records(item: pytest.Item) -> None:
    """pytest keeps each record for `caplog`, with its arguments and all frames of its traceback."""
    if "caplog" not in getattr(item, "fixturenames", ()):
        for handler in logging.root.handlers:
            if type(handler).__name__ == "LogCaptureHandler":
                handler.records.clear()  # type: ignore[attr-defined]
