"""Each session opens the database, and stays with the pages that it has cached."""

import sqlite3


class Session:
    def __init__(self):
        self.connection = sqlite3.connect("articles.sqlite")
        self.connection.execute("SELECT max(body) FROM articles").fetchall()


def fill(connection, rows):
    with connection:
        connection.execute("CREATE TABLE articles (body)")
        connection.executemany("INSERT INTO articles VALUES (?)", [("word " * 100,)] * rows)
    return connection


fill(sqlite3.connect("articles.sqlite"), 2000).close()
INDEX = fill(sqlite3.connect(":memory:"), 25_000)
SESSIONS = []


def grow():
    for _ in range(24):
        Session().connection.close()
        SESSIONS.append(Session())


def drop():
    SESSIONS.clear()
