"""Each exported format, as its real reader sees it."""

import contextlib
import gzip
import shutil
import sqlite3

import pytest

from harness import readers

ODD_NAMES = """
    names = ['a;b 7', 'quote" back\\\\slash \\\\N &lt;', '"nodes":[1]', 'café', 'Box<int>(x)']
    ODD = [type(name, (bytearray,), {"__module__": "builtins"})(50_000) for name in names]
    report(names=names)
"""


@pytest.fixture(scope="module")
def odd(module_lab, python):
    target = module_lab.start_source(python, ODD_NAMES)
    snapshot = module_lab.dump(target, "--values")
    snapshot.names = target.facts["names"]
    return snapshot


def export(lab, snapshot, name, *options):
    path = lab.directory / f"exported.{name}"
    lab.pyheapq("export", snapshot, "--format", name, "-o", path, *options)
    return path


def draw(lab, snapshot, *options):
    return readers.graphviz(lab.pyheapq("export", snapshot, "--format", "dot", *options).stdout)


def node_id(snapshot, address):
    return 2 * snapshot.object(address)["id"] + 7


def test_pprof_has_every_object_under_its_holder(lab, shop):
    profile = export(lab, shop, "pprof")
    assert b"inuse_space" in gzip.decompress(profile.read_bytes())
    size, names = readers.pprof_top(profile)
    assert size == shop.value("SELECT sum(size) FROM objects")
    assert names["__main__.ROWS (list)"][1] == shop.object(shop.facts["rows"])["retained"]
    count, names = readers.pprof_top(profile, "-inuse_objects")
    assert count == shop.value("SELECT count(*) FROM objects")
    assert names["__main__.ROWS[*].payload (bytes)"][0] == 300


def test_pprof_has_allocation_stacks_where_they_were_recorded(lab, python):
    target = lab.start_source(
        python,
        """
        import sys, tracemalloc
        def make(size):
            return bytes(size)
        tracemalloc.start(5)
        KEPT = [make(100_000) for _ in range(30)]
        inner, outer = reversed(tracemalloc.get_object_traceback(KEPT[0])[-2:])
        report(size=30 * sys.getsizeof(KEPT[0]), inner=inner.lineno, outer=outer.lineno,
               file=__file__.rpartition("/")[2])
        """,
    )
    snapshot, facts = lab.dump(target), target.facts
    inner, outer = (f"{facts['file']}:{facts[line]}" for line in ("inner", "outer"))
    total, names = readers.pprof_top(export(lab, snapshot, "pprof"))
    assert total == snapshot.meta["size"]
    assert names[inner][0] == facts["size"]
    assert names[outer][1] >= facts["size"] > names[outer][0]
    _, names = readers.pprof_top(export(lab, snapshot, "pprof", "--by", "holder"))
    assert names["__main__.KEPT[*] (bytes)"][0] == facts["size"]
    assert inner not in names
    folded = export(lab, snapshot, "folded", "--by", "site").read_text()
    assert f"{outer};{inner} {facts['size']}\n" in folded


def test_memlab_sees_the_same_heap(lab, shop):
    rows, row = (node_id(shop, shop.facts[name]) for name in ("rows", "row"))
    seen = readers.memlab(export(lab, shop, "heapsnapshot"), rows, row)
    assert seen["names"].pop("(synthetic)") == [3, 0]
    seen["names"]["function"] = seen["names"].pop("(closure)")
    totals = shop.tuples("SELECT type, count(*), sum(size) FROM objects GROUP BY type")
    assert seen["names"] == {name: [count, size] for name, count, size in totals}
    assert seen["edges"] >= shop.value("SELECT count(*) FROM refs")
    assert seen["nodes"][0]["retained"] == shop.object(shop.facts["rows"])["retained"]
    assert ["element", 3, row] in seen["nodes"][0]["references"]
    name = node_id(shop, shop.facts["row_name"])
    assert ["property", "name", name] in seen["nodes"][1]["references"]


def test_an_object_over_4_gib_keeps_its_size_in_a_heapsnapshot(lab, python):
    # Pages that are never touched take no memory.
    source = "import sys; BIG = bytes(9 << 30); report(big=id(BIG), size=sys.getsizeof(BIG))"
    target = lab.start_source(python, source)
    snapshot = lab.dump(target)
    big = node_id(snapshot, target.facts["big"])
    seen = readers.memlab(export(lab, snapshot, "heapsnapshot"), big)
    assert seen["nodes"][0]["retained"] == target.facts["size"]
    assert sum(size for _, size in seen["names"].values()) == snapshot.meta["size"]


