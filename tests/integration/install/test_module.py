"""The module `pyheapdump`, in the process that it dumps and beside another."""

from harness.installs import LEAKING, with_module
from harness.snapshot import Snapshot


def run(lab, python, source, *arguments, **env):
    return lab.start_source(python, source, *arguments, env={**with_module(lab), **env})


def test_a_process_finds_its_own_growth(lab, old_new_python):
    source = """
        import gc, os, sys, pyheapdump
        KEPT = [None] * 500
        before = pyheapdump.snapshot()
        KEPT[:] = [bytes(10_000 + n) for n in range(500)]
        growth = pyheapdump.diff(before, pyheapdump.snapshot(brief=True))
        first = growth.findings[0]
        report(
            found=[first.holder, first.type, first.count_delta, first.size_delta, before.pid],
            right=["__main__.KEPT", "list", 500, sum(map(sys.getsizeof, KEPT)), os.getpid()],
            totals=[growth.size_delta, growth.used_delta],
            entries=first.data["entries"],
        )
    """
    facts = run(lab, old_new_python, source).facts
    assert facts["found"] == facts["right"]
    assert all(4 << 20 < total < 7 << 20 for total in facts["totals"])
    assert facts["entries"] == 500


def test_another_process_is_dumped_to_a_file_that_stays(lab, python):
    target = lab.start_source(python, LEAKING)
    source = """
        import sys, pyheapdump
        with pyheapdump.snapshot(int(sys.argv[1]), path="-kept.db", values=True) as taken:
            rows = pyheapdump.query("suspects", taken, "-n", "1")["rows"]
        report(objects=taken.objects, partial=taken.partial, holder=rows[0]["holder"])
    """
    facts = run(lab, python, source, target.pid).facts
    target.assert_running()
    meta = Snapshot(lab.directory / "-kept.db").meta
    assert facts == {"objects": meta["objects"], "partial": None, "holder": "__main__.QUEUE"}
    assert (meta["pid"], meta["values"]) == (target.pid, 80)


def test_a_temporary_file_goes_with_its_object_and_not_with_a_forked_child(lab, python):
    source = """
        import os, sys, pyheapdump
        closed, dropped, left = (pyheapdump.snapshot(brief=True) for _ in range(3))
        paths = [closed.path, dropped.path, left.path]
        if os.fork() == 0:
            sys.exit()
        os.wait()
        there = [[path.exists() for path in paths]]
        closed.close()
        del dropped
        report(there=[*there, [path.parent.exists() for path in paths]])
    """
    target = run(lab, python, source)
    assert target.facts["there"] == [[True, True, True], [False, False, True]]
    target.resume()
    assert target.process.wait() == 0
    assert list(lab.directory.glob("pyheapdump-*")) == []


def test_threads_dump_their_process_in_turn(lab, python):
    source = """
        import concurrent.futures, pyheapdump
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            taken = list(pool.map(lambda _: pyheapdump.snapshot(brief=True), range(4)))
        report(files=len({each.path for each in taken if each.path.exists()}))
    """
    assert run(lab, python, source).facts["files"] == 4


def test_errors_and_warnings_are_the_programs_own(lab, python):
    other = lab.dump(lab.start(python, "planted.py"), name="other.db")
    sleeper = lab.spawn("cat")
    source = """
        import sys, warnings, pyheapdump
        def message(call, *arguments, **options):
            try:
                call(*arguments, **options)
            except pyheapdump.Error as error:
                return str(error)
        with warnings.catch_warnings(record=True) as seen, pyheapdump.snapshot() as own:
            pyheapdump.diff("other.db", own)
        report(
            warnings=[[each.category.__name__, each.filename, str(each.message)] for each in seen],
            no_python=message(pyheapdump.snapshot, int(sys.argv[1])),
            exists=message(pyheapdump.snapshot, path="other.db"),
            no_snapshot=message(pyheapdump.diff, "other.db", __file__),
        )
    """
    facts = run(lab, python, source, sleeper.pid).facts
    ((category, file, text),) = facts["warnings"]
    assert (category, "target" in file, "different processes" in text) == ("SnapshotWarning", 1, 1)
    assert facts["no_python"] == lab.refused("-p", sleeper.pid, "heap.db").strip()
    assert "exists" in facts["exists"]
    assert "not a" in facts["no_snapshot"]
    assert other.count("__main__.Planted") == 5000
    assert list(lab.directory.glob("pyheapdump-*")) == []
