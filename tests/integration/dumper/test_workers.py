"""How many workers a dump has, at what priority, and that their number changes nothing."""

import os
import re

import pytest

from harness import cgroups, gate
from harness.snapshot import Snapshot
from harness.target import catch_pause, state, threads

# Enough for every kind of shared work to come in several parts: objects of all kinds, names that
# only one part has, a container with most of the references, and objects for replay and the census.
CROWD = """
    import ctypes, functools, records

    forbid_huge_pages()
    RECORDS = [records.Record(number) for number in range(60_000)]
    CLASSES = [type(f"Class{n}", (), {f"method{n}": lambda self: self})() for n in range(2000)]
    PARTIALS = [functools.partial(print, number) for number in range(30_000)]
    COPIES = [str(number % 100) * 20 for number in range(50_000)]
    ZEROS = [0] * 300_000
    BULK = [bytes([n]) * (8 << 20) for n in (1, 2, 1, 4)]
    for number in range(20_000):
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(number + 0.5))
    import everything
"""


def dump_with(lab, workers, *arguments):
    """By the program that has so many on any machine."""
    path = lab.directory / f"heap{next(lab.numbers)}.db"
    result = lab.run("pyheapdump-crowded", "-v", "--jobs", workers, *arguments, path)
    assert count_workers(result) == workers
    return Snapshot(path, result)


def count_workers(result):
    return int(re.search(r"^up to (\d+) worker", result.stderr, re.MULTILINE)[1])


@pytest.fixture(scope="module")
def capture(module_lab, python):
    crowd = module_lab.start_source(python, CROWD)
    return dump_with(module_lab, 16, "-p", crowd.pid, "--capture-only")


def test_a_live_dump_is_the_same_with_any_number(lab, old_new_python):
    crowd = lab.start_source(old_new_python, CROWD)
    alone = dump_with(lab, 1, "-p", crowd.pid)
    assert alone.count("records.Record") == 60_000
    assert alone.meta["census_objects"] >= 20_000
    assert alone.meta["bulk_bytes"] > 0
    for workers in (2, 16):
        dump_with(lab, workers, "-p", crowd.pid).assert_equals(alone)


@pytest.mark.parametrize(
    "options", [["--values", "--verify"], ["--brief"], ["--max-memory", "30M"]], ids=" ".join
)
def test_so_is_one_from_a_capture(lab, capture, options):
    alone, many = (dump_with(lab, workers, "--core", capture, *options) for workers in (1, 16))
    many.assert_equals(alone)
    assert many.path.stat().st_size == alone.path.stat().st_size
    assert many.value("PRAGMA integrity_check") == "ok"


def test_there_is_one_for_each_processor_and_jobs_only_caps_them(lab, python):
    def count(*options, prefix=()):
        return count_workers(lab.dump(target, "-v", *options, prefix=prefix).dumped)

    target = lab.start(python, "planted.py")
    allowed = sorted(os.sched_getaffinity(0))
    assert 1 <= count() == count("--jobs", 1000) <= len(allowed)
    assert count("--jobs", 1) == 1
    assert count(prefix=["taskset", "-c", allowed[0]]) == 1


def test_a_cpu_quota_caps_them_too(lab, python):
    target = lab.start(python, "planted.py")
    unlimited = count_workers(lab.dump(target, "-v").dumped)
    with cgroups.opened(cgroups.ProcessorGroup, lab) as group:
        for quota, most in (0.9, 1), (1.1, 2):
            group.limit(quota)
            dumped = lab.dump(target, "-v", prefix=group.prefix).dumped
            assert count_workers(dumped) == min(most, unlimited)


def niceness(thread):
    return os.getpriority(os.PRIO_PROCESS, thread)


def test_decoding_is_at_a_low_priority(lab, python):
    with gate.held_after_copy(lab, lab.start(python, "planted.py")) as dump:
        assert niceness(dump.thread) == min(niceness(0) + 10, 19)
        assert niceness(dump.pid) == niceness(0)


# The second copy comes after decoding, and a thread can't raise its priority again.
def test_no_thread_is_lowered_during_a_pause(lab, python):
    source = """
        TABLE = dict.fromkeys(range(600_000))
        for key in range(600_000):
            del TABLE[key]
        BULK = [bytes([1]) * (8 << 20) for _ in range(4)]
        REST = [bytes([1]) * 400 for _ in range(150_000)]
        report()
    """
    target = lab.start_source(python, source)
    seen = []
    for attempt in range(20):
        path = lab.directory / f"{attempt}.db"
        dumper = lab.spawn(lab.programs / "pyheapdump", "--brief", "-p", target.pid, path)
        pauses = []
        while catch_pause(dumper.process, target.pid):
            pauses.append(sample_pause(dumper, target))
        if len(pauses) == Snapshot(path).meta["stops"] > 1 and all(pauses):
            seen = pauses
            break
    assert seen, "no dump's pauses were all seen"
    assert max(set().union(*seen)) == niceness(0)


def sample_pause(dumper, target):
    """The priorities of the dumper's threads, until the pause ends."""
    found = set()
    while True:
        try:
            sample = set(map(niceness, threads(dumper.pid)))
        except (FileNotFoundError, ProcessLookupError):
            sample = set()
        if state(target.pid) != "t":
            return found
        found |= sample