def test_folded_stacks_add_up_to_the_heap(lab, shop):
    lines = lab.pyheapq("export", shop, "--format", "folded").stdout.splitlines()
    stacks = [(line.rpartition(" ")[0].split(";"), int(line.rpartition(" ")[2])) for line in lines]
    assert sum(size for _, size in stacks) == shop.meta["size"]
    under_rows = sum(size for frames, size in stacks if ".ROWS (list)" in frames)
    assert under_rows == shop.object(shop.facts["rows"])["retained"]


def test_dot_draws_every_path_to_an_object(lab, shop):
    _, arrows = draw(lab, shop, hex(shop.facts["shared"]))
    into_it = [start[0] for start, _, end in arrows if hex(shop.facts["shared"]) in end[-1]]
    assert sorted(into_it) == ["dict", "list"]
    assert {(".BY_ID",), (".BY_RANK",), ("[5]",)} <= {label for _, label, _ in arrows}


@pytest.mark.parametrize("limit", [0, 1])
def test_dot_counts_every_instance_of_a_type(lab, shop, limit):
    boxes, arrows = draw(lab, shop, "--type", "Item", "-n", limit)
    counts = [int(box[0].split()[0]) for box in boxes if box[0].endswith(" __main__.Item")]
    assert sum(counts) == shop.value("SELECT count(*) FROM objects WHERE type = '__main__.Item'")
    assert any(label == ("[*]",) and end[0] == "300 __main__.Item" for _, label, end in arrows)


def test_dot_draws_both_holders_of_shared_instances(lab, shop):
    _, arrows = draw(lab, shop, "--type", "Item")
    into_them = [start[0] for start, _, end in arrows if end[0] == "100 __main__.Item"]
    assert sorted(into_them) == ["dict", "list"]


def test_dot_draws_the_suspects_and_long_chains(lab, shop):
    assert (".LONG",) in {label for _, label, _ in draw(lab, shop)[1]}
    assert len(draw(lab, shop, hex(shop.facts["long_end"]))[0]) < 10


def test_odd_names_arrive_as_they_are(lab, odd):
    _, in_pprof = readers.pprof_top(export(lab, odd, "pprof"))
    in_memlab = readers.memlab(export(lab, odd, "heapsnapshot"))["names"]
    folded = export(lab, odd, "folded").read_text()
    for name in odd.names:
        assert f"__main__.ODD[*] ({name})" in in_pprof
        assert in_memlab[name][0] == 1
        assert ";[*] ({}) ".format(name.replace(";", r"\x3b")) in folded
    for number, name in enumerate(odd.names):
        boxes, _ = draw(lab, odd, f"__main__.ODD[{number}]")
        assert name in [box[0] for box in boxes]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "needs --format pprof|"),
        ("--format svg", 2, "not 'svg'"),
        ("--format pprof --type Item", 2, "whole heap"),
        ("--format dot --by holder", 2, "doesn't take --by"),
        ("--format folded --json", 2, "name a file"),
        ("--format pprof --by site -o out", 1, "PYTHONTRACEMALLOC"),
        ("--format dot --type Itme -o out", 1, "Itme"),
        ("--format folded -o missing/out", 1, "No such file"),
        ("--format folded -o /dev/full", 1, "No space left"),
    ],
)
def test_a_failed_export_leaves_no_file(lab, shop, words, status, message):
    result = lab.pyheapq("export", shop, *words.split(), status=status)
    assert message in result.stderr
    assert result.stdout == ""
    assert list(lab.directory.iterdir()) == []


def test_only_a_whole_export_replaces_a_file_and_never_a_snapshot(lab, shop):
    copy = shutil.copy(shop, lab.directory / "copy.db")
    refusal = lab.pyheapq("export", shop, "--format", "folded", "-o", copy, status=1)
    assert "would be lost" in refusal.stderr
    assert copy.read_bytes() == shop.path.read_bytes()

    earlier = lab.write("out", "earlier")
    with contextlib.closing(sqlite3.connect(copy)) as db:
        db.executescript("DELETE FROM object WHERE id = 1000")
    lab.pyheapq("export", copy, "--format", "heapsnapshot", "-o", earlier, status=1)
    assert earlier.read_text() == "earlier"
    (row,) = lab.rows("export", shop, "--format", "heapsnapshot", "-o", earlier)
    assert row["bytes"] == earlier.stat().st_size > 1000
