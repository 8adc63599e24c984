"""Serves shop.app between reports. Its argument has the interpreter rewrite the bytecode."""

import dis
import itertools
import sys

import shop.app
import shop.other

from probe import report

OWN = []  # __main__.OWN: also defines


def trace(frame, event, argument):
    frame.f_trace_opcodes = sys.argv[1] == "opcodes"
    return trace


def spin():
    """The JIT puts an executor in place of the loop's jump, which the last line comes after."""
    total = 0
    for turn in range(20_000):
        total += turn
    OWN.extend([bytearray(1000) for _ in range(200)])  # __main__.OWN: adds


def rewritten():
    """The opcodes that only a running interpreter makes, in code that the test looks at."""
    names = getattr(dis, "_all_opname", dis.opname)
    codes = [spin.__code__, shop.app.use_globals.__code__]
    return [names[op] for code in codes for op in getattr(code, "_co_code_adaptive", b"")[::2]]


def main():
    local = []
    keys = itertools.count()
    while True:
        for key in itertools.islice(keys, 200):
            shop.app.serve(key)
            local.append(bytearray(1000))  # <thread MainThread>.<main>.local: adds
        spin()
        report(opcodes=rewritten())


if sys.argv[1] in ("lines", "opcodes"):
    sys._getframe().f_trace_opcodes = sys.argv[1] == "opcodes"
    sys.settrace(trace)
main()
