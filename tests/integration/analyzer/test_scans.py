"""retained and churn, which read the tables their own way, against plain searches of the views."""

import contextlib
import fnmatch
import os
import random
import shutil
import sqlite3
import struct
import subprocess
from collections import Counter, defaultdict

import pytest

from harness import promises
from harness.formats import in_format_1, with_page_size
from harness.packers import pack
from harness.snapshot import Snapshot
from harness.system import need_program

TYPES = ["__main__.KindA", "__main__.Kind[BC]", "list", "dict", "bytes", "module", "type", "*"]
PART_OBJECTS = 1 << 16


class Heap:
    def __init__(self, snapshot):
        self.objects = snapshot.rows("SELECT * FROM objects ORDER BY id")
        self.targets = defaultdict(list)
        for source, target in snapshot.tuples("SELECT src, dst FROM refs WHERE kind != 'weak'"):
            # Garbage holds nothing that is alive.
            if self.objects[source]["garbage"] == self.objects[target]["garbage"]:
                self.targets[source].append(target)
        # Garbage is held by the first object of each cycle that nothing else leads to.
        self.starts = snapshot.column("SELECT object FROM roots") + self.entries()

    def reach(self, starts, barred, reached):
        pending = list(starts)
        while pending:
            node = pending.pop()
            if node not in reached and node not in barred:
                reached.add(node)
                pending += self.targets[node]
        return reached

    def entries(self):
        """Searches in order start from those, and from others that a later one then reaches."""
        reached, starts, entries = set(), [], []
        for row in self.objects:
            if row["garbage"] and row["id"] not in reached:
                starts.append(row["id"])
                self.reach(starts[-1:], (), reached)
        reached = set()
        for start in reversed(starts):
            if start not in reached:
                entries.append(start)
                self.reach([start], (), reached)
        return entries

    def freed(self, dropped):
        kept = self.reach(self.starts, dropped, set())
        freed = defaultdict(Counter)
        for row in self.objects:
            if row["id"] not in kept:
                freed[row["type"]].update(count=1, size=row["size"])
        return {name: (sums["count"], sums["size"]) for name, sums in freed.items()}

    def instances(self, pattern):
        names = {row["type"] for row in self.objects}
        names = {name for name in names if fnmatch.fnmatchcase(name, pattern)}
        return {row["id"] for row in self.objects if row["type"] in names}

    def assert_retained(self, lab, snapshot, chosen=(), pattern=None):
        dropped = {row["id"] for row in chosen} | (self.instances(pattern) if pattern else set())
        words = [hex(row["address"]) for row in chosen] + (["--type", pattern] if pattern else [])
        answer = lab.query("retained", snapshot, *words, "-n", 0)
        assert answer["matches"] == len(dropped), words
        rows = {row["type"]: (row["count"], row["size"]) for row in answer["rows"] if row["count"]}
        assert rows == self.freed(dropped), words


def expected_churn(earlier, later):
    query = "SELECT address, type, size, generation FROM objects"
    then, now = ({row[:2]: row[2:] for row in s.tuples(query)} for s in (earlier, later))
    sums = defaultdict(Counter)
    for key in then.keys() - now.keys():
        sums[key[1]].update(num_freed=1, size_freed=then[key][0])
    for key, (size, generation) in now.items():
        sums[key[1]].update({"count": 1, f"gen{generation}": generation in (0, 1, 2)})
        if key not in then:
            sums[key[1]].update(num_new=1, size_new=size)
    return {name: +row for name, row in sums.items() if row["num_new"] + row["num_freed"]}


def churn(lab, *snapshots):
    keys = ["num_new", "num_freed", "size_new", "size_freed", "count", "gen0", "gen1", "gen2"]
    rows = lab.rows("churn", *snapshots, "-n", 0)
    return {row["type"]: {key: row[key] for key in keys if row[key]} for row in rows}


@pytest.fixture(scope="module")
def tangles(module_lab, python):
    target = module_lab.start(python, "tangle.py", 1)
    first = module_lab.dump(target)
    target.step()
    last = module_lab.dump(target)
    last.facts = target.facts
    assert min(first.meta["objects"], last.meta["objects"]) > PART_OBJECTS
    assert last.meta["garbage_objects"] > 1000
    return first, last


@pytest.fixture(scope="module")
def heap(tangles):
    return Heap(tangles[1])


@pytest.mark.parametrize("pattern", TYPES)
def test_a_type_frees_what_a_search_no_longer_reaches(lab, tangles, heap, pattern):
    heap.assert_retained(lab, tangles[1], pattern=pattern)


@pytest.mark.parametrize("seed", range(6))
def test_so_do_some_objects(lab, tangles, heap, seed):
    chance = random.Random(seed)
    holders = [row for row in heap.objects if row["retained"] > row["size"]]
    chosen = chance.choices(holders, k=4**seed)
    heap.assert_retained(lab, tangles[1], chosen, chance.choice([None, "__main__.KindD"]))


