"""The dumper's budget of memory, and the disk that takes the rest."""

from pathlib import Path

import pytest

from harness import gate, system


def test_with_little_memory_the_work_moves_to_disk(lab, python):
    target = lab.start(python, "records.py", 100)
    roomy, cramped = lab.dump(target), lab.dump(target, "--max-memory", "32M")
    assert cramped.count("__main__.Record") == target.facts["records"]
    for query in ("SELECT * FROM types", "SELECT * FROM holders"):
        assert cramped.tuples(query) == roomy.tuples(query)


def test_with_neither_memory_nor_disk_it_refuses_before_the_pause(lab, python):
    system.need_root()
    target = lab.start(python, "records.py", 100)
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
    with gate.held_after_copy(lab, target) as dump:
        assert Path(f"/proc/{dump.pid}/oom_score_adj").read_text() == "1000\n"


def test_a_target_that_outgrows_the_budget_during_the_dump_spills_to_disk(lab, python):
    target = gate.start(
        lab, python, after="GROWTH = [b'%d' % n * 250_000 for n in range(100, 200)]"
    )
    with gate.held_dump(lab, target, "-v", "--max-memory", "40M") as dump:
        target.step()
    assert "went to disk" in dump.stderr
    assert "partial" not in dump.snapshot.meta
    assert dump.snapshot.meta["copied_bytes"] > 75_000_000
    assert dump.snapshot.value("SELECT count(*) FROM objects WHERE length = 750000") == 100


@pytest.mark.parametrize("kind", ["empty", "missing", "read-only", "full"])
def test_a_useless_tmpdir_falls_through_to_the_next_directory(lab, python, kind):
    target = lab.start(python, "planted.py")
    (lab.directory / "read-only").mkdir()
    (lab.directory / "full").mkdir()
    mounts = {
        "read-only": "mount --bind -o ro read-only read-only",
        "full": "/sbin/mke2fs -q -t ext4 disk 2M >/dev/null; mount -o loop disk full",
    }
    prefix = system.with_mounts(mounts[kind]) if kind in mounts else []
    prefix += ["env", "TMPDIR=" + kind.replace("empty", "")]
    snapshot = lab.dump(target, "-v", "--max-memory", "1M", prefix=prefix, name="heap.db.zst")
    assert "went to disk" in snapshot.dumped.stderr
    if kind != "full":  # the analyzer can't know beforehand how much room it needs
        (row,) = lab.rows("objects", snapshot, "--type", "Planted", "-n", 1, prefix=prefix)
        assert row["type"] == "__main__.Planted"
