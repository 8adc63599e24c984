"""So many of each thing that a command lists, and after a step as many again.

crowd.py COUNT
"""

import asyncio
import gc
import sys
import threading
import types

from probe import report

DEPTH = 8
SHARED = bytes(5000)
NEVER = threading.Event()
LOOP = asyncio.new_event_loop()
TASKS = []
module = sys.modules["generated"] = types.ModuleType("generated")

# Each has its own names and line, so that nothing is grouped.
SOURCE = """
class Kind{n}:
    def __init__(self):
        self.payload = bytes(20_000)

def work{n}(depth, descend):
    mine{n} = Kind{n}()
    also{n} = mine{n}.payload
    descend(depth, also{n})

async def wait{n}(future):
    await future

alias{n} = SHARED
table{n} = [Kind{n}()]
joint{n} = [table{n}[0].payload]
"""


def add(number):
    def descend(depth, held):
        if depth > 0:
            descend(depth - 1, held)
        arrived.set()
        NEVER.wait()

    # Digits in names would make families of them.
    name = "".join(chr(ord("a") + int(digit)) for digit in str(number))
    exec(compile(SOURCE.format(n=name), f"{name}.py", "exec"), vars(module))
    arrived = threading.Event()
    work = getattr(module, f"work{name}")
    threading.Thread(target=work, args=(DEPTH, descend), name=name, daemon=True).start()
    arrived.wait()
    TASKS.append(LOOP.create_task(getattr(module, f"wait{name}")(LOOP.create_future())))
    garbage = getattr(module, f"Kind{name}")()
    garbage.itself = garbage


def main(count):
    gc.disable()
    module.SHARED = SHARED
    for start in (0, count):
        for number in range(start, start + count):
            add(number)
        LOOP.run_until_complete(asyncio.sleep(0))
        report()


main(int(sys.argv[1]))
