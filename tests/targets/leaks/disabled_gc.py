"""Cycles, with the collector off."""

import gc


class Node:
    def __init__(self, parent):
        self.parent = parent
        self.children = []


gc.collect()
gc.disable()


def serve(request):
    tree = Node(None)
    tree.children.append(Node(tree))
    tree.text = bytes(20_000 + request)
