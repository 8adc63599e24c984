"""threads: stacks, locals, the GIL and asyncio's tasks."""

import re

import pytest

from harness.harm import wait_until_idle


def test_a_stack_is_as_python_sees_it(lab, old_new_python):
    source = """
        import sys, threading, time, traceback

        SHARED = [bytes(50_000)]

        def inner(items, shared):
            ready.set()
            time.sleep(3600)

        def outer():
            mine = [bytes(1_000_000)]
            inner(mine, SHARED)

        ready = threading.Event()
        worker = threading.Thread(target=outer, name="worker", daemon=True)
        worker.start()
        ready.wait()
        while "sleep" not in traceback.extract_stack(sys._current_frames()[worker.ident])[-1].line:
            time.sleep(0.01)
        stack = traceback.extract_stack(sys._current_frames()[worker.ident])
        report(ident=worker.ident, stack=[(f.filename, f.lineno, f.name) for f in stack[::-1]])
    """
    target = lab.start_source(old_new_python, source)
    snapshot = lab.dump(target)
    threads = {row["name"]: row for row in lab.rows("threads", snapshot)}
    assert set(threads) == {"MainThread", "worker"}
    worker = threads["worker"]
    assert worker["ident"] == target.facts["ident"]
    frames = [[f["file"], f["line"], f["function"].split(".")[-1]] for f in worker["frames"]]
    assert frames == target.facts["stack"]
    assert worker["retained"] == pytest.approx(1_000_000, rel=0.01)
    shared = {local["name"]: local["shared"] for local in worker["frames"][0]["locals"]}
    assert shared == {"items": False, "shared": True}
    assert "shared: list, len 1  (also __main__.SHARED)" in lab.pyheapq("threads", snapshot).stdout


def test_the_holder_of_the_gil(lab, old_new_python):
    source = """
        import ctypes, os, threading, time

        threading.Thread(target=time.sleep, args=[3600], name="sleeper", daemon=True).start()
        time.sleep(0.1)
        # PyDLL keeps the GIL during its calls.
        libc = ctypes.PyDLL(None)
        libc.write(1, b"{}\\n", 3)
        libc.pause()
    """
    rows = lab.rows("threads", lab.dump(lab.start_source(old_new_python, source)))
    assert {row["name"]: row["has_gil"] for row in rows} == {"MainThread": True, "sleeper": False}


def test_tasks_are_grouped_by_where_they_wait(lab, old_new_python):
    snapshot = lab.dump(lab.start(old_new_python, "leak.py", "pending_tasks", 50))
    first = lab.query("threads", snapshot)["tasks"][0]
    assert (first["count"], first["coroutine"], first["function"]) == (50, "call", "wait_for_reply")
    with open(first["file"]) as source:
        assert "await REPLIES" in source.readlines()[first["line"] - 1]
    assert first["retained"] > 50 * 20_000


def test_readers_see_equal_stacks_once(lab, python):
    source = """
        import threading

        def work(size):
            mine = b"x" * size
            started.wait()
            never.acquire()

        never, started = threading.Lock(), threading.Barrier(31)
        never.acquire()
        for number in range(1, 31):
            threading.Thread(None, work, f"w{number}", [number << 12], daemon=True).start()
        started.wait()
        report()
    """
    target = lab.start_source(python, source)
    wait_until_idle([target.pid])
    snapshot = lab.dump(target)
    rows = lab.rows("threads", snapshot, "-n", 0)
    assert len(rows) == 31
    text = lab.pyheapq("threads", snapshot).stdout
    stacks = {str([(frame["file"], frame["line"]) for frame in row["frames"]]) for row in rows}
    assert text.count("its locals retain") == len(stacks) < 10
    assert "Thread w30 " in text
    assert sum(map(int, re.findall(r"and (\d+) more with this stack", text))) == 31 - len(stacks)
