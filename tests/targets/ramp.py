"""Takes memory at 500 MiB a second until it is killed, or has as many MiB as its argument."""

import itertools
import sys
import time

from probe import report

BATCHES = []

report()
for _ in range(int(sys.argv[1])) if sys.argv[1:] else itertools.count():
    due = time.monotonic() + 1 / 500
    BATCHES.append(b"x" * (1 << 20))
    time.sleep(max(0, due - time.monotonic()))
report()
