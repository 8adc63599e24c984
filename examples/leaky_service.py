"""A request handler that leaks: it remembers every session, and forgets none.

It takes a number of requests to serve from each line of its input, so that a script can take
snapshots in between. scripts/demo does that.
"""

from __future__ import annotations

import functools
import json
import secrets
import sys


class Session:
    def __init__(self, user: str) -> None:
        self.user = user
        self.history: list[bytes] = []


SESSIONS: dict[str, Session] = {}


@functools.lru_cache(maxsize=256)
def catalogue_page(number: int) -> list[dict[str, str]]:
    """A cache that is big but bounded, and so no leak."""
    return [{"title": f"item {number}.{item}"} for item in range(60)]


def handle(request: int) -> None:
    session = SESSIONS[secrets.token_hex(8)] = Session(f"user{request % 1000}")
    session.history.append(json.dumps(catalogue_page(request % 256)).encode())


def main() -> None:
    served = 0
    for line in sys.stdin:
        for _ in range(int(line)):
            handle(served)
            served += 1
        print(f"{served:,} requests served", flush=True)


if __name__ == "__main__":
    main()
