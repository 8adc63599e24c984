"""For each program of targets/leaks, the right answer is the first finding of suspects and diff."""

import re
import shlex
from dataclasses import dataclass

import pytest

from harness.matrix import TARGETS

REQUESTS = 200


def line_of(program, text):
    """The place, as findings give it, of the first line that has this text."""
    lines = (TARGETS / "leaks" / f"{program}.py").read_text().splitlines()
    return f"{program}.py:{next(i for i, line in enumerate(lines, 1) if text in line)}"


@dataclass
class Answer:
    holder: str  # this and `bytes_at` are regular expressions
    bytes_at: str
    words: tuple = ()  # in the text of the finding


STANDARD = {
    "cached_method": Answer(
        r"app\.Scorer\.score",
        r".*<key>\[0\]\.weights",
        ("400 entries", line_of("cached_method", "@functools")),
    ),
    "exceptions": Answer(
        r"app\.ERRORS",
        r".*\[\*\]\.__traceback__.*<parse>\.payload",
        ("400 entries", line_of("exceptions", "raise")),
    ),
    "loggers": Answer(r"logging\.Logger\.manager\.loggerDict", r".*loggerDict\[\*\].*"),
    "executor": Answer(r"app\.POOL\._work_queue", r".*\.(args|task).*\[[0*]\]"),
    "closures": Answer(
        r"app\.LISTENERS", r".*\[\*\].*document.*", (line_of("closures", "def on_change"),)
    ),
    "bound_methods": Answer(r"app\.BUS\.listeners", r".*\[\*\]\.__self__\.pixels"),
    "two_indexes": Answer(
        r"app\.BY_(ID|NAME)\[\*\]", r".*\.body", ("jointly", "app.BY_ID", "app.BY_NAME")
    ),
    "thread_local": Answer(
        r"<thread consumer>\.<consume>\.seen",
        r".*seen\[\*\]",
        ("400 entries", line_of("thread_local", "seen.append")),
    ),
    "missing_decref": Answer(r"<C code>", r"<C code>", (" str",)),
    "disabled_gc": Answer(r"<garbage>", r".*\.text", ("collector is OFF", " app.Node")),
    "linked_list": Answer(
        r"app\.CURRENT", r".*\.text", ("app.State", ".previous repeats: 3,999 links")
    ),
    "stuck_threads": Answer(r"<thread \*>\.<wait_for_upstream>\.request_body", r".*request_body"),
    "plugins": Answer(r"plugin_\*\.TABLE", r".*TABLE"),
    "default_argument": Answer(
        r"app\.remember\.__defaults__\[0\]",
        r".*\[0\]\[\*\]",
        ("400 entries", line_of("default_argument", "def remember")),
    ),
    "pending_tasks": Answer(r"app\.REPLIES", r".*<call>\.message", ("400 entries",)),
}

WITH_NUMPY = {
    "cached_views": Answer(r"app\.Scorer\.score", r".*", ("400 entries", ".weights", ".base")),
    "object_array": Answer(r"<garbage>", r".*\.vertices"),
}

IN_LIBRARIES = {
    "django_signals": Answer(r"app\.SAVED\.receivers", r".*upload.*", ("400 entries",)),
    "django_queries": Answer(r"django\.db\.connections.*\.queries_log", r".*\['sql'\]"),
    "sqlalchemy_session": Answer(r"app\.SESSION\._new.*", r".*content.*"),
    "pandas_slices": Answer(r"app\.PREVIEWS", r".*\.base", ("400 entries",)),
    "flask_teardown": Answer(r"weakref\.finalize\._registry", r".*\.args\[0\]"),
    "pydantic_classes": Answer(r"app\.MODELS", r"app\.MODELS\[\*\].*", ("400 entries",)),
    "jinja_templates": Answer(r"app\.ENVIRONMENT\.cache", r".*cache\[\*\].*", ("400 entries",)),
}


def two_snapshots(lab, python, program):
    target = lab.start(python, "leak.py", program, REQUESTS)
    before = lab.dump(target)
    target.step()
    return before, lab.dump(target)


def check_leak(lab, python, program, answer):
    before, after = two_snapshots(lab, python, program)
    for command in (("suspects", after), ("diff", before, after, "--by", "holder")):
        text = lab.pyheapq(*command, "-n", 1).stdout
        first = lab.rows(*command)[0]
        assert re.fullmatch(answer.holder, first["holder"]), text
        assert re.fullmatch(answer.bytes_at, first["chain"][-1]["path"]), text
        assert [word for word in answer.words if word not in text] == [], text
    lab.pyheapq(*shlex.split(text.rpartition("Next: pyheapq")[2]))
    assert first["size_delta"] > 0.75 * (after.meta["size"] - before.meta["size"]), text


@pytest.mark.parametrize("program", STANDARD)
def test_leak(lab, old_new_python, program):
    check_leak(lab, old_new_python, program, STANDARD[program])


@pytest.mark.parametrize("program", WITH_NUMPY)
def test_leak_with_numpy(lab, numpy_python, program):
    check_leak(lab, numpy_python, program, WITH_NUMPY[program])


@pytest.mark.parametrize("program", IN_LIBRARIES)
def test_leak_in_a_library(lab, libraries_python, program):
    check_leak(lab, libraries_python, program, IN_LIBRARIES[program])


def test_arrays_count_once_each_through_their_views(lab, numpy_python):
    snapshot = lab.dump(lab.start(numpy_python, "leak.py", "cached_views", REQUESTS))
    first = lab.rows("suspects", snapshot)[0]
    arrays = REQUESTS * 8192 * 8
    assert first["retained"] == pytest.approx(2 * arrays, rel=0.02)
    assert [part["size"] for part in first["parts"]] == pytest.approx([arrays, arrays], rel=0.01)


def test_a_healthy_service_has_no_leak(lab, old_new_python):
    target = lab.start(old_new_python, "leak.py", "healthy", 1000)
    series = []
    for _ in range(4):
        target.step()
        series.append(lab.dump(target))
    assert lab.rows("diff", series[0], series[-1], "--fail-over", "64K") == []
    assert "No holder grew" in lab.pyheapq("diff", series[0], series[-1]).stdout
    assert "steady growth" not in lab.pyheapq("trend", *series).stdout


def test_a_program_that_only_imports_has_no_suspect(lab, old_new_python):
    target = lab.start_source(old_new_python, "import asyncio, decimal, http.server; report()")
    answer = lab.query("suspects", lab.dump(target))
    assert answer["rows"] == []
    assert answer["overhead"] > answer["size"] / 2


def test_no_byte_is_reported_twice(lab, libraries_python):
    before, after = two_snapshots(lab, libraries_python, "sqlalchemy_session")
    everything = ("--min-size", 0, "-n", 0)
    answer = lab.query("suspects", after, *everything)
    assert sum(row["retained"] for row in answer["rows"]) + answer["overhead"] == after.meta["size"]
    for row in answer["rows"]:
        assert sum(part["bytes"] for part in row["parts"]) <= row["retained"] + row["native"]
    answer = lab.query("diff", before, after, *everything)
    growth = sum(row["size_delta"] for row in answer["rows"]) + answer["overhead_delta"]
    assert growth == after.meta["size"] - before.meta["size"]
