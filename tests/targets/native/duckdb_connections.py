"""A database in memory for each tenant, which is never closed."""

import duckdb


def open_database(rows):
    connection = duckdb.connect(config={"threads": 1})
    connection.execute("CREATE TABLE events AS SELECT range id, random() v FROM range(?)", [rows])
    connection.execute("SELECT id % 100, avg(v) FROM events GROUP BY 1").fetchall()
    return connection


CATALOG = open_database(1_000_000)
TENANTS = {}


def grow():
    for _ in range(5):
        TENANTS[f"tenant-{len(TENANTS)}"] = open_database(360_000)


def drop():
    TENANTS.clear()
