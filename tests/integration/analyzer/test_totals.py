"""summary, top-types, objects, retained, dominators, waste and sql."""

import csv
import io

import pytest


def test_summary_has_the_totals_and_the_completeness(lab, shop):
    facts = {row["key"]: row["value"] for row in lab.rows("summary", shop)}
    assert facts["size"] == shop.value("SELECT sum(size) FROM objects")
    assert facts["objects"] == shop.value("SELECT count(*) FROM objects")
    generations = lab.query("summary", shop)["generations"]
    assert sum(row["count"] for row in generations) == facts["objects"]
    result = lab.pyheapq("summary", shop)
    for expected in (f"{facts['objects']:,} objects", "clean", "Unexplained", "collector is OFF"):
        assert expected in result.stdout
    assert result.stderr == ""


@pytest.mark.parametrize("by", ["type", "module", "generation"])
@pytest.mark.parametrize("sort", ["size", "count", "retained"])
def test_top_types_is_sorted_and_adds_up(lab, shop, by, sort):
    rows = lab.rows("top-types", shop, "--by", by, "--sort", sort, "-n", 0)
    assert [row[sort] for row in rows] == sorted((row[sort] for row in rows), reverse=True)
    assert sum(row["size"] for row in rows) == shop.meta["size"]
    assert all(row["size"] <= row["retained"] <= shop.meta["size"] for row in rows)
    assert len({row[by] for row in rows}) == len(rows)


def test_a_list_has_twenty_rows_and_says_that_it_has_more(lab, shop):
    answer = lab.query("top-types", shop)
    assert (answer["format"], answer["command"]) == (1, "top-types")
    assert (len(answer["rows"]), answer["rows_truncated"]) == (20, True)
    assert not lab.query("top-types", shop, "-n", 0)["rows_truncated"]
    assert "more (-n 0 lists all)" in lab.pyheapq("top-types", shop).stdout
    assert "-n 0" in lab.pyheapq("top-types", shop, "--csv").stderr


def test_csv_has_the_rows_of_json(lab, shop):
    arguments = ("objects", shop, "--type", "__main__.Item", "-n", 5)
    table = list(csv.DictReader(io.StringIO(lab.pyheapq(*arguments, "--csv").stdout)))
    rows = lab.rows(*arguments)
    assert [list(row) for row in table] == [list(row) for row in rows]
    for key in ("address", "retained", "path"):
        assert [row[key] for row in table] == [str(row[key]) for row in rows]


@pytest.mark.parametrize("name", ["__main__.Item", "Item", "item", "__MAIN__.ITEM", "*.It?m"])
def test_objects_lists_the_biggest_instances(lab, shop, name):
    query = "SELECT retained FROM objects WHERE type = '__main__.Item' ORDER BY 1 DESC LIMIT 20"
    assert [row["retained"] for row in lab.rows("objects", shop, "--type", name)] == shop.column(
        query
    )


def test_a_doubtful_type_name_gets_the_candidates(lab, shop):
    ambiguous = lab.pyheapq("objects", shop, "--type", "Link", status=1).stderr
    assert "__main__.Link" in ambiguous
    assert "shop.models.Link" in ambiguous
    assert "__main__.Item" in lab.pyheapq("objects", shop, "--type", "Iten", status=1).stderr


@pytest.mark.parametrize("path", ["__main__.ROWS[3]", "__main__.ROWS", "__main__.LONG", "__main__"])
def test_retained_by_type_adds_up_to_the_retained_size(lab, shop, path):
    expected = lab.query("show", shop, path)["object"]["retained"]
    assert sum(row["size"] for row in lab.rows("retained", shop, path, "-n", 0)) == expected


