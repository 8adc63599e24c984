"""Payloads that are each held in one way: by a frame, or by a standard container."""

import asyncio
import collections
import contextvars
import functools
import threading
import time

from probe import report

PLACES = {}


def payload(name):
    made = bytes(1_000_000 + len(PLACES))
    PLACES[name] = id(made)
    return made


def loop(ready):
    items = payload("thread local variable")  # noqa: F841
    for _ in iter([payload("value stack"), None][::-1]):
        ready.set()
        time.sleep(3600)


def produce():
    held = payload("generator")
    yield
    yield held


async def handle(future):
    body = payload("coroutine")
    await future
    return body


def enclose():
    captured = payload("closure")
    return lambda: captured


def parse():
    document = payload("traceback")  # noqa: F841
    raise ValueError


@functools.lru_cache(maxsize=8)
def cached(key):
    return payload("lru_cache")


def catch():
    try:
        parse()
    except ValueError as error:
        return error


ready = threading.Event()
threading.Thread(target=loop, args=[ready], name="worker", daemon=True).start()
ready.wait()
GENERATOR = produce()
next(GENERATOR)
LOOP = asyncio.new_event_loop()
TASK = LOOP.create_task(handle(LOOP.create_future()))  # noqa: RUF006
LOOP.run_until_complete(asyncio.sleep(0))
FUTURE = LOOP.create_future()
FUTURE.set_result(payload("future"))
LISTENER = enclose()
ERROR = catch()
cached(1)
QUEUE = collections.deque([payload("deque")])
ORDERED = collections.OrderedDict({1: payload("ordered dict")})
PARTIAL = functools.partial(print, payload("partial"))
VARIABLE = contextvars.ContextVar("current_request")
CONTEXT = contextvars.copy_context()
CONTEXT.run(VARIABLE.set, payload("context"))
LOCAL = threading.local()
LOCAL.session = payload("threading.local")


def main():
    mine = payload("main local variable")  # noqa: F841
    report(**PLACES)


main()
