"""Snapshots of a Python process's heap, and what grew between two of them.

    with pyheapdump.snapshot() as before:
        work()
        with pyheapdump.snapshot() as after:
            print(pyheapdump.diff(before, after).findings)

The work is done by the programs `pyheapdump` and `pyheapq`, which are installed with this module.
"""

from pyheapdump._answers import Diff, Finding, diff, query
from pyheapdump._programs import Error, SnapshotWarning
from pyheapdump._snapshots import Snapshot, snapshot

__all__ = ["Diff", "Error", "Finding", "Snapshot", "SnapshotWarning", "diff", "query", "snapshot"]
