"""Relations that have been executed, and of whose results only one page is ever fetched."""

import duckdb

DATABASE = duckdb.connect(config={"threads": 1})
DATABASE.execute("CREATE TABLE trips AS SELECT range id, random() fare FROM range(1000000)")
PAGERS = []


def grow():
    for _ in range(8):
        result = DATABASE.sql("SELECT id, fare * 2 FROM trips WHERE id < 250000").execute()
        result.fetchmany(20)
        PAGERS.append(result)


def drop():
    PAGERS.clear()
