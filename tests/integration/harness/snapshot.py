"""A snapshot, read through its public SQL views. It can stand wherever a path can."""

import sqlite3
from functools import cached_property
from pathlib import Path

OF_THE_COPY = {
    "time",
    "pause_seconds",
    "total_pause_seconds",
    "stops",
    "copied_bytes",
    "bulk_bytes",
    "trigger",
    # Others map its files too.
    "pss",
    "private",
}


class Snapshot:
    def __init__(self, path, dumped=None):
        self.path = Path(path)
        self.dumped = dumped  # the finished pyheapdump, for what it printed

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    @cached_property
    def db(self):
        db = sqlite3.connect(self.path.as_uri() + "?mode=ro", uri=True)
        db.row_factory = sqlite3.Row
        return db

    @cached_property
    def meta(self):
        return dict(self.tuples("SELECT key, value FROM meta"))

    @cached_property
    def content(self):
        """All that it says of the process, by table, and nothing of how the copy went."""
        names = self.column("SELECT name FROM sqlite_master WHERE type = 'table'")
        tables = {name: self.tuples(f"SELECT * FROM {name}") for name in names}
        # Others map its files too, so what is shared may change. The kernel may drop their pages.
        tables["memory"] = self.tuples("SELECT category, bytes, swap FROM memory")
        for name in ("memory", "memory_detail"):
            tables[name] = [row for row in tables[name] if row[0] != "files"]
        tables["fact"] = {key: value for key, value in tables["fact"] if key not in OF_THE_COPY}
        tables["fact"]["rss"] -= self.value("SELECT bytes FROM memory WHERE category = 'files'")
        return tables

    def assert_equals(self, other):
        ours, theirs = self.content, other.content
        assert ours["fact"] == theirs["fact"], ours["fact"].items() ^ theirs["fact"].items()
        differing = [name for name in theirs if ours[name] != theirs[name]]
        assert differing == [], differing

    def tuples(self, query, *parameters):
        return [tuple(row) for row in self.db.execute(query, parameters)]

    def rows(self, query, *parameters):
        return [dict(row) for row in self.db.execute(query, parameters)]

    def column(self, query, *parameters):
        return [row[0] for row in self.db.execute(query, parameters)]

    def value(self, query, *parameters):
        (value,) = self.column(query, *parameters)
        return value

    def count(self, type_name):
        """The live instances of a type."""
        return self.value("SELECT count(*) FROM objects WHERE type = ? AND NOT garbage", type_name)

    def object(self, address):
        rows = self.rows("SELECT * FROM objects WHERE address = ?", address)
        assert len(rows) == 1, f"{len(rows)} objects at {address:#x}"
        return rows[0]

    def refs(self, address):
        """An object's references, each with the address and type of what it refers to."""
        return self.rows(
            "SELECT kind, label, label_kind, address, type FROM refs JOIN objects ON id = dst"
            " WHERE src = ?",
            self.object(address)["id"],
        )

    def referrers(self, address):
        return self.rows(
            "SELECT kind, label, label_kind, address, type FROM refs JOIN objects ON id = src"
            " WHERE dst = ?",
            self.object(address)["id"],
        )

    def roots(self, address):
        query = "SELECT kind, label FROM roots WHERE object = ?"
        return self.rows(query, self.object(address)["id"])
