"""--when-rss, --at-peak and --keep."""

import json
import os
import signal

import pytest

from harness import matrix, system
from harness.dumps import Dumps
from harness.harm import harmless
from harness.target import children, state, wait_until

MIB = 1 << 20

STEPS = """
    ROWS = []
    while True:
        report()
        for _ in range(40):
            ROWS.append(b"x" * (1 << 20))
"""
STILL = """
    forbid_huge_pages()
    DATA, ROWS = b"x" * (50 << 20), list(range(9999))
    report()
"""
PEAK = """
    import resource, time

    def load():
        rows = []
        for _ in range(400):
            rows.append(b"x" * (1 << 20))
        time.sleep(0.1)

    report()
    load()
    report(peak=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10)
"""


def test_a_level_is_waited_for_at_no_cost_and_dumped_once(lab, old_new_python):
    target = lab.start_source(old_new_python, STEPS)
    with harmless(target.pid):
        dumps = Dumps(lab, "-p", target.pid, "--when-rss", "70m")
        dumps.wait_until_waiting()
    target.step()
    assert dumps.files() == []
    target.step()
    output = dumps.finish()
    (snapshot,) = dumps.snapshots()
    assert snapshot.meta["rss"] > 69 * MIB
    assert snapshot.meta["trigger"] == "rss 70.0 MiB"
    assert "partial" not in snapshot.meta
    assert "__main__.ROWS" in output
    assert f"Next: pyheapq suspects dumps/{snapshot.path.name}" in output
    target.assert_running()


def test_several_levels_give_a_base_to_compare_with(lab, python):
    target = lab.start_source(python, STEPS)
    dumps = Dumps(lab, "-p", target.pid, "--when-rss", "110M, 30M", "--brief", "--json")
    target.step()
    dumps.wait_for(1)
    target.step()
    target.step()
    lines = [json.loads(line) for line in dumps.finish().splitlines()]
    assert [line["trigger"] for line in lines] == ["rss 30.0 MiB", "rss 110 MiB"]
    assert lab.rows("diff", "dumps")[0]["holder"] == "__main__.ROWS"


def test_levels_that_are_passed_already_make_one_snapshot_like_any_other(lab, python):
    target = lab.start_source(python, STILL)
    dumps = Dumps(lab, "-p", target.pid, "--when-rss", "2M,40M,20M")
    dumps.finish()
    (snapshot,) = dumps.snapshots()
    assert snapshot.meta["trigger"] == "rss 40.0 MiB"
    assert snapshot.meta["bulk_bytes"] > 40 * MIB
    snapshot.assert_equals(lab.dump(target, "--copy-all"))


def test_so_does_every_kind_of_python(lab, find_python):
    for python in map(find_python, matrix.or_debian(*matrix.FREE_THREADED[-1:], "shared")):
        target = lab.start(python, "planted.py")
        dumps = Dumps(lab, "-p", target.pid, "--when-rss", "2M", name=python.name)
        dumps.finish()
        assert dumps.messages == ""
        assert [each.count("__main__.Planted") for each in dumps.snapshots()] == [5000]


def test_so_does_a_capture_that_is_written_in_the_pause(lab, python):
    target = lab.start_source(python, STILL)
    dumps = Dumps(lab, "-p", target.pid, "--when-rss", "2M", "--capture-only")
    assert "Next: pyheapdump --core dumps/" in dumps.finish()
    assert "holds all values" in dumps.messages
    (core,) = dumps.files()
    decoded = lab.snapshot("--core", core)
    assert decoded.meta["trigger"] == "rss 2.0 MiB"
    assert decoded.meta["stops"] == 1
    ordinary = lab.snapshot("--core", lab.dump(target, "--capture-only", name="core"))
    decoded.assert_equals(ordinary)
    assert "has no snapshot" in lab.pyheapq("suspects", "dumps", status=1).stderr


def test_without_a_disk_the_copy_is_decoded_at_once(lab, python):
    target = lab.start(python, "planted.py")
    (lab.directory / "ram").mkdir()
    script = """
        exec 9<"$1" && shift
        for at in ram /var/tmp /tmp; do mount -t tmpfs none $at; done
        TMPDIR=ram exec /proc/self/fd/9 "$@"
    """
    system.need_root()
    prefix = ["unshare", "--mount", "sh", "-c", script, "sh"]
    result = lab.pyheapdump("-p", target.pid, "--when-rss", "1M", "--json", "ram/d", prefix=prefix)
    assert json.loads(result.stdout)["objects"] > 5000
    assert result.stderr == ""


