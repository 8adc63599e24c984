"""The two promises: what a release offered keeps working, and what it wrote opens, whole."""

import pytest

from harness import promises

FORMAT_1 = promises.FIXTURES / "format1.db.zst"


@pytest.mark.parametrize("kind", ["fixture", "fresh"])
@pytest.mark.parametrize("script", sorted(promises.FIXTURES.glob("*.jsonl")), ids=lambda p: p.stem)
def test_a_releases_commands_keep_their_statuses_and_keys(lab, script, kind):
    words = promises.fresh_words(lab, script) if kind == "fresh" else promises.fixture_words(script)
    entries = [entry for entry in promises.read_script(script) if kind in entry]
    assert entries
    for entry in entries:
        status, keys = promises.play(lab, entry["run"], words)
        missing = set(entry[kind]["keys"]) - keys
        if kind == "fresh":
            # Whether a new process has, say, survivors in empty arenas is chance. It has rows.
            by_chance = [key for key in missing if key.endswith("[]") and key != "rows[]"]
            missing = {key for key in missing if not key.startswith(tuple(by_chance))}
        assert (status, missing) == (entry[kind]["status"], set()), entry["run"]


@pytest.mark.parametrize(
    "view",
    ["objects", "refs", "roots", "types", "holders", "holder_owners", "ledger", "allocations"],
)
def test_the_views_have_rows(lab, view):
    assert lab.rows("sql", FORMAT_1, f"SELECT * FROM {view} LIMIT 1") != []


def test_holders_are_matched_across_formats(lab):
    """The same program has the same holders, whether their hops were stored or are guessed."""
    fresh = promises.fresh_words(lab, promises.FIXTURES / "format1.jsonl")["HEAP"]
    assert fresh.meta["format"] > 1
    for pair in ((FORMAT_1, fresh), (fresh, FORMAT_1)):
        changed = [row["holder"] for row in lab.rows("diff", *pair, "--min-size", "4K")]
        assert not [name for name in changed if "SESSIONS" in name or "<work>" in name]
    assert lab.rows("suspects", fresh)[0]["holder"] == "__main__.SESSIONS"


def test_the_commands_give_the_same_answers(lab):
    """They are those of format1.py."""
    meta = {row["key"]: row["value"] for row in lab.rows("summary", FORMAT_1)}
    assert (meta["format"], meta["gc_enabled"]) == (1, 0)
    types = lab.rows("top-types", FORMAT_1, "-n", 0)
    assert sum(row["size"] for row in types) == meta["size"]
    assert [row["count"] for row in types if row["type"] == "__main__.Session"] == [600]
    first = lab.rows("suspects", FORMAT_1)[0]
    assert (first["holder"], first["entries"]) == ("__main__.SESSIONS", 600)
    freed = lab.rows("retained", FORMAT_1, "__main__.SESSIONS")
    assert (sum(row["size"] for row in freed), first["retained"]) == (953976, 957420)
    assert "batch" in lab.pyheapq("threads", FORMAT_1).stdout
    garbage = [row for row in lab.rows("garbage", FORMAT_1, "-n", 0) if row["type"] == "bytes"]
    assert ("collectable", 5033) in [(row["kind"], row["size"]) for row in garbage]
    assert lab.rows("waste", FORMAT_1)[0]["holder"] == "__main__.SESSIONS[*].state"
    assert sum(row["bytes"] for row in lab.rows("memory", FORMAT_1)) == meta["rss"]
    assert lab.rows("sites", FORMAT_1)[0]["line"] == 14


@pytest.mark.parametrize("name", ["format2", "format2-brief"])
def test_format_2_gives_the_same_findings(lab, name):
    """They are those of format2.py."""
    snapshot = promises.FIXTURES / f"{name}.db.zst"
    meta = {row["key"]: row["value"] for row in lab.rows("summary", snapshot)}
    assert (meta["format"], meta["pyheapdump_version"], meta["threads"]) == (2, "1.1.0", 9)
    assert sum(row["size"] for row in lab.rows("top-types", snapshot, "-n", 0)) == meta["size"]
    assert sum(row["bytes"] for row in lab.rows("memory", snapshot)) == meta["rss"]
    sessions, streams, *others = lab.rows("suspects", snapshot, "--min-size", "50K")
    assert (sessions["holder"], sessions["entries"]) == ("__main__.SESSIONS", 2000)
    assert sessions["mentioned_at"][0]["line"] == 21
    assert (streams["holder"], streams["native"] >> 10) == ("__main__.STREAMS", 819)
    assert [row["entries"] for row in others if row["kind"] == "threads"] == [8]
    assert [row["library"] for row in others if row["library"]] == ["/usr/bin/python3.11"]


def test_format_2_keeps_its_values_and_its_watch(lab):
    snapshot = promises.FIXTURES / "format2.db.zst"
    assert lab.query("sample", snapshot, "__main__.SESSIONS")["keys"] == "('GET', '/users/*')"
    assert [(row["line"], row["net"]) for row in lab.rows("writers", snapshot)] == [(21, 1391)]
    first = lab.rows("suspects", snapshot)[0]
    assert (first["allocated_at"][0]["line"], first["samples"]) == (17, 965)
