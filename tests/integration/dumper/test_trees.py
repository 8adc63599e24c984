"""Finding the right process: --list, --children, wrappers and masters."""

import json
import re
import sys

import pytest

from harness import matrix, system, web
from harness.matrix import TARGETS
from harness.snapshot import Snapshot
from harness.target import children, state

POOL = """
    import multiprocessing, os, subprocess, time

    class Planted:
        pass

    def work(count, ready):
        held = [Planted() for _ in range(count)], b"x" * 50_000_000
        ready.put((os.getpid(), count))
        time.sleep(3600)

    context = multiprocessing.get_context("fork")
    ready = context.SimpleQueue()
    for count in (100, 200, 300):
        context.Process(target=work, args=(count, ready)).start()
    subprocess.Popen(["sleep", "3600"])
    report(workers=[ready.get() for _ in range(3)])
"""

# Runs as the first process of a PID namespace, so that --list sees nothing else.
LISTING = """
    import json, subprocess, sys

    dumper, script, *pythons = sys.argv[1:]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    started = [subprocess.Popen([python, script, "7"], **pipes) for python in pythons]
    subprocess.Popen(["sleep", "3600"])
    pids = [json.loads(process.stdout.readline())["pid"] for process in started]
    text, rows = (subprocess.check_output([dumper, "--list", *more], text=True)
                  for more in ([], ["--json"]))
    print(json.dumps({"pids": pids, "text": text, "rows": json.loads(rows)["rows"]}), flush=True)
"""


def by_pid(directory):
    return {snapshot.meta["pid"]: snapshot for snapshot in map(Snapshot, directory.iterdir())}


def test_list_shows_the_python_processes(lab, find_python):
    system.need_namespaces()
    pythons = [find_python(name) for name in (matrix.NEW, matrix.FREE_THREADED[-1], "shared")]
    inside = [sys.executable, lab.write("listing.py", LISTING), lab.programs / "pyheapdump"]
    paths = [TARGETS / "planted.py", *(python.path for python in pythons)]
    found = lab.spawn("unshare", "-Urmpf", "--mount-proc", *inside, *paths).read(idle=False)

    assert [row["pid"] for row in found["rows"]] == [1, *found["pids"]]
    rows = found["rows"][1:]
    assert [row["version"] for row in rows] == [matrix.NEW, matrix.FREE_THREADED[-1], "3.10"]
    assert all(row["parent"] == 1 and row["rss"] > 1_000_000 for row in rows)
    assert all(row["command"].endswith("planted.py 7") for row in rows)
    header, *lines = found["text"].splitlines()
    assert header.split() == ["PID", "PARENT", "PYTHON", "RSS", "COMMAND"]
    assert [int(line.split()[0]) for line in lines] == [1, *found["pids"]]


def test_list_says_when_there_are_none(lab):
    system.need_namespaces()
    alone = ["unshare", "-Urmpf", "--mount-proc", "sh", "-c", '"$@"; exit $?', "sh"]
    assert "no Python process" in lab.pyheapdump("--list", prefix=alone).stderr


def test_children_are_dumped_one_at_a_time(lab, old_new_python):
    master = lab.start_source(old_new_python, POOL)
    workers = dict(master.facts["workers"])
    dumper = lab.spawn(lab.programs / "pyheapdump", "-p", master.pid, "--children", "new dir")
    while dumper.process.poll() is None:
        # Twice, because the states are not read at one instant.
        paused = [pid for pid in [*workers, *workers] if state(pid) == "t"]
        assert len({pid for pid in paused if paused.count(pid) == 2}) <= 1
    assert dumper.process.returncode == 0
    snapshots = by_pid(lab.directory / "new dir")
    counts = {pid: snapshot.count("__main__.Planted") for pid, snapshot in snapshots.items()}
    assert counts == {master.pid: 0, **workers}


def test_a_child_that_fails_does_not_stop_the_others(lab, python):
    master = lab.start_source(python, POOL)
    first = min(dict(master.facts["workers"]))
    (lab.directory / "tree").mkdir()
    lab.write(f"tree/{first}.db", "precious")
    result = lab.pyheapdump("-p", master.pid, "--children", "tree", status=1)
    assert "already exists" in result.stderr
    assert len(list((lab.directory / "tree").iterdir())) == 4
    assert (lab.directory / f"tree/{first}.db").read_text() == "precious"


def test_a_master_whose_workers_hold_the_memory_gets_a_hint(lab, python):
    master = lab.start_source(python, POOL)
    assert "--children" in lab.dump(master).dumped.stderr
    assert lab.snapshot("-p", master.facts["workers"][0][0]).dumped.stderr == ""


def test_a_wrappers_pid_leads_to_its_python(lab, python):
    script = 'timeout --foreground 3600 "$@"; exit'
    wrapper = lab.spawn("sh", "-c", script, "sh", python.path, TARGETS / "planted.py")
    inner = wrapper.read()["pid"]
    snapshot = lab.dump(wrapper)
    assert snapshot.meta["pid"] == inner != wrapper.pid
    assert str(inner) in snapshot.dumped.stderr


def test_a_wrapper_of_several_pythons_lists_them(lab, python):
    script = 'exec 3<&0; "$@" <&3 | (read -r _; "$@" <&3); exit'
    wrapper = lab.spawn("sh", "-c", script, "sh", python.path, TARGETS / "planted.py")
    inner = wrapper.read()["pid"]
    message = lab.refused("-p", wrapper.pid, "heap.db")
    assert "--children" in message
    assert re.search(rf"\b{inner}\b", message)
    lab.pyheapdump("-p", wrapper.pid, "--children", "tree")
    assert len(by_pid(lab.directory / "tree")) == 2


@pytest.fixture
def server(lab, libraries_python):
    return web.gunicorn(lab, libraries_python, workers=1)


def test_diff_puts_a_gunicorn_workers_leak_first(lab, server):
    def serve_and_dump(requests):
        for number in range(requests):
            server.get(f"/report/{number}")
        return lab.snapshot("-p", worker)

    (worker,) = server.workers
    before, after = serve_and_dump(20), serve_and_dump(300)
    first = lab.rows("diff", before, after, "--by", "holder")[0]
    assert first["holder"].startswith("leaky_web.AUDIT_LOG")
    assert first["size_delta"] > 300 * 10_000
    assert server.workers == [worker]


def test_a_gunicorn_tree(lab, server):
    server.get("/report/1")
    result = lab.pyheapdump("-p", server.master.pid, "--children", "tree", "--json")
    expected = {server.master.pid, *children(server.master.pid)}
    assert set(by_pid(lab.directory / "tree")) == expected
    assert {json.loads(line)["pid"] for line in result.stdout.splitlines()} == expected
    assert server.get("/report/2")
