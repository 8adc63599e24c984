"""A target's side of the harness: it reports facts as JSON, and waits to be told to go on."""

import json
import os

PR_SET_THP_DISABLE = 41


def announce(**facts):
    """Reports, and carries on at once."""
    line = json.dumps(facts).encode() + b"\n"
    while line:
        line = line[os.write(1, line) :]


def wait():
    """Blocks in read() until the test calls step(). Exits if the test has gone."""
    if not os.read(0, 1):
        os._exit(0)


def report(**facts):
    announce(**facts)
    wait()


def forbid_huge_pages():
    """Or one touch can make 2 MiB resident, and khugepaged changes RSS and un-shares pages."""
    import ctypes  # which most targets don't load

    ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)
