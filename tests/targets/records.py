"""Small objects, until the process has so many MiB. Each step reports again."""

import sys

from probe import report


class Record:
    def __init__(self, number):
        self.name = f"record {number}"
        self.tags = [number + 0.5, str(number) * 30]


def resident():
    with open("/proc/self/statm") as counts:
        return int(counts.read().split()[1]) * 4096


def fill(mebibytes):
    made = []
    while resident() < mebibytes << 20:
        made.extend(Record(number) for number in range(5000))
    return made


if __name__ == "__main__":
    RECORDS = fill(int(sys.argv[1]))
    while True:
        report(records=len(RECORDS))
