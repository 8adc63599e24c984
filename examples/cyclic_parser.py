"""Parses documents into trees whose nodes know their parents, so only the collector frees them."""

from __future__ import annotations

import os
import time


class Element:
    def __init__(self, parent: Element | None) -> None:
        self.parent = parent
        self.children: list[Element] = []
        if parent is not None:
            parent.children.append(self)


def parse(sections: int) -> Element:
    root = Element(None)
    for _ in range(sections):
        Element(Element(root))
    return root


if __name__ == "__main__":
    print(f"parsing, as process {os.getpid()}", flush=True)
    while True:
        parse(100)
        time.sleep(0.01)
