"""Watches that are killed or stopped at random moments, and many watches of seeded leaks.

These are a seeded share. `scripts/test --stress` runs them all.
"""

import os
import random
import signal
import time
from pathlib import Path

from harness import matrix
from harness.harm import condition
from harness.target import children, state, wait_until
from harness.watching import Watching, is_allocated_at, judge_two_leaks

FULL = os.environ.get("PYHEAP_STRESS") == "full"
ENDINGS = 200 if FULL else 24
RUNS = 25 if FULL else 2  # for each interpreter

# With a watchpoint left on, any of these loops takes twenty times as long, or far more.
HOT = """
    import gc, threading, time
    ITEMS = []

    def work(rounds):
        for number in range(rounds):
            ITEMS.append([number])
            ITEMS.pop()
            if number % 4 == 0:
                gc.collect(0)

    def spin():
        while True:
            work(1000)

    threading.Thread(target=spin, daemon=True).start()
    while True:
        costs = []
        for _ in range(5):
            start = time.thread_time()
            work(10_000)
            costs.append(time.thread_time() - start)
        announce(address=id(ITEMS), cost=min(costs))
        wait()
"""


def code_and_mappings(pid):
    """All mappings of files, and the bytes of those with code."""
    lines = [line for line in Path(f"/proc/{pid}/maps").read_text().splitlines() if " /" in line]
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        ranges = [
            [int(end, 16) for end in line.split()[0].split("-")] for line in lines if " r-x" in line
        ]
        return lines, [os.pread(memory.fileno(), end - start, start) for start, end in ranges]


def test_a_watcher_that_is_killed_or_stopped_leaves_the_target_as_it_was(lab, old_new_python):
    target = lab.start_source(old_new_python, HOT, idle=False)
    usual = target.facts["cost"]
    before = code_and_mappings(target.pid)
    signals = {thread: row[1:] for thread, row in condition(target.pid).items()}
    rng = random.Random(old_new_python.name)
    ways = [
        ["--watch", "1h", "--object", target.facts["address"], "heap.db"],
        ["--gc-profile", "gc.csv", "-f"],
    ]
    for number in range(ENDINGS // 2):
        watching = Watching(lab, target.pid, *ways[number // 3 % 2])
        (watchdog,) = children(watching.pid)
        time.sleep(rng.choice([0, rng.random() / 100, rng.random() / 5]))
        if number % 3 == 0:
            watching.process.kill()
        else:
            os.kill(watching.pid, signal.SIGSTOP)
        if number % 3 == 2:
            os.kill(watchdog, signal.SIGSTOP)
        target.step(idle=False)  # what it had been granted is spent
        assert target.step(idle=False)["cost"] < 6 * usual, number
        watching.finish(ending=signal.SIGKILL, status=-signal.SIGKILL)
        wait_until(lambda pid=watchdog: state(pid) in "ZX", "the watchdog is gone too")
        target.assert_running()
    assert code_and_mappings(target.pid) == before
    assert {thread: row[1:] for thread, row in condition(target.pid).items()} == signals


def test_a_watcher_that_is_continued_takes_its_snapshot(lab, python):
    target = lab.start_source(python, HOT, idle=False)
    watching = Watching(
        lab, target.pid, "--watch", "1h", "--object", target.facts["address"], "heap.db"
    )
    for sent in (signal.SIGSTOP, signal.SIGCONT):
        watching.process.send_signal(sent)
        target.step(idle=False)
    watching.finish()
    rows = lab.rows("writers", "heap.db")
    assert [row["net"] / row["writes"] for row in rows] == [1, -1]


def test_sampled_answers_are_there_and_right(lab, find_python):
    answers = []
    for name in matrix.or_debian(matrix.OLD, matrix.NEW):
        for seed in range(RUNS):
            for line, finding in judge_two_leaks(lab, find_python(name), seed):
                assert finding["grown_at"][0]["line"] == line
                answers.append(finding["allocated_at"] and is_allocated_at(finding, line))
    right, wrong = answers.count(True), answers.count(False)
    print(f"of {len(answers)} leaks: {right} right, {wrong} wrong")
    # A few runs, on a machine that is busy with other tests, can show only a gross fault.
    assert right + wrong >= (0.8 if FULL else 0.25) * len(answers)
    assert wrong <= max(0.05 * (right + wrong), 1)
