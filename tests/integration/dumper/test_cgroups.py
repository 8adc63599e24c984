"""Near a cgroup's limit, the target lives, and the dumper ends with a snapshot or a reason."""

import re

import pytest

from harness import cgroups, gate, matrix, system
from harness.cgroups import MIB
from harness.harm import harmless
from harness.target import children, state, wait_until

pytestmark = pytest.mark.skipif(matrix.SANITIZED, reason="ASan's own memory is in no budget")

# MiB of small objects. Under emulation, decoding takes twenty times as long.
HEAP = 50 if matrix.IN_VM else 150
SLOW_DISK = ["--max-pause", "2m"]
WHOLE = [*SLOW_DISK, "--copy-all"]
# Maps a file whose cache is charged to another cgroup, as a model's weights are.
WEIGHTS = """
    import mmap, sys
    with open("weights", "rb") as file:
        WEIGHTS = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    sum(WEIGHTS[at] for at in range(0, len(WEIGHTS), 4096))
    BALLAST = b"x" * 60_000_000
    report()
"""


def needed_in(message):
    return float(re.search(r"needs ([\d.]+) MiB", message)[1])


def test_at_any_headroom_the_target_lives(lab, python, group):
    target = lab.start(python, "records.py", HEAP, prefix=group.prefix)
    for headroom in (4, 12, 24):
        group.leave(headroom)
        with harmless(target.pid):
            message = lab.refused("-p", target.pid, "heap.db", prefix=group.prefix)
        assert "from the host" in message
        assert headroom < needed_in(message) < 100

    # The figure that it asks for is enough.
    for headroom in (int(needed_in(message)) + 3, 100):
        group.leave(headroom)
        with harmless(target.pid):
            snapshot = lab.dump(target, *SLOW_DISK, prefix=group.prefix)
        assert snapshot.count("__main__.Record") == target.facts["records"]
        assert "partial" not in snapshot.meta
    assert group.kills() == 0


def test_the_figure_for_a_wrapper_is_that_of_its_python(lab, python, group):
    wrapper = lab.start(
        python, "records.py", 50, prefix=[*group.prefix, "sh", "-c", '"$@"; exit', "sh"]
    )
    (inner,) = children(wrapper.pid)
    for headroom in (8, 24):
        group.leave(headroom)
        messages = [
            lab.refused("-p", pid, "db", prefix=group.prefix) for pid in (wrapper.pid, inner)
        ]
        assert needed_in(messages[0]) == needed_in(messages[1])


def test_capturing_alone_needs_less(lab, python, group):
    target = lab.start(python, "records.py", HEAP, prefix=group.prefix)
    group.leave(24)
    assert "--capture-only" in lab.refused("-p", target.pid, "heap.db", prefix=group.prefix)
    with harmless(target.pid):
        lab.pyheapdump("-p", target.pid, "--capture-only", *SLOW_DISK, "core", prefix=group.prefix)
    assert group.kills() == 0


def test_from_outside_a_full_cgroup_is_no_obstacle(lab, python, group):
    target = lab.start(python, "planted.py", prefix=group.prefix)
    group.leave(2)
    with harmless(target.pid, group):
        assert "partial" not in lab.dump(target).meta


@pytest.mark.skipif(matrix.IN_VM, reason="too big to emulate")
def test_a_gibibyte_target_survives_sharing_one_and_a_half_with_the_dumper(lab, python, group):
    group.limit(1536 * MIB)
    target = lab.start(python, "records.py", 1024, prefix=group.prefix)
    snapshot = lab.dump(target, *SLOW_DISK, prefix=group.prefix)
    assert snapshot.meta["rss"] >= 1024 * MIB
    counted = snapshot.value("SELECT count FROM types WHERE name = '__main__.Record'")
    assert counted == target.step()["records"]
    assert group.kills() == 0


@pytest.mark.skipif(matrix.IN_VM, reason="too big to emulate")
def test_the_helper_stays_within_the_headroom(lab, python, group):
    source = """
        import functools
        CALLS = [functools.partial(print, number) for number in range(1_000_000)]
        report()
    """
    target = lab.start_source(python, source, prefix=group.prefix)
    group.leave(100)
    with group.watched() as rises:
        snapshot = lab.dump(target, *SLOW_DISK, prefix=group.prefix)
    assert "partial" not in snapshot.meta
    assert snapshot.value("SELECT count FROM types WHERE name = 'functools.partial'") >= 1_000_000
    assert max(rises) < 75 * MIB
    assert group.kills() == 0