def test_a_root_stays_when_its_path_is_cut(lab, tangles, heap):
    last = tangles[1]
    lists = [last.object(row["address"]) for row in last.referrers(last.facts["local"])]
    heap.assert_retained(lab, last, [row for row in lists if row["type"] == "list"] * 2)


def test_churn_is_the_difference_of_two_sets(lab, tangles):
    expected = expected_churn(*tangles)
    assert expected["bytes"].keys() >= {"num_new", "num_freed"}
    assert churn(lab, *tangles) == expected


def test_what_the_first_release_wrote(lab, tangles):
    need_program("zstd")
    old = Snapshot(lab.directory / "old.db")
    subprocess.run(["zstd", "-qdo", old, promises.FIXTURES / "format1.db.zst"], check=True)
    old_heap = Heap(old)
    for pattern in ("__main__.Session", "list", "dict", "function"):
        old_heap.assert_retained(lab, old, pattern=pattern)
    assert churn(lab, old, tangles[1]) == expected_churn(old, tangles[1])


@contextlib.contextmanager
def edited(lab, snapshot, script):
    copy = shutil.copy(snapshot, lab.directory / "edited.db")
    with contextlib.closing(sqlite3.connect(copy)) as db:
        db.executescript(script)
        yield Snapshot(copy)


FORMS = {
    "format 1": in_format_1,
    "smallest pages": lambda snapshot: with_page_size(snapshot, 512),
    "largest pages": lambda snapshot: with_page_size(snapshot, 65536),
    "packed": lambda snapshot: pack("zstd", snapshot.path, snapshot.path.with_suffix(".zst")),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_forms_of_a_file_give_the_same(lab, tangles, heap, form):
    first, last = map(FORMS[form], tangles)
    heap.assert_retained(lab, last, pattern="__main__.KindA")
    assert churn(lab, first, last) == churn(lab, *tangles)


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_changes_count_even_while_they_are_in_a_log(lab, tangles, mode):
    script = f"""
        PRAGMA journal_mode = {mode}; PRAGMA wal_autocheckpoint = 0;
        UPDATE object SET size = size + (1 << 33) WHERE id % 50 = 0
    """
    with edited(lab, tangles[1], script) as changed:
        assert (lab.directory / "edited.db-wal").exists() == (mode == "WAL")
        Heap(changed).assert_retained(lab, changed, pattern="__main__.KindA")
        assert churn(lab, tangles[0], changed) == expected_churn(tangles[0], changed)


def test_one_processor_gives_the_same(lab, tangles):
    alone = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    for words in (("retained", tangles[1], "--type", "KindA"), ("churn", *tangles)):
        assert lab.query(*words, prefix=alone) == lab.query(*words)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("DELETE FROM object WHERE id = 70000", "an object is missing"),
        ("UPDATE object SET size = 'big' WHERE id = 9", "malformed"),
        ("UPDATE object SET size = -1 WHERE id = 9", "out of range"),
        ("UPDATE object SET type = -1 WHERE id = 9", "type is missing"),
        ("UPDATE object SET dominator = 1 << 32 WHERE id = 9", "out of range"),
        ("UPDATE object SET parent = id", "a circle"),
        ("UPDATE edge SET dst = -1 WHERE src % 100 = 0", "out of range"),
        ("INSERT INTO edge VALUES (-1, 0, 0, 0, NULL)", "out of range"),
        ("INSERT INTO edge VALUES (1 << 40, 0, 0, 0, NULL)", "out of range"),
        ("UPDATE edge SET label = zeroblob(9000) WHERE src % 1000 = 0", "malformed"),
    ],
)
def test_impossible_rows_are_reported(lab, tangles, script, message):
    with edited(lab, tangles[1], script) as damaged:
        assert message in lab.pyheapq("retained", damaged, "--type", "KindA", status=1).stderr


@pytest.mark.parametrize("table", ["object", "edge"])
@pytest.mark.parametrize("child", ["itself", "its neighbour", "no page"])
def test_pages_that_make_no_tree_are_reported(lab, tangles, table, child):
    """A child in the middle of an interior page is replaced."""
    last = tangles[1]
    query = "SELECT pageno FROM dbstat WHERE name = ? AND pagetype = 'internal' AND ncell > 9"
    number = last.column(query, table)[0]
    content = bytearray(last.path.read_bytes())
    page = (number - 1) * last.value("PRAGMA page_size")
    before, cell = (page + at for at in struct.unpack_from(">2H", content, page + 12 + 2 * 4))
    (neighbour,) = struct.unpack_from(">I", content, before)
    children = {"itself": number, "its neighbour": neighbour, "no page": len(content)}
    struct.pack_into(">I", content, cell, children[child])
    (lab.directory / "damaged.db").write_bytes(content)
    assert "is damaged" in lab.pyheapq("retained", "damaged.db", "--type", "KindA", status=1).stderr
