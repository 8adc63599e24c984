"""A random graph with shared, cyclic, weakly held and garbage objects. A step changes part of it.

tangle.py SEED
"""

import gc
import random
import sys
import weakref

from probe import report

NODES = 30_000
chance = random.Random(int(sys.argv[1]))
KINDS = [type(f"Kind{letter}", (), {}) for letter in "ABCDE"]


def tangle(count):
    """Most links are short, which makes chains and cycles. A few lead anywhere."""
    nodes = [chance.choice(KINDS)() for _ in range(count)]
    for index, node in enumerate(nodes):
        near = nodes[max(0, index - 3) : index + 6]
        node.links = chance.choices(near, k=chance.choice([0, 1, 2, 2, 3]))
        if chance.random() < 0.1:
            node.far = chance.choice(nodes)
        if chance.random() < 0.1:
            node.weak = weakref.ref(chance.choice(near))
        node.payload = bytes(chance.randrange(2, 100))
    return chance.sample(nodes, count // 20)


def main():
    gc.disable()
    held = tangle(NODES)  # a running frame's local is a root that a module may reach too
    local = held[0]
    global LEFT, RIGHT
    LEFT, RIGHT = held[::2], held[::3]
    del held
    report(local=id(local))
    del LEFT[::2]
    gc.collect()
    RIGHT += tangle(NODES // 2)
    report(local=id(local))


main()
