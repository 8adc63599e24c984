"""A table in memory from which nothing is deleted, beside another that stays as it is."""

import sqlite3


def insert(connection, rows):
    with connection:
        connection.execute("CREATE TABLE IF NOT EXISTS lines (text)")
        connection.executemany("INSERT INTO lines VALUES (?)", [("entry " * 100,)] * rows)
    return connection


POSTCODES = insert(sqlite3.connect(":memory:"), 20_000)
AUDIT = sqlite3.connect(":memory:")


def grow():
    for _ in range(8):
        insert(sqlite3.connect(":memory:"), 1000).close()
        insert(AUDIT, 5000)


def drop():
    AUDIT.close()
