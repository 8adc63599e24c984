"""Wrong usage, and files that are not sound snapshots."""

import contextlib
import os
import random
import re
import shutil
import sqlite3

import pytest

ONE_FILE = [
    ("summary",),
    ("suspects",),
    ("top-types",),
    ("dominators", "--depth", "0"),
    ("retained", "__main__.ROWS"),
    ("retained", "--type", "Item"),
    ("objects", "--type", "Item"),
    ("show", "__main__.ROWS[3]"),
    ("sample", "__main__.ROWS"),
    ("referrers", "__main__.ROWS[3]"),
    ("path", "__main__.ROWS[3].name"),
    ("path", "--type", "str"),
    ("garbage",),
    ("threads",),
    ("waste",),
    ("memory",),
    ("sites",),
    ("report", "-o", "exported"),
    ("export", "--format", "heapsnapshot", "-o", "exported"),
    ("export", "--format", "pprof", "-o", "exported"),
    ("export", "--format", "dot", "--type", "Item", "-o", "exported"),
    ("sql", "SELECT count(*) FROM refs"),
]


def every_command(path, sound):
    yield from ((name, path, *rest) for name, *rest in ONE_FILE)
    yield from (("diff", sound, path), ("churn", sound, path), ("trend", path, sound, path))
    yield "processes", sound, path


def edited(lab, snapshot, script):
    copy = shutil.copy(snapshot, lab.directory / "edited.db")
    with contextlib.closing(sqlite3.connect(copy)) as db:
        db.executescript(script)
    return copy


def test_every_command_has_help_with_an_example(lab):
    names = re.findall(r"^  ([a-z-]+) {2,}\w", lab.pyheapq("--help").stdout, re.MULTILINE)
    assert set(names) == {command[0] for command in every_command("a", "b")} | {"writers", "browse"}
    for name in names:
        assert f"\n  pyheapq {name} " in lab.pyheapq(name, "--help").stdout
    assert lab.pyheapq("help", "diff").stdout == lab.pyheapq("diff", "-h").stdout
    assert re.fullmatch(r"pyheapq \d+\.\d+\.\d+\n", lab.pyheapq("--version").stdout)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "no command"),
        ("suspect FILE", "Did you mean 'suspects'?"),
        ("types FILE", "Did you mean 'top-types'?"),
        ("heap.db summary", "comes before the file"),
        ("summary", "needs 1 snapshot"),
        ("summary FILE more", "unexpected argument 'more'"),
        ("summary FILE --jsno", "Did you mean '--json'?"),
        ("summary FILE --json --csv", "one of --json and --csv"),
        ("summary FILE --depth 2", "doesn't take --depth"),
        ("top-types FILE -n -1", "whole number"),
        ("top-types FILE -n", "needs a value"),
        ("top-types FILE --sort name", "size|count|retained"),
        ("show FILE", "needs an argument"),
        ("objects FILE", "needs --type"),
        ("retained FILE", "an object or --type"),
        ("path FILE sys --type str", "either"),
        ("diff FILE", "needs 2 snapshots"),
        ("diff FILE FILE --fail-over much", "takes a size"),
        ("trend FILE FILE", "at least 3 snapshots"),
    ],
)
def test_wrong_usage(lab, shop, words, message):
    result = lab.pyheapq(*(shop if word == "FILE" else word for word in words.split()), status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_options_go_anywhere(lab, shop):
    expected = lab.pyheapq("top-types", shop, "-n", 3, "--json").stdout
    assert lab.pyheapq("top-types", "--json", "-n3", shop).stdout == expected
    assert lab.pyheapq("--limit=3", "--json", "top-types", "--", shop).stdout == expected


@pytest.mark.parametrize(
    "name", ["a b.db", "café.db", "what?mode=rw#1%41.db", ":memory:", "file:x"]
)
def test_odd_file_names(lab, shop, name):
    shutil.copy(shop, lab.directory / name)
    assert lab.rows("top-types", name) == lab.rows("top-types", shop)
    assert os.listdir(lab.directory) == [name]


def test_files_that_are_no_snapshots(lab, shop):
    whole = shop.path.read_bytes()
    contents = {"empty": b"", "text": b"hello\n" * 50, "head": whole[:60], "half": whole[:-5000]}
    for name, content in contents.items():
        (lab.directory / name).write_bytes(content)
    os.mkfifo(lab.directory / "pipe")
    (lab.directory / "folder").mkdir()
    with contextlib.closing(sqlite3.connect(lab.directory / "foreign")) as db:
        db.execute("CREATE TABLE objects(id)")
    messages = {
        "missing": "No such file",
        "empty": "it is empty",
        "text": "not an SQLite database",
        "head": "truncated",
        "half": "truncated",
        "pipe": "not a regular file",
        "folder": "a directory",
        "foreign": "another program's database",
        shutil.move(edited(lab, shop, "PRAGMA user_version = 0"), lab.directory / "zero"): "format",
        edited(lab, shop, "PRAGMA user_version = 99"): "newer",
    }
    for name, message in messages.items():
        result = lab.pyheapq("summary", name, status=1)
        assert message in result.stderr
        assert len(result.stderr.splitlines()) == 2, "a cause and a remedy"
    assert not (lab.directory / "missing").exists()


def test_a_full_disk_is_a_failure(lab, shop):
    redirect = ("sh", "-c", 'exec "$@" > /dev/full', "sh")
    assert "No space left" in lab.pyheapq("top-types", shop, prefix=redirect, status=1).stderr


def test_a_view_cannot_stand_in_for_a_table(lab, shop):
    endless = """
        DROP TABLE total;
        CREATE VIEW total AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
        SELECT 'type' AS grouping, i AS name, i AS count, i AS size, i AS retained, 0 AS native
        FROM n
    """
    assert "'total'" in lab.pyheapq("top-types", edited(lab, shop, endless), status=1).stderr


@pytest.mark.parametrize(
    ("script", "warning"),
    [
        ("INSERT INTO fact VALUES ('partial', 'some pages were lost')", "some pages were lost"),
        ("UPDATE fact SET value = 'torn' WHERE key = 'consistency'", "torn"),
    ],
)
def test_every_command_warns_of_a_partial_snapshot(lab, shop, script, warning):
    for command in every_command(edited(lab, shop, script), shop):
        assert re.search(f"warning: .*{warning}", lab.pyheapq(*command).stderr), command


def assert_survives(lab, path, sound):
    """Returns how many commands noticed the damage."""
    noticed = 0
    for command in every_command(path, sound):
        result = lab.pyheapq(*command, status=None)
        assert result.returncode in (0, 1), (command, result.stderr)
        assert result.returncode == 0 or result.stdout == ""
        assert "\x1b" not in result.stdout + result.stderr
        noticed += "damaged" in result.stderr
    return noticed


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE object SET parent = id, dominator = id",
        "UPDATE object SET dominator = -5, parent = 1e12",
        "UPDATE object SET id = 1900000000 WHERE id = 5",
        "DELETE FROM object WHERE id % 7 = 0",
        "UPDATE object SET size = 9e18, retained = -1, type = 1e9",
        "UPDATE edge SET dst = dst + 4000000000",
        "UPDATE edge SET form = 255, dst = NULL",
        "UPDATE holder SET parent = id",
        "INSERT INTO holder_owner VALUES (1, 1e9)",
        "UPDATE route SET parent = id",
        "UPDATE route SET kind = 99 WHERE id % 2",
        "UPDATE route SET text = printf('%.*c', 5000, 'x')",
        "DELETE FROM route WHERE id % 2",
        "UPDATE root SET object = object + 10000000",
    ],
)
def test_impossible_contents_are_reported(lab, shop, script):
    assert assert_survives(lab, edited(lab, shop, script), shop) > 0


