"""ROWS is a container that is caught in the middle of a change. The argument says which."""

import random
import sys

from probe import announce, report

COUNT = 20000
HOW = sys.argv[1]


class Row:
    def __init__(self, number):
        self.name = Name(number)

    def __lt__(self, other):
        return self.name < other.name


class Name:
    def __init__(self, number):
        self.number = number

    def __lt__(self, other):
        pause_at("merge", 12 * COUNT)
        pause_at("start", 1)
        return self.number < other.number


def pause_at(moment, count, calls={}):  # noqa: B006 (it counts)
    calls[moment] = calls.get(moment, 0) + 1
    if HOW.endswith(moment) and calls[moment] == count:
        report()


def name_of(row):
    pause_at("keys", COUNT - 10)
    return Name(row.name.number) if "fresh" in HOW else row.name


numbers = random.Random(1).sample(range(COUNT), COUNT)
ROWS = [Row(number) for number in numbers]
if "exact" in HOW:
    ROWS = ROWS[:]
report(count=COUNT, rows=id(ROWS))
ROWS.sort(key=name_of if "key" in HOW else None)
announce(finished=True)
