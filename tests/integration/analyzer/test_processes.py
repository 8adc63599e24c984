"""Trees of processes: what they cost, who differs, copy-on-write, and commands on a directory."""

import re
import shutil
import time
from pathlib import Path

import pytest

from harness import promises, system, web
from harness.harm import figures
from harness.snapshot import Snapshot

MIB = 1 << 20

APPLICATION = """
    import os
    import flask
    from probe import forbid_huge_pages

    forbid_huge_pages()
    app = flask.Flask(__name__)
    CATALOG = [str(number) * 8 for number in range(300_000)]
    EXPORTS = []

    @app.get("/export")
    def export():
        EXPORTS.extend(b"x" * 100_000 for _ in range(300))
        return str(os.getpid())
"""
# Each worker does what it is told, and then waits in a read.
FAMILY = """
    import ctypes, gc, os

    libc = ctypes.CDLL(None)
    forbid_huge_pages()
    READ = [str(number) * 5 for number in range(300_000)]
    UNREAD = [str(number) * 5 for number in range(300_000)]
    BLOB = b"x" * (30 << 20)
    libc.malloc.restype = ctypes.c_void_p
    OF_C = ctypes.c_void_p(ctypes.memset(libc.malloc(20 << 20), 1, 20 << 20))
    LEAK = []
    gc.freeze()

    def start(work):
        (orders, ordering), (done, telling) = os.pipe(), os.pipe()
        pid = os.fork()
        while pid == 0:
            os.write(telling, b".")
            os.read(orders, 1)
            work()
        os.read(done, 1)
        return pid, ordering, done

    workers = {
        "reader": start(lambda: sum(map(len, READ)) + len(BLOB)),
        "writer": start(lambda: ctypes.memset(OF_C, 2, 10 << 20)),
        "leaker": start(lambda: LEAK.append(b"x" * (8 << 20))),
        "idle": start(int),
        "twin": start(int),
        "triplet": start(int),
    }
    while True:
        report(**{name: pid for name, (pid, _, _) in workers.items()})
        for _, ordering, done in workers.values():
            os.write(ordering, b".")
            os.read(done, 1)
"""


@pytest.fixture(scope="module")
def family(module_lab, python):
    """Three rounds in `tree`, the workers' ids, and the kernel's figures for each round."""
    master = module_lab.start_source(python, FAMILY)
    counted = []
    for number in range(3):
        if number > 0:
            master.step()
        counted.append({name: figures(pid) for name, pid in master.facts.items()})
        options = ["--children", "--every", "1h", "--count", 1, "--brief"]
        module_lab.pyheapdump("-p", master.pid, *options, "tree")
    master.counted, master.tree = counted, module_lab.directory / "tree"
    master.files = lambda name: sorted(master.tree.glob(f"heap-{master.facts[name]}-*"))
    return master


def kernel_pss(pid):
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.search(r"^Pss: +(\d+)", rollup, re.MULTILINE)[1]) << 10


def test_gunicorns_total_is_the_kernels_and_its_fat_workers_variable_is_named(
    lab, libraries_python
):
    lab.write("shop.py", APPLICATION)
    server = web.gunicorn(lab, libraries_python, 4, "shop:app", "--preload")
    fat = int(server.get("/export"))
    pids = [server.master.pid, *server.workers]
    # Other programs that map its files move each one's share of them meanwhile.
    dumper = lab.spawn(lab.programs / "pyheapdump", "-p", pids[0], "--children", "--brief", "tree")
    counts = [list(map(kernel_pss, pids))]
    while dumper.process.poll() is None:
        counts.append(list(map(kernel_pss, pids)))
        time.sleep(0.05)
    assert dumper.process.stdout.read().endswith(b"Next: pyheapq processes tree\n")
    answer = lab.query("processes", "tree")
    least, most = (sum(map(bound, zip(*counts))) for bound in (min, max))
    assert 0.97 * least <= answer["pss"] <= 1.03 * most
    assert answer["rss"] > 2 * answer["pss"]
    rows = answer["rows"]
    assert (rows[0]["pid"], rows[0]["holder"]) == (fat, "shop.EXPORTS")
    assert {row["pid"] for row in rows} == set(pids)
    assert [row["parent"] for row in rows].count(server.master.pid) == 4
    assert [row["private"] for row in rows] == sorted(
        (row["private"] for row in rows), reverse=True
    )
    assert "shop.EXPORTS" not in [row["holder"] for row in rows[1:]]


def test_of_two_preloaded_lists_the_one_that_is_read_is_named(lab, family):
    before, after, _ = family.files("reader")
    answer = lab.query("diff", before, after, "--by", "private")
    first, *others = answer["rows"]
    assert first["holder"] == "__main__.READ"
    copied = family.counted[1]["reader"]["Private"] - family.counted[0]["reader"]["Private"]
    assert 0.85 * copied < first["private_delta"] <= copied
    assert first["unshared"] == pytest.approx(first["private_delta"], rel=0.05)
    assert sum(row["private_delta"] for row in others) < 0.05 * copied
    assert answer["private_delta"] == pytest.approx(copied, abs=2 * MIB)


