"""A known number of objects, in an idle process. Each step reports again."""

import os
import sys

from probe import report


class Planted:
    def __init__(self, number):
        self.name = f"planted {number}"


PLANTED = [Planted(number) for number in range(int(sys.argv[1]) if sys.argv[1:] else 5000)]
while True:
    report(planted=len(PLANTED), address=id(PLANTED), pid=os.getpid())
