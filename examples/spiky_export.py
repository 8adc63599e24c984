"""A job that is small at its start and at its end, and takes 400 MiB for a moment in between."""

from __future__ import annotations

import os
import time


def export(count: int) -> int:
    pages = []
    for _ in range(count):
        pages.append(os.urandom(100) * 1000)
    time.sleep(0.1)
    return sum(map(len, pages))


if __name__ == "__main__":
    print(f"exported {export(4200)} bytes")