def test_plain_diff_points_there_and_tells_the_remedies(lab, family):
    text = lab.pyheapq("diff", *family.files("reader")[:2]).stdout
    assert re.search(r"Copy-on-write: .* in __main__.READ", text)
    assert "gc.freeze()" in text
    assert re.search(r"Next: pyheapq diff \S+ \S+ --by private", text)
    assert "Copy-on-write" not in lab.pyheapq("diff", *family.files("leaker")[:2]).stdout


def test_native_memory_that_is_written_is_named_too(lab, family):
    first = lab.rows("diff", *family.files("writer")[:2], "--by", "private")[0]
    assert first["holder"] == "__main__.OF_C"
    assert first["private_delta"] == pytest.approx(10 * MIB, rel=0.05)


def test_each_worker_that_differs_has_its_holder(lab, family):
    holders = {row["pid"]: row["holder"] for row in lab.rows("processes", family.tree)}
    named = {name: holders[pid] for name, pid in family.facts.items() if holders[pid]}
    assert named == {
        "reader": "__main__.READ",
        "writer": "__main__.OF_C",
        "leaker": "__main__.LEAK",
    }
    text = lab.pyheapq("processes", family.tree).stdout
    assert "__main__.READ (copy-on-write)" in text
    assert "__main__.LEAK\n" in text


def test_a_trend_is_for_each_process(lab, family):
    answer = lab.query("trend", family.tree)
    steady = [(row["pid"], row["holder"]) for row in answer["rows"] if row["size_delta"] > MIB]
    assert steady == [(family.facts["leaker"], "__main__.LEAK")]
    assert [row["snapshots"] for row in answer["processes"]] == [3] * 7
    assert answer["warnings"] == []


def test_workers_are_not_a_series(lab, family):
    (lab.directory / "once").mkdir()
    for name in family.facts:
        shutil.copy(family.files(name)[0], lab.directory / "once")
    assert "Next: pyheapq processes once" in lab.pyheapq("trend", "once").stdout
    assert lab.rows("trend", "once") == []


def test_a_worker_that_a_series_went_on_without_is_in_no_total(lab, family):
    files = [*family.files("reader")[:1], *family.files("idle"), *family.files("twin")]
    answer = lab.query("processes", *files)
    assert [row["pid"] for row in answer["rows"] if row["ended"]] == [family.facts["reader"]]
    assert answer["pss"] == sum(row["pss"] for row in answer["rows"] if not row["ended"])


@pytest.mark.parametrize("command", ["suspects", "diff", "summary"])
def test_a_directory_of_several_processes_is_answered_with_the_files_to_give(lab, family, command):
    message = lab.pyheapq(command, family.tree, status=1).stderr
    assert "7 processes" in message
    assert str(family.files("reader")[-1]) in message
    assert "pyheapq processes" in message


def test_two_directories_of_a_tree_are_answered_with_pairs(lab, family):
    for number, name in enumerate(["before", "after"]):
        (lab.directory / name).mkdir()
        for worker in ("reader", "idle"):
            shutil.copy(family.files(worker)[number], lab.directory / name)
    first, second = (path.name for path in family.files("reader")[:2])
    assert (
        f"before/{first} after/{second}" in lab.pyheapq("diff", "before", "after", status=1).stderr
    )


def test_a_directory_of_one_process_stands_for_its_last_or_its_first_and_last(lab, family):
    (lab.directory / "one").mkdir()
    first, _, last = (shutil.copy(path, lab.directory / "one") for path in family.files("leaker"))
    assert lab.rows("suspects", "one") == lab.rows("suspects", last)
    assert lab.rows("diff", "one") == lab.rows("diff", first, last)
    assert Path(last).name in lab.pyheapq("summary", "one").stderr


def test_a_capture_keeps_which_pages_are_private(lab, family):
    pid = family.facts["reader"]
    decoded = lab.snapshot("--core", lab.snapshot("-p", pid, "--capture-only", name="core"))
    query = "SELECT path, private FROM holders WHERE path LIKE '__main__.%READ[*]'"
    assert dict(decoded.tuples(query)) == dict(Snapshot(family.files("reader")[-1]).tuples(query))
    assert decoded.meta["parent_pid"] == family.pid


def test_filling_zeros_is_no_copy_on_write(lab, python):
    source = """
        import ctypes
        ZEROS = bytes(40 << 20)
        report()
        ctypes.memset(id(ZEROS) + 100, 1, 39 << 20)
        report()
    """
    target = lab.start_source(python, source)
    before = lab.dump(target, "--brief")
    target.step()
    after = lab.dump(target, "--brief")
    first = lab.rows("diff", before, after, "--by", "private")[0]
    assert (first["holder"], first["unshared"] < MIB) == ("__main__.ZEROS", True)
    assert "Copy-on-write" not in lab.pyheapq("diff", before, after).stdout


def test_a_snapshot_that_does_not_know_its_pages_says_so(lab, python):
    old = promises.FIXTURES / "format1.db.zst"
    assert "format 1" in lab.pyheapq("diff", old, old, "--by", "private", status=1).stderr
    answer = lab.query("processes", old)
    assert (answer["pss"], answer["rows"][0]["private"]) == (None, None)
    target = lab.start(python, "planted.py")
    blind = lab.dump(target, prefix=system.without_pagemap(target.pid))
    assert "pagemap" in lab.pyheapq("diff", blind, blind, "--by", "private", status=1).stderr
