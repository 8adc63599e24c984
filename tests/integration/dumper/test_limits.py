"""The limits on the pause and on memory."""

from pathlib import Path

import pytest

from harness import matrix, system
from harness.target import wait_until

GIB = 1 << 30

RECORDS = """
    import sys

    class Record:
        def __init__(self, number):
            self.name = f"record {number}"
            self.tags = [number + 0.5, str(number) * 30]

    def resident():
        with open("/proc/self/statm") as counts:
            return int(counts.read().split()[1]) * 4096

    RECORDS = []
    while resident() < int(sys.argv[1]):
        RECORDS.extend(Record(number) for number in range(20000))
    while True:
        report(records=len(RECORDS))
"""


def records_in(snapshot):
    return snapshot.value("SELECT count FROM types WHERE name = '__main__.Record'")


def test_past_the_longest_pause_the_target_is_resumed(lab, python):
    target = lab.start_source(python, "BALLAST = b'x' * 200_000_000; report(); report(on=1)")
    message = lab.refused("-p", target.pid, "--max-pause", "1ms", "heap.db")
    assert "was resumed" in message
    assert "--max-pause" in message
    target.assert_running()
    assert target.step() == {"on": 1}


def test_a_thread_that_cannot_be_stopped_does_not_hold_the_others(lab, python):
    # Until the child of a vfork execs, its parent sleeps in a way that ptrace can't interrupt.
    source = """
        import os, threading
        os.mkfifo("gate")
        opening = [(os.POSIX_SPAWN_OPEN, 9, "gate", os.O_RDONLY, 0)]
        announce()
        os.posix_spawn("/bin/true", ["true"], {}, file_actions=opening)
        report(on=1)
    """
    target = lab.start_source(python, source, idle=False)
    wait_until(lambda: "State:\tD" in Path(f"/proc/{target.pid}/status").read_text(), "it blocks")
    assert "did not stop" in lab.refused("-p", target.pid, "--max-pause", "200ms", "heap.db")
    target.assert_running()
    (lab.directory / "gate").write_text("")
    assert target.read() == {"on": 1}


def test_with_little_memory_the_work_moves_to_disk(lab, python):
    target = lab.start_source(python, RECORDS, 100 << 20)
    roomy, cramped = lab.dump(target), lab.dump(target, "--max-memory", "32M")
    assert records_in(cramped) == target.facts["records"]
    for query in ("SELECT * FROM types", "SELECT * FROM holders"):
        assert cramped.tuples(query) == roomy.tuples(query)


def test_with_neither_memory_nor_disk_it_refuses_before_the_pause(lab, python):
    system.need_root()
    target = lab.start_source(python, RECORDS, 100 << 20)
    switches = Path(f"/proc/{target.pid}/status").read_text().splitlines()[-2:]
    (lab.directory / "ram").mkdir()
    # The program is opened first, as it may be in a directory that gets covered.
    script = """
        exec 9<"$1" && shift
        for at in ram /var/tmp /tmp; do mount -t tmpfs none $at; done
        TMPDIR=ram exec /proc/self/fd/9 "$@"
    """
    prefix = ["unshare", "--mount", "sh", "-c", script, "sh"]
    message = lab.refused("-p", target.pid, "--max-memory", "32M", "ram/heap.db", prefix=prefix)
    assert "MiB" in message
    assert "TMPDIR" in message
    assert Path(f"/proc/{target.pid}/status").read_text().splitlines()[-2:] == switches


def test_the_dumper_is_the_first_choice_of_the_oom_killer(lab, python):
    target = lab.start(python, "planted.py")
    series = ["--every", "1h", "--count", "2", "series"]
    dumper = lab.spawn(lab.programs / "pyheapdump", "-p", target.pid, *series)
    wait_until(lambda: list(lab.directory.glob("series/*")), "the first snapshot is there")
    assert Path(f"/proc/{dumper.pid}/oom_score_adj").read_text() == "1000\n"


@pytest.fixture
def group(lab, request):
    made = system.MemoryGroup(request.param)
    yield made
    for target in lab.targets:
        target.close()
    made.remove()


def start_in(group, lab, python, size):
    script = lab.write("records.py", "    from probe import report" + RECORDS)
    target = lab.spawn(*group.prefix, python.path, script, size)
    target.read()
    return target


unsanitized = pytest.mark.skipif(matrix.SANITIZED, reason="ASan's own memory is in no budget")


@unsanitized
@pytest.mark.parametrize("group", [GIB * 3 // 2], indirect=True)
def test_a_gibibyte_target_survives_sharing_one_and_a_half_with_the_dumper(lab, python, group):
    target = start_in(group, lab, python, GIB)
    snapshot = lab.dump(target, "--max-pause", "2m", prefix=group.prefix)  # the disk may be slow
    assert snapshot.meta["rss"] >= GIB
    assert records_in(snapshot) == target.step()["records"]
    assert group.kills() == 0


@unsanitized
@pytest.mark.parametrize("group", [300 << 20], indirect=True)
@pytest.mark.parametrize("option", [[], ["--capture-only"]])
def test_an_output_on_tmpfs_counts_as_memory(lab, python, group, option):
    system.need_root()
    target = start_in(group, lab, python, 200 << 20)
    (lab.directory / "ram").mkdir()
    mounted = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none ram && exec "$@"', "sh"]
    message = lab.refused("-p", target.pid, *option, "ram/heap", prefix=group.prefix + mounted)
    assert "tmpfs" in message
    target.assert_running()
    assert group.kills() == 0