def test_a_process_that_ends_below_the_level_is_a_failure(lab, python):
    target = lab.start_source(python, STEPS)
    dumps = Dumps(lab, "-p", target.pid, "--when-rss", "1T")
    dumps.wait_until_waiting()
    target.close()
    dumps.finish(status=1)
    assert f"nothing was dumped: process {target.pid} " in dumps.messages
    assert "highest RSS" in dumps.messages


@pytest.mark.parametrize("trigger", [["--when-rss", "2M"], ["--at-peak"]], ids=["rss", "peak"])
def test_a_trigger_outlives_another_tracer(lab, python, trigger):
    target = lab.start(python, "planted.py")
    seize = f"import ctypes; report(result=ctypes.CDLL(None).ptrace(0x4206, {target.pid}, 0, 0))"
    tracer = lab.start_source(python, seize)
    assert tracer.facts["result"] == 0
    dumps = Dumps(lab, "-p", target.pid, *trigger)
    dumps.wait_for_message("already being traced")
    tracer.close()
    dumps.wait_for(1)


def test_a_page_that_was_left_out_makes_it_partial_and_costs_no_second_pause(lab, python):
    source = """
        import ctypes, gc
        gc.disable()
        new = ctypes.pythonapi.PyList_New
        new.restype = ctypes.py_object
        TABLE = new(ctypes.c_ssize_t(8 << 20))
        items = ctypes.c_void_p.from_address(id(TABLE) + object.__basicsize__ + 8).value
        ctypes.memset(items, 1, 64 << 20)
        report()
    """
    target = lab.start_source(python, source)
    dumps = Dumps(lab, "-p", target.pid, "--when-rss", "2M")
    dumps.finish()
    (snapshot,) = dumps.snapshots()
    assert "the moment had passed" in snapshot.meta["partial"]
    assert snapshot.meta["stops"] == 1


def test_a_table_of_zeros_is_not_left_out(lab, python):
    source = """
        TABLE = dict.fromkeys(range(1_500_000))
        for key in range(1_499_997):
            del TABLE[key]
        report(table=id(TABLE))
    """
    target = lab.start_source(python, source)
    dumps = Dumps(lab, "-p", target.pid, "--when-rss", "2M")
    dumps.finish()
    (snapshot,) = dumps.snapshots()
    assert "partial" not in snapshot.meta
    assert snapshot.object(target.facts["table"])["length"] == 3


@pytest.mark.skipif(
    matrix.SANITIZED, reason="ASan takes longer to start a dump than the peak lasts"
)
def test_a_peak_of_a_tenth_of_a_second_is_caught_and_its_local_named(lab, old_new_python):
    target = lab.start_source(old_new_python, PEAK)
    dumps = Dumps(lab, "-p", target.pid, "--at-peak")
    dumps.wait_for(1)
    peak = target.step()["peak"]
    target.close()
    assert "<load>.rows" in dumps.finish()
    (snapshot,) = dumps.snapshots()
    assert snapshot.meta["trigger"] == "peak"
    assert snapshot.meta["rss"] >= 0.85 * peak > 340 * MIB
    assert lab.rows("suspects", "dumps")[0]["holder"].endswith("<load>.rows")


def test_a_buffer_is_named_though_it_had_no_name_while_it_grew(lab, python):
    source = """
        def load():
            rows = b"x" * (200 << 20)
            header = b"x" * (1 << 20)
            report()
        report()
        load()
    """
    target = lab.start_source(python, source)
    dumps = Dumps(lab, "-p", target.pid, "--at-peak", "--brief")
    dumps.wait_for(1)
    target.step()

    def is_named():
        result = lab.pyheapq("suspects", "dumps", status=None)
        return "<load>.rows" in result.stdout

    dumps.wait_until(is_named, "the local is named")


