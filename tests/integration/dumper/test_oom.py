"""A process that runs into its cgroup's limit leaves a snapshot, with the dumper inside too."""

import contextlib
import os
import signal
from pathlib import Path

import pytest

from harness import matrix
from harness.cgroups import MIB
from harness.dumps import Dumps
from harness.matrix import TARGETS
from harness.target import children, wait_until

pytestmark = pytest.mark.skipif(matrix.SANITIZED, reason="ASan's own memory is in no budget")

LIMIT = (400 if matrix.IN_VM else 800) * MIB
SLOW_DISK = ["--max-pause", "2m"]


def score(pid):
    return int(Path(f"/proc/{pid}/oom_score_adj").read_text())


def test_a_launched_command_that_is_killed_leaves_the_cause(lab, python, group):
    group.limit(LIMIT)
    command = ["sh", "-c", '"$@"; exit', "sh", python.path, TARGETS / "ramp.py"]
    dumps = Dumps(lab, "--when-rss", "30%,70%", *SLOW_DISK, command=command, prefix=group.prefix)
    dumps.process.read()
    dumps.process.resume()
    dumps.finish(status=128 + signal.SIGKILL)
    assert group.kills() >= 1
    assert "OOM killer" in dumps.messages
    assert "__main__.BATCHES" in dumps.messages
    base, last = dumps.snapshots()
    assert (base.meta["trigger"], last.meta["trigger"]) == ("rss 30%", "rss 70%")
    assert 0.25 * LIMIT < base.meta["rss"] < 0.65 * LIMIT < last.meta["rss"]
    assert "partial" not in last.meta
    assert lab.rows("diff", "dumps")[0]["holder"] == "__main__.BATCHES"


@pytest.mark.parametrize("trigger", [["--when-rss", "70%"], ["--at-peak"]], ids=["rss", "peak"])
def test_so_does_a_process_that_was_running(lab, python, group, trigger):
    group.limit(LIMIT)
    target = lab.start(python, "ramp.py", prefix=group.prefix)
    dumps = Dumps(lab, "-p", target.pid, *trigger, *SLOW_DISK, prefix=group.prefix)
    dumps.wait_until_waiting()
    target.resume()
    assert target.process.wait() == -signal.SIGKILL
    assert "__main__.BATCHES" in dumps.finish()
    (snapshot,) = dumps.snapshots()
    assert snapshot.meta["rss"] > 0.65 * LIMIT
    assert lab.rows("suspects", snapshot)[0]["holder"] == "__main__.BATCHES"


def test_a_capture_outlives_the_whole_cgroup(lab, python, group):
    """The target ends all of the group's processes the moment that it runs again."""
    source = """
        import os, signal, sys
        BATCHES = [b"x" * (1 << 20) for _ in range(60)]
        while not (os.path.isdir("dumps") and os.listdir("dumps")):
            pass
        for pid in map(int, open(sys.argv[1]).read().split()):
            if pid != os.getpid():
                os.kill(pid, signal.SIGKILL)
    """
    command = [python.path, lab.write("doomed.py", source), group.path / "cgroup.procs"]
    options = ["--when-rss", "50M", "--capture-only", *SLOW_DISK]
    dumps = Dumps(lab, *options, command=command, prefix=group.prefix)
    dumps.finish(status=-signal.SIGKILL)
    (core,) = dumps.files()
    snapshot = lab.snapshot("--core", core)
    assert snapshot.value("SELECT count(*) FROM objects WHERE size > 1 << 20") >= 35


def test_with_a_group_that_dies_together_it_says_what_to_do(lab, python, group):
    if group.old:
        pytest.skip("only version 2 has that")
    (group.path / "memory.oom.group").write_text("1")
    group.limit(LIMIT)
    command = [python.path, TARGETS / "ramp.py"]
    warned = Dumps(lab, "--when-rss", "70%", command=command, prefix=group.prefix, name="warned")
    warned.wait_for_message("--capture-only")
    warned.process.close()
    options = ["--when-rss", "70%", "--capture-only", *SLOW_DISK]
    dumps = Dumps(lab, *options, command=command, prefix=group.prefix)
    dumps.process.read()
    dumps.process.resume()
    dumps.finish(status=-signal.SIGKILL)
    (core,) = dumps.files()
    assert lab.rows("suspects", lab.snapshot("--core", core))[0]["holder"] == "__main__.BATCHES"


def start_without_room_to_decode(lab, python, group):
    target = lab.start(python, "records.py", 30, prefix=group.prefix)
    group.leave(34)
    dumps = Dumps(lab, "-p", target.pid, "--when-rss", "20M", *SLOW_DISK, prefix=group.prefix)
    dumps.wait_for_message("kept on disk")
    assert dumps.files() == []
    target.assert_running()
    return target, dumps


def test_a_copy_waits_for_room_and_outlives_its_process(lab, python, group):
    target, dumps = start_without_room_to_decode(lab, python, group)
    (keeper,) = children(dumps.pid)
    assert score(dumps.pid) == score(keeper) == score(target.pid) == score(os.getpid())
    target.close()
    dumps.finish()
    (snapshot,) = dumps.snapshots()
    assert snapshot.count("__main__.Record") == target.facts["records"]
    assert "partial" not in snapshot.meta
    assert group.kills() == 0


def test_and_the_death_of_what_decodes_it(lab, python, group):
    target, dumps = start_without_room_to_decode(lab, python, group)
    (keeper,) = children(dumps.pid)
    group.limit(LIMIT)

    def kill_the_decoder():
        for decoder in children(keeper):
            with contextlib.suppress(OSError):
                if score(decoder) == 1000:
                    os.kill(decoder, signal.SIGKILL)
                    return True
        assert dumps.files() == [], "it was decoded unseen"
        return False

    wait_until(kill_the_decoder, "the decoder is killed")
    dumps.finish()
    assert [each.count("__main__.Record") for each in dumps.snapshots()] == [
        target.facts["records"]
    ]
    target.assert_running()


def test_the_cache_of_files_sets_off_no_level(lab, python, group):
    group.limit(200 * MIB)
    source = """
        import os
        with open("cached", "wb") as file:
            for _ in range(180):
                file.write(b"x" * (1 << 20))
            os.fsync(file.fileno())
        report()
        BATCHES = [b"x" * (1 << 20) for _ in range(110)]
        report()
    """
    target = lab.start_source(python, source, prefix=group.prefix)
    dumps = Dumps(lab, "-p", target.pid, "--when-rss", "50%", "--every", "1h", "--count", 1)
    dumps.wait_for(1)
    target.step()
    dumps.finish()
    first, second = dumps.snapshots()
    assert (first.meta["trigger"], second.meta["trigger"]) == ("every 60 min", "rss 50%")
    assert second.meta["rss"] > 80 * MIB


def test_a_copy_from_before_an_exec_keeps_its_name(lab, python, group):
    source = """
        import os, probe, sys
        DATA = b"x" * (60 << 20)
        probe.report()
        os.execv(sys.executable, [sys.executable, sys.argv[0]])
    """
    command = [python.path, lab.write("app.py", source)]
    group.limit(105 * MIB)
    dumps = Dumps(lab, "--when-rss", "60M", "--brief", command=command, prefix=group.prefix)
    dumps.process.read()
    dumps.wait_until(lambda: dumps.keepers() or dumps.files(), "it is copied")
    dumps.process.step()
    group.limit(LIMIT)
    dumps.wait_for(2)
    assert "already exists" not in dumps.messages
