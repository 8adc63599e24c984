"""A preloaded gunicorn under load, near its limit. `scripts/test --stress` runs every round."""

import contextlib
import itertools
import os
import threading

import pytest

from harness import cgroups, matrix, web
from harness.harm import Footprint

ROUNDS = 10 if os.environ.get("PYHEAP_STRESS") == "full" else 2
WORKERS = 4
LEAKS_A_ROUND = 40

APPLICATION = """
    import gc, os, flask, records

    CATALOGUE = records.fill(110) + [b"x" * 80_000_000]
    RECEIPTS = []
    app = flask.Flask(__name__)
    app.get("/look/<int:number>", endpoint="look")(lambda number: CATALOGUE[number % 100].name)

    @app.get("/buy")
    def buy():
        RECEIPTS.append(os.urandom(50_000))
        return str(os.getpid())

    gc.freeze()
"""


@contextlib.contextmanager
def load(server):
    """Yields a list that fills with the requests that fail."""
    failures, done = [], threading.Event()

    def ask():
        for number in itertools.count():
            try:
                server.get(f"/look/{number}")
            except Exception as failure:
                failures.append(failure)
            if done.wait(0.005):
                return

    clients = [threading.Thread(target=ask) for _ in range(WORKERS)]
    for client in clients:
        client.start()
    try:
        yield failures
    finally:
        done.set()
        for client in clients:
            client.join()


def serve(lab, python, dump):
    """Calls `dump` in each round. Returns the tree's PSS at the end, and the busiest worker."""
    with cgroups.opened(cgroups.MemoryGroup, lab) as group:
        server = web.gunicorn(
            lab, python, WORKERS, "shop_app:app", "--preload", prefix=group.prefix
        )
        workers, buyers = server.workers, []
        for number in range(1000):  # until every worker has written to all that it is going to
            server.get(f"/look/{number}")
        group.limit(group.held() * 3 // 2)
        with load(server) as failures:
            for number in range(ROUNDS):
                dump(server, number, group)
                if number < ROUNDS - 1:
                    buyers += [int(server.get("/buy")) for _ in range(LEAKS_A_ROUND)]
        assert failures == []
        assert server.workers == workers
        assert group.kills() == 0
        return Footprint.of(server.master.pid).sizes["Pss"], max(workers, key=buyers.count)


@pytest.mark.skipif(matrix.SANITIZED, reason="ASan's own memory is in no budget")
def test_dumping_every_worker_again_and_again_costs_the_service_nothing(lab, libraries_python):
    def dump(server, number, group):
        inside = group.prefix if number % 2 else []
        options = ["--children", "--max-pause", "20s"]
        lab.pyheapdump("-p", server.master.pid, *options, f"round{number}", prefix=inside)

    lab.write("shop_app.py", APPLICATION)
    undisturbed, _ = serve(lab, libraries_python, lambda *_: None)
    dumped, worker = serve(lab, libraries_python, dump)
    print(f"PSS: {undisturbed:,} bytes without dumps, {dumped:,} with")
    assert dumped == pytest.approx(undisturbed, rel=0.02)
    ends = [f"round{number}/{worker}.db" for number in (0, ROUNDS - 1)]
    assert lab.rows("diff", *ends, "--by", "holder")[0]["holder"].startswith("shop_app.RECEIPTS")