def test_ctrl_c_ends_the_wait_and_what_was_copied_is_decoded(lab, python):
    target = lab.start(python, "planted.py")
    dumps = Dumps(lab, "-p", target.pid, "--at-peak")
    dumps.wait_until(lambda: dumps.files() or dumps.keepers(), "the copy is kept")
    wait_until(lambda: state(target.pid) == "S", "the process runs again")
    os.killpg(dumps.pid, signal.SIGINT)
    dumps.finish()
    assert [snapshot.count("__main__.Planted") for snapshot in dumps.snapshots()] == [5000]
    target.assert_running()


def test_ctrl_c_in_a_pause_resumes_the_process(lab, python):
    target = lab.start_source(python, "BALLAST = b'x' * (300 << 20); report()")
    options = ["--every", "1ms", "--copy-all", "--brief", "--max-pause", "1h"]
    dumps = Dumps(lab, "-p", target.pid, *options)

    def suspend_in_pause():
        if state(target.pid) != "t":
            return False
        for child in children(dumps.pid):
            os.kill(child, signal.SIGSTOP)
            wait_until(lambda child=child: state(child) in "TZX", "the copy is suspended")
            if state(target.pid) == "t":
                return True
            os.kill(child, signal.SIGCONT)
        return False

    dumps.wait_until(suspend_in_pause, "a pause is held")
    os.kill(dumps.pid, signal.SIGINT)
    dumps.finish(status=-signal.SIGINT)
    target.assert_running()


def test_keep_bounds_this_runs_files_and_spares_the_trigger(lab, python):
    target = lab.start(python, "planted.py")
    earlier = lab.directory / "dumps" / f"heap-{target.pid}-00007-peak.db"
    earlier.parent.mkdir()
    earlier.write_text("precious")
    options = ["--every", "1ms", "--count", 5, "--when-rss", "2M", "--keep", 3, "--brief"]
    dumps = Dumps(lab, "-p", target.pid, *options)
    dumps.finish()
    names = [path.name.split("-", 2)[2] for path in dumps.files()]
    assert names == ["00007-peak.db", "00008-rss.db", "00012.db", "00013.db"]
    assert earlier.read_text() == "precious"


WORKERS = """
    import os, signal

    def start(size):
        ready, told = os.pipe()
        pid = os.fork()
        if pid == 0:
            global MINE
            MINE = [b"x" * (1 << 20) for _ in range(size)]
            os.write(told, b".")
            signal.pause()
        os.read(ready, 1)
        return pid

    small, first = start(1), start(60)
    report(workers=[small, first])
    os.kill(first, signal.SIGKILL)
    os.waitpid(first, 0)
    report(workers=[small, start(50)])
    report(workers=[small, start(90)])
"""


def test_children_are_followed_as_they_come_and_go(lab, python):
    master = lab.start_source(python, WORKERS)
    first = master.facts["workers"][1]
    dumps = Dumps(lab, "-p", master.pid, "--children", "--when-rss", "45M", "--brief")
    dumps.wait_for(1)
    second = master.step()["workers"][1]
    dumps.wait_for(2)
    master.close()
    dumps.finish()
    facts = {(each.meta["pid"], each.meta["parent_pid"]) for each in dumps.snapshots()}
    assert facts == {(first, master.pid), (second, master.pid)}
    assert "no one moment" in lab.pyheapq("processes", "dumps").stderr


def test_a_series_of_a_tree_has_a_round_for_each_count(lab, python):
    master = lab.start_source(python, WORKERS)
    dumps = Dumps(lab, "-p", master.pid, "--children", "--every", "1ms", "--count", 2, "--brief")
    dumps.finish()
    pids = sorted(snapshot.meta["pid"] for snapshot in dumps.snapshots())
    assert pids == sorted([master.pid, *master.facts["workers"]] * 2)


def test_a_copy_that_keep_has_no_place_for_is_not_made(lab, python):
    master = lab.start_source(python, WORKERS)
    first = master.facts["workers"][1]
    options = ["--children", "--when-rss", "45M", "--at-peak", "--keep", 1, "--brief", "--json"]
    dumps = Dumps(lab, "-p", master.pid, *options)
    dumps.wait_for(1, f"heap-{first}-*")
    lower = master.step()["workers"][1]
    higher = master.step()["workers"][1]
    dumps.wait_for(1, f"heap-{higher}-*")
    dumps.process.process.terminate()
    assert lower not in [json.loads(line)["pid"] for line in dumps.finish().splitlines()]
    assert [snapshot.meta["pid"] for snapshot in dumps.snapshots()] == [higher]
