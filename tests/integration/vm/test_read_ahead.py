"""Linux gives some disks megabytes of read-ahead, which a small cache can't hold."""

from pathlib import Path

from harness.harm import harmless


def test_a_cramped_dump_ends_on_a_disk_that_reads_far_ahead(lab, python, group, setting):
    for disk in Path("/sys/block").glob("nvme*"):
        setting(disk / "queue/read_ahead_kb", 8192)
    target = lab.start(python, "records.py", 50, prefix=group.prefix)
    group.leave(42)
    with harmless(target.pid):
        snapshot = lab.dump(target, "--max-pause", "2m", prefix=group.prefix)
    assert snapshot.count("__main__.Record") == target.facts["records"]
    assert group.kills() == 0