def test_paths_that_go_round_in_circles_are_reported(lab, shop):
    """Each of these hops is a real reference, and no holder has a pattern to stop at."""
    script = """
        UPDATE holder SET flags = 128;
        UPDATE object SET parent = back.dst
        FROM (SELECT a.src, a.dst FROM edge AS a JOIN edge AS b ON b.src = a.dst AND b.dst = a.src
              WHERE a.form & 7 = 0 AND b.form & 7 = 0) AS back
        WHERE back.src = object.id
        """
    result = lab.pyheapq("path", edited(lab, shop, script), "--type", "type", status=1)
    assert "a circle" in result.stderr


def test_forged_text_and_sizes_do_no_harm(lab, shop):
    script = """
        UPDATE string SET text = text || CAST(x'1b5b32ff' AS TEXT) WHERE id % 3 = 0;
        UPDATE route SET text = char(27) || substr(text, 2) WHERE length(text) > 5 AND id % 2;
        UPDATE holder SET size = 1 << 57, flags = id, form = id;
        UPDATE type SET name = name || char(27) WHERE name != '__main__.Item' AND name != 'str';
        UPDATE detail SET name = char(27), file = '/' || char(27), line = -1;
        UPDATE fact SET value = char(27) || '[2J';
    """
    assert_survives(lab, edited(lab, shop, script), shop)


@pytest.mark.parametrize("seed", range(3))
def test_random_damage_does_no_harm(lab, shop, seed):
    chance = random.Random(seed)
    content = bytearray(shop.path.read_bytes())
    for _ in range(30 * 10**seed):
        content[chance.randrange(32768, len(content))] = chance.randrange(256)
    (lab.directory / "damaged.db").write_bytes(content)
    assert_survives(lab, "damaged.db", shop)
