"""Findings point to the code. The comments in targets/mentions have the right answers."""

import collections
import re
import shutil
import sqlite3

import pytest

from harness import matrix, promises

PROGRAM = matrix.TARGETS / "mentions"
EVERYTHING = ("-n", 0, "--min-size", "100K")


def read_marks():
    """By holder, the first place and the later ones; and the places that no finding may have."""
    first, later, unrelated = {}, collections.defaultdict(set), set()
    for path in PROGRAM.rglob("*.py"):
        for line, text in enumerate(path.read_text().splitlines(), 1):
            mark = re.search(r"  # (?!noqa)(.*): (also )?(\w+)(, guessed)?$", text)
            if text.endswith("# unrelated"):
                unrelated.add((str(path), line))
            elif mark and mark[2]:
                later[mark[1]].add((str(path), line, mark[3], bool(mark[4])))
            elif mark:
                first[mark[1]] = (str(path), line, mark[3], bool(mark[4]))
    return first, later, unrelated


def check(rows):
    first, later, unrelated = read_marks()
    keys = ("file", "line", "use", "guessed")
    found = {}
    for row in rows:
        holder = row["holder"].replace(".<frame>", "")  # a generator's, before 3.11
        found[holder] = [tuple(place[key] for key in keys) for place in row["mentioned_at"]]
    assert len(first) > 20
    assert {holder: found.get(holder, ["no finding"])[:1] for holder in first} == {
        holder: [place] for holder, place in first.items()
    }
    assert {holder: places - set(found[holder]) for holder, places in later.items()} == {
        holder: set() for holder in later
    }
    assert {place[:2] for places in found.values() for place in places} & unrelated == set()


def start(lab, python, mode="plain", **options):
    return lab.start(python, PROGRAM / "main.py", mode, **options)


@pytest.fixture(scope="module")
def series(module_lab, python):
    target = start(module_lab, python)
    snapshots = []
    for _ in range(4):
        snapshots.append(module_lab.dump(target))
        target.step()
    return snapshots


def test_each_kind_of_variable_has_its_writer_first(lab, every_python):
    target = start(lab, every_python)
    if every_python.version >= (3, 11) and not every_python.free_threaded:
        assert "LOAD_GLOBAL_MODULE" in target.facts["opcodes"]
    check(lab.rows("suspects", lab.dump(target), *EVERYTHING))


@pytest.mark.parametrize(
    ("mode", "opcode"), [("lines", "INSTRUMENTED_LINE"), ("opcodes", "INSTRUMENTED_INSTRUCTION")]
)
def test_a_tracer_changes_nothing(lab, every_python, mode, opcode):
    target = start(lab, every_python, mode)
    if every_python.version >= (3, 12):
        assert opcode in target.facts["opcodes"]
    check(lab.rows("suspects", lab.dump(target), *EVERYTHING))


def test_nor_does_the_jit(lab, minor_python):
    target = start(lab, minor_python, env={"PYTHON_JIT": "1"})
    if minor_python.version >= (3, 14):
        assert "ENTER_EXECUTOR" in target.facts["opcodes"]
    check(lab.rows("suspects", lab.dump(target), *EVERYTHING))


def test_diff_and_trend_have_the_same_lines(lab, series):
    check(lab.rows("diff", series[0], series[1], *EVERYTHING))
    check(lab.rows("trend", *series, *EVERYTHING))


def test_a_core_needs_no_source(lab, old_new_python):
    copy = shutil.copytree(PROGRAM, lab.directory / "copy")
    target = lab.start(old_new_python, copy / "main.py", "plain")
    lab.pyheapdump("-p", target.pid, "--capture-only", "core")
    shutil.rmtree(copy)
    rows = lab.rows("suspects", lab.snapshot("--core", "core"), *EVERYTHING)
    for place in (place for row in rows for place in row["mentioned_at"]):
        place["file"] = place["file"].replace(str(copy), str(PROGRAM))
    check(rows)


def test_the_text_has_the_best_one_or_two(lab, series):
    first, _, _ = read_marks()
    plain, queue = first["shop.app.PLAIN"][1], first["shop.app.SERVICE._pool.queue"][1]
    for command in (("suspects", series[0]), ("diff", *series[:2]), ("trend", *series)):
        text = lab.pyheapq(*command, *EVERYTHING).stdout
        assert f"code to look at: app.py:{plain} in use_globals (adds)\n" in text
        assert re.search(
            rf"app.py:{queue} in enqueue \(adds\), app.py:\d+ in submit \(calls enqueue\)\n", text
        )
        assert "in bill (adds, guessed)" in text


def test_a_call_into_a_library_is_named_beside_the_librarys_writer(lab, old_new_python):
    snapshot = lab.dump(lab.start(old_new_python, "leak.py", "executor", 200))
    text = lab.pyheapq("suspects", snapshot, "-n", 1).stdout
    assert re.search(r"thread.py:\d+ in submit \(adds.*, executor.py:15 in serve", text), text


def test_what_no_code_names_has_no_line(lab, python):
    snapshot = lab.dump(lab.start(python, "leak.py", "missing_decref", 200))
    assert lab.rows("suspects", snapshot)[0]["mentioned_at"] == []
    assert "code to look at" not in lab.pyheapq("suspects", snapshot, "-n", 1).stdout


def test_format_1_has_none(lab):
    rows = lab.rows("suspects", promises.FIXTURES / "format1.db.zst")
    assert rows
    assert [row["mentioned_at"] for row in rows] == [[]] * len(rows)


def test_an_unknown_use_is_damage(lab, series):
    path = shutil.copy(series[0], lab.directory / "damaged.db")
    with sqlite3.connect(path) as db:
        db.execute("UPDATE mention SET use = 99")
    result = lab.pyheapq("suspects", path, *EVERYTHING, status=1)
    assert "a mention's use is unknown" in result.stderr


def test_code_that_was_not_read_is_told(lab, python):
    source = """
        def work():
            pass

        long = work.__code__.replace(co_code=work.__code__.co_code * 400_000)
        report()
        copies = 130 * 2**20 // len(long.co_code) + 2
        FUNCTIONS = [type(work)(long.replace(co_firstlineno=n + 1), {}) for n in range(copies)]
        report()
    """
    target = lab.start_source(python, source)
    assert lab.dump(target).meta["unread_codes"] == 0
    target.step()
    assert "too much bytecode" in lab.query("suspects", lab.dump(target))["warnings"][0]
