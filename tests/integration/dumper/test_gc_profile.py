"""--gc-profile, against gc.callbacks and against cycles that were planted."""

import collections
import fcntl
import json
import signal

import pytest

from harness.target import wait_until
from harness.watching import Watching, given_the_budget, need_watchpoints, profile_step

COLUMNS = ["gc_epoch", "time", "generation", "duration", "collected", "type", "num_freed"]
RECORDER = """
    import gc, threading, time
    SEEN = []

    def note(phase, info):
        if phase == "start":
            SEEN.append({"start": time.time()})
        else:
            epoch = sum(stats["collections"] for stats in gc.get_stats())
            SEEN[-1].update(info, stop=time.time(), epoch=epoch)

    class Node:
        __slots__ = ("link",)

    class Outer:
        class Inner(list):
            __slots__ = ()

    def plant(count):
        for _ in range(count):
            node = Node()
            node.link = Outer.Inner([[node], [node]])

    def run(work):
        gc.collect()
        gc.disable()
        report()
        gc.callbacks.append(note)
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        gc.disable()
        report(seen=SEEN)
"""


def start(lab, python, work):
    return lab.start_source(python, RECORDER + work + "\n    run(work)")


def by_collection(rows):
    found = collections.defaultdict(list)
    for row in rows:
        found[int(row["gc_epoch"]), row["time"]].append(row)
    return found


def types_of(rows):
    return {row["type"]: int(row["num_freed"]) for row in rows if row["type"]}


def planted(count):
    return {"__main__.Node": count, "__main__.Outer.Inner": count, "list": 2 * count}


@given_the_budget
def test_it_equals_the_callbacks(lab, every_python):
    work = """
    def work():
        plant(1)
        gc.collect()
        time.sleep(0.2)  # from here on a breakpoint counts, which costs less
        gc.enable()
        for round in range(12):
            plant(400)
            time.sleep(0.01)
            if round % 4 == 0:
                gc.collect(round // 4)
    """
    target = start(lab, every_python, work)
    rows, messages, _ = profile_step(lab, target)
    assert list(rows[0]) == COLUMNS
    found = by_collection(rows)
    assert [epoch for epoch, _ in found] == [seen["epoch"] for seen in target.facts["seen"]]
    for seen, own in zip(target.facts["seen"], found.values()):
        row = own[0]
        assert int(row["generation"]) == seen["generation"]
        assert int(row["collected"]) == seen["collected"]
        start_time, duration = float(row["time"]), float(row["duration"])
        assert start_time == pytest.approx(seen["start"], abs=2)
        assert seen["stop"] - seen["start"] - 1e-4 <= duration < seen["stop"] - seen["start"] + 2
        if every_python.free_threaded:
            assert (row["type"], row["num_freed"]) == ("", "" if seen["collected"] else "0")
        else:
            assert sum(types_of(own).values()) == seen["collected"]
    assert ("free-threaded" in messages) == every_python.free_threaded


@given_the_budget
def test_planted_cycles_are_counted_by_type(lab, minor_python):
    work = """
    def work():
        for count in (50, 0, 7, 200):
            plant(count)
            gc.collect()
    """
    rows, messages, summary = profile_step(lab, start(lab, minor_python, work))
    counts = [types_of(each) for each in by_collection(rows).values()]
    assert counts == [planted(50), {}, planted(7), planted(200)]
    assert "note" not in messages
    lines = summary.splitlines()
    assert lines[0].startswith("4 collections in ")
    assert lines[0].endswith("freed 1,028 objects.")
    assert lines[1].startswith("The longest took ")
    assert lines[4].split() == ["514", "list"]


def test_a_long_walk_is_cut_and_says_so(lab, python):
    work = """
    def work():
        plant(10_000)
        gc.collect()
    """
    rows, messages, _ = profile_step(lab, start(lab, python, work))
    counts = types_of(rows)
    assert counts.pop("<not counted>") == sum(counts.values()) == 20_000
    assert "cut short in 1 collection" in messages


@given_the_budget
def test_a_class_that_goes_with_its_instances_is_named_and_stays_text(lab, python):
    work = """
    def work():
        for _ in range(3):
            thing = type("=1+1,\\x1b[2J", (), {"__slots__": ["me"], "__module__": ""})()
            thing.me = thing
        del thing
        gc.collect()
    """
    rows, _, summary = profile_step(lab, start(lab, python, work))
    assert types_of(rows)["'=1+1,\\x1b[2J"] == 3
    assert "\x1b" not in summary


def test_above_its_budget_it_samples_and_says_so(lab, python):
    work = """
    def work():
        gc.callbacks.clear()
        for _ in range(300_000):
            plant(1)
            gc.collect(0)
    """
    rows, messages, _ = profile_step(lab, start(lab, python, work), over_budget=True)
    assert 0 < len(by_collection(rows)) < 300_000
    assert {row["collected"] for row in rows} == {"4"}
    assert all(types_of(each) in ({}, planted(1)) for each in by_collection(rows).values())
    assert "collections were sampled" in messages


def test_rows_come_as_it_runs_and_the_process_may_end(lab, python):
    target = start(lab, python, "\n    def work(): plant(5); gc.collect()")
    watching = Watching(lab, target.pid, "--gc-profile", "gc.csv", "--json")
    target.step()
    wait_until(lambda: "list,10" in (lab.directory / "gc.csv").read_text(), "the rows are there")
    target.process.send_signal(signal.SIGKILL)
    summary = json.loads(watching.finish(ending=None))
    assert (summary["collections"], summary["collected"]) == (1, 20)
    assert summary["types"][0] == {"type": "list", "num_freed": 10}
    assert f"process {target.pid}" in watching.messages.splitlines()[1]


def test_standard_output_has_only_the_rows(lab, python):
    need_watchpoints()
    target = lab.start(python, "planted.py")
    result = lab.pyheapdump("-p", target.pid, "--gc-profile", "-", "--for", "100MS")
    assert result.stdout == ",".join(COLUMNS) + "\n"
    assert "0 collections" in result.stderr


def test_a_reader_that_stalls_does_not_keep_it_from_ending(lab, python):
    work = """
    def work():
        for _ in range(1500):
            plant(1)
            gc.collect(0)
            time.sleep(0.001)
    """
    target = start(lab, python, work)
    watching = Watching(lab, target.pid, "--gc-profile", "/dev/stdout")
    fcntl.fcntl(watching.process.stdout, fcntl.F_SETPIPE_SZ, 4096)
    target.step()
    assert watching.finish(status=1).endswith("\n")
    assert "cannot write the profile" in watching.messages
