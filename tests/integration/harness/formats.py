"""Snapshots in other forms than the one that pyheapdump writes."""

import contextlib
import shutil
import sqlite3

from harness.matrix import REPOSITORY
from harness.snapshot import Snapshot

# The columns of format 1 that have no namesake in today's, or another meaning.
FORMAT_1_COLUMNS = {
    ("holder", "path"): "(SELECT path FROM today.route WHERE id = route)",
    ("holder", "retained_count"): "count",
    ("root", "label"): "label + (SELECT max(id) FROM today.string)",
}


def in_format_1(snapshot):
    """The same heap in the tables of format 1, which lack the indexes of frames. It is for heaps
    that the fixture of that format doesn't have."""
    path = snapshot.path.with_suffix(".format1.db")
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.executescript((REPOSITORY / "schema" / "format1.sql").read_text())
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        db.execute("ATTACH ? AS today", [str(snapshot)])
        for (table,) in tables:
            names = [row[1] for row in db.execute(f"PRAGMA main.table_info({table})")]
            columns = ", ".join(FORMAT_1_COLUMNS.get((table, name), name) for name in names)
            db.execute(f"INSERT INTO main.{table} SELECT {columns} FROM today.{table}")
        db.executescript(f"""
            INSERT INTO main.string
            SELECT id + (SELECT max(id) FROM today.string), path FROM today.route;
            UPDATE main.fact SET value = 1 WHERE key = 'format';
            PRAGMA main.user_version = 1;
            PRAGMA main.application_id = {snapshot.value("PRAGMA application_id")};
        """)
    return Snapshot(path)


def with_page_size(snapshot, size):
    """A copy whose pages SQLite has laid out itself."""
    path = shutil.copy(snapshot, snapshot.path.with_suffix(f".{size}.db"))
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(f"PRAGMA synchronous = OFF; PRAGMA page_size = {size}; VACUUM")
    return Snapshot(path)
