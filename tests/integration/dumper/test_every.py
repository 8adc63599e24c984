"""--every: a series of snapshots, each of which is complete once it is there."""

import signal

from harness.snapshot import Snapshot
from harness.target import wait_until


def snapshots(lab):
    return [Snapshot(path) for path in sorted(lab.directory.glob("series/*"))]


def start_series(lab, target, **options):
    command = [lab.programs / "pyheapdump", "-p", target.pid, "--every", "50ms", "series"]
    dumper = lab.spawn(*command, **options)
    wait_until(lambda: len(snapshots(lab)) >= 2, "two snapshots are there")
    return dumper


def test_names_sort_by_time_and_a_second_series_replaces_nothing(lab, python):
    target = lab.start(python, "planted.py")
    for _ in range(2):
        result = lab.pyheapdump("-p", target.pid, "--every", "10ms", "--count", 3, "series")
    assert "pyheapq trend" in result.stdout.splitlines()[-1]
    times = [snapshot.meta["time"] for snapshot in snapshots(lab)]
    assert len(times) == 6
    assert times == sorted(times)
    assert len({snapshot.meta["process_key"] for snapshot in snapshots(lab)}) == 1


def test_an_interrupted_series_keeps_its_finished_snapshots(lab, python):
    target = lab.start(python, "planted.py")
    dumper = start_series(lab, target)
    dumper.process.send_signal(signal.SIGINT)
    dumper.process.wait()
    target.assert_running()
    assert {snapshot.count("__main__.Planted") for snapshot in snapshots(lab)} == {5000}


def test_a_series_ends_with_its_process(lab, python):
    target = lab.start(python, "planted.py")
    with open(lab.directory / "messages", "w") as messages:
        dumper = start_series(lab, target, stderr=messages)
    target.close()
    assert dumper.process.wait() == 1
    assert "finished snapshots are in series" in (lab.directory / "messages").read_text()
    assert {snapshot.count("__main__.Planted") for snapshot in snapshots(lab)} == {5000}
