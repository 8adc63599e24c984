"""A worker that imports uploads for ever, and whose RSS keeps growing. docs/guide.md finds why."""

from __future__ import annotations

import functools
import itertools
import os
import random
import time

FAILURES: list[Exception] = []


@functools.lru_cache(maxsize=256)
def price_list(customer: int) -> dict[int, float]:
    return {article: random.uniform(1, 100) for article in range(2000)}


def import_upload(job: int) -> float:
    upload = os.urandom(100_000)
    if job % 10 == 0:
        raise ValueError(f"job {job}: bad checksum")
    prices = price_list(job % 101)
    return sum(prices[article] for article in upload[:100])


def main() -> None:
    print(f"working, as process {os.getpid()}", flush=True)
    for job in itertools.count():
        try:
            import_upload(job)
        except ValueError as error:
            FAILURES.append(error)
        time.sleep(0.02)


if __name__ == "__main__":
    main()