@pytest.mark.skipif(matrix.IN_VM, reason="too big to emulate")
def test_a_dump_that_thrashes_is_given_up(lab, python, group):
    source = """
        import random, records
        RECORDS = records.fill(200)
        random.Random(1).shuffle(RECORDS)
        for record, other in zip(RECORDS, RECORDS[1:]):
            record.other = other.tags
        report()
    """
    target = lab.start_source(python, source, prefix=group.prefix)
    group.leave(56)
    with harmless(target.pid):
        message = lab.refused("-p", target.pid, *SLOW_DISK, "heap.db", prefix=group.prefix)
    assert "thrashing" in message
    assert "from the host" in message


@pytest.mark.parametrize("option", [[], ["--capture-only"]])
def test_an_output_on_tmpfs_counts_as_memory(lab, python, group, option):
    target = lab.start(python, "records.py", HEAP, prefix=group.prefix)
    group.leave(80)
    (lab.directory / "ram").mkdir()
    prefix = group.prefix + system.with_mounts("mount -t tmpfs none ram")
    message = lab.refused("-p", target.pid, *option, *SLOW_DISK, "ram/heap", prefix=prefix)
    assert "tmpfs" in message
    target.assert_running()
    assert group.kills() == 0


def test_a_pods_limit_is_seen_through_the_target(lab, python, group):
    system.need_root()
    application, debugger = group.child(), group.child()
    target = lab.start_source(
        python, "B = b'x' * 150_000_000; report()", prefix=application.container
    )

    def leave(headroom):
        """A pod's limit is the sum of its containers'. An ephemeral container has none."""
        group.limit(application.held() + headroom * MIB)
        application.leave(headroom)

    leave(12)
    assert "from the host" in lab.refused("-p", target.pid, "heap.db", prefix=debugger.container)
    leave(100)
    with harmless(target.pid, application):
        assert "partial" not in lab.dump(target, *WHOLE, prefix=debugger.container).meta
    assert group.kills() == debugger.kills() == 0


def test_where_the_target_would_be_killed_first_the_copy_goes_to_disk(lab, python, group):
    with open(lab.directory / "weights", "wb") as weights:
        for _ in range(400):
            weights.write(b"w" * MIB)
    target = lab.start_source(python, WEIGHTS, prefix=group.prefix)
    group.leave(250)
    with group.watched() as rises, harmless(target.pid):
        lab.dump(target, *WHOLE, prefix=group.prefix)
    assert max(rises) < 40 * MIB


def test_bulk_data_takes_no_room_in_memory_or_on_disk(lab, python, group):
    target = lab.start_source(python, "B = b'x' * 300_000_000; report()", prefix=group.prefix)
    group.leave(150)
    with group.watched() as rises, harmless(target.pid):
        snapshot = lab.dump(target, "-v", *SLOW_DISK, prefix=group.prefix)
    assert "went to disk" not in snapshot.dumped.stderr
    assert max(rises) < 75 * MIB


def test_the_dumper_gives_its_memory_up_when_the_headroom_shrinks(lab, python, group):
    grow = """
        LATER = []
        while True:
            report()
            LATER.append(b"y" * (2 << 20))
    """
    target = gate.start(lab, python, "BALLAST = b'x' * 30_000_000", grow, prefix=group.prefix)
    limit = group.held() + 150 * MIB
    group.limit(limit)
    with gate.held_dump(lab, target, "--copy-all", prefix=group.prefix, status=1) as dump:
        while group.held() < limit - 7 * MIB:
            target.step()
    assert "gave up" in dump.stderr
    assert "from the host" in dump.stderr
    assert not dump.snapshot.path.exists()
    assert group.held() < limit - 30 * MIB
    assert group.kills() == 0
    target.assert_running()


def test_a_target_that_the_oom_killer_ends_is_said_to_have_been(lab, python, group):
    greed = "HOARD = [b'x' * 1_000_000 + bytes([n % 256]) for n in range(1000)]"
    target = gate.start(lab, python, after=greed, prefix=group.prefix)
    group.leave(20)
    with gate.held_dump(lab, target, status=1) as dump:
        target.resume()
        wait_until(lambda: state(target.pid) == "Z", "it is dead")
    assert "was killed by the OOM killer" in dump.stderr


def test_a_frozen_cgroup_is_dumped_or_named(lab, python):
    with cgroups.opened(cgroups.FreezerGroup, lab) as freezer:
        target = lab.start(python, "planted.py", prefix=freezer.prefix)
        with freezer.frozen():
            if freezer.old:
                assert "frozen cgroup" in lab.refused("-p", target.pid, "heap.db")
            else:
                assert lab.dump(target).count("__main__.Planted") == 5000
            wait_until(freezer.is_frozen, "it is frozen as before")
        assert target.step()["planted"] == 5000
