"""A snapshot of every released format opens, whole. The answers are those of format1.py."""

import pytest

from harness.matrix import REPOSITORY

FORMAT_1 = REPOSITORY / "tests" / "fixtures" / "format1.db.zst"
VIEWS = {
    "objects": "id, address, type, type_id, size, retained, native, dominator, holder, refcount,"
    " immortal, garbage, generation, length, value, detail",
    "refs": "src, dst, kind, label, label_kind",
    "roots": "object, kind, label",
    "types": "id, name, count, size, retained, file, line",
    "holders": "id, parent, name, path, type, count, size, retained, native",
    "holder_owners": "holder, owner",
    "ledger": "category, bytes, swap, shared",
    "allocations": "object, depth, file, line",
    "meta": "key, value",
}


@pytest.mark.parametrize("view", VIEWS)
def test_the_views_have_their_columns_and_rows(lab, view):
    assert lab.rows("sql", FORMAT_1, f"SELECT {VIEWS[view]} FROM {view} LIMIT 1") != []


def test_the_commands_give_the_same_answers(lab):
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