def test_retained_has_what_objects_hold_jointly(lab, shop):
    def items(*arguments):
        rows = lab.rows("retained", shop, *arguments)
        return sum(row["count"] for row in rows if row["type"] == "__main__.Item")

    assert items("__main__.BY_ID") == items("__main__.BY_RANK") == 0
    assert items("__main__.BY_ID", "__main__.BY_RANK") == 100
    assert items("__main__.ROWS", "__main__.ROWS", "__main__.ROWS[3]") == 300
    assert items("__main__.CACHE[*]") == 200
    assert items("--type", "Item") == 601


def test_dominators_are_the_biggest_within_the_depth(lab, shop):
    """They are ranked with the native bytes of all that they dominate."""
    weights = dict(shop.tuples("SELECT id, retained FROM objects"))
    dominators = dict(shop.tuples("SELECT id, dominator FROM objects"))
    for holder, native in shop.tuples("SELECT id, native FROM objects WHERE native > 0"):
        while holder is not None:
            weights[holder] += native
            holder = dominators[holder]
    at_the_top = [weight for key, weight in weights.items() if dominators[key] is None]
    for depth, candidates in ((1, at_the_top), (0, weights.values())):
        rows = lab.rows("dominators", shop, "--depth", depth, "-n", 30)
        biggest = sorted(candidates, reverse=True)[:30]
        assert [row["retained"] + row["native"] for row in rows] == biggest
    assert "__main__.LONG" in [row["path"] for row in lab.rows("dominators", shop)]


def test_dominators_of_an_object_are_indented_under_their_own(lab, shop):
    lines = lab.pyheapq("dominators", shop, "__main__.SETTINGS").stdout.splitlines()
    outer, inner = (line for line in lines if "['retries']" in line)
    assert inner.endswith("__main__.SETTINGS['retries'][0]")
    assert inner.index("__main__") == outer.index("__main__") + 2


def test_waste_names_the_holder_and_the_gain(lab, shop):
    wasted = {(row["kind"], row["holder"]): row["wasted"] for row in lab.rows("waste", shop)}
    assert wasted["duplicate", "__main__.COPIES[*]"] == 1999 * shop.facts["copy_size"]
    assert wasted["empty", "__main__.EMPTY[*]"] == 2000 * shop.facts["empty_size"]
    gain = wasted["overallocated", "__main__.SHRUNK"]
    assert gain == pytest.approx(shop.facts["shrunk_size"], rel=0.01)


def test_sql_gives_the_columns_and_all_rows(lab, shop):
    query = "SELECT address, size / 2.0 AS half, NULL AS none, type FROM objects LIMIT 50"
    assert lab.rows("sql", shop, query) == shop.rows(query)
    assert len(lab.rows("sql", shop, query, "-n", 3)) == 3
    assert lab.rows("sql", shop, "SELECT 1 AS a, x'00ff' AS a") == [{"a": 1, "a:2": "00ff"}]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM object",
        "CREATE TEMP TABLE scratch(a)",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "PRAGMA user_version = 7",
        "SELECT 1; DELETE FROM object",
        "SELECT nonsense FROM objects",
    ],
)
def test_sql_can_only_read(lab, shop, query):
    before = shop.path.read_bytes()
    result = lab.pyheapq("sql", shop, query, status=1)
    assert result.stdout == ""
    assert result.stderr.startswith("pyheapq: ")
    assert shop.path.read_bytes() == before
    assert list(lab.directory.iterdir()) == []


def test_names_from_the_target_stay_text(lab, shop):
    arguments = ("show", shop, "__main__.ODD")
    names = [row["type"] for row in lab.rows(*arguments)]
    assert names[:4] == ["=1+1", '\\x1b[31mred", "x', "two\\x0alines", "café \\u202e"]
    assert "\x1b" not in lab.pyheapq(*arguments).stdout
    table = csv.DictReader(io.StringIO(lab.pyheapq(*arguments, "--csv").stdout))
    assert [row["type"] for row in table][:4] == ["'=1+1", *names[1:4]]
    escaped = lab.rows("sql", shop, "SELECT CAST(x'1bff41' AS TEXT) AS raw")
    assert escaped == [{"raw": "\\x1b\\xffA"}]
