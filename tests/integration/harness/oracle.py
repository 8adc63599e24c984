"""Compares a snapshot with what tests/targets/oracle.py wrote down in the target."""

import re
from collections import Counter, defaultdict
from functools import cached_property


class Heap:
    """A target that has called report_heap(), and a snapshot of it."""

    def __init__(self, lab, target, *options):
        self.lab = lab
        self.target = target
        self.facts = target.facts
        self.snapshot = lab.dump(target, *options)
        self.allocator = (lab.directory / "allocator.txt").read_text()
        lines = (lab.directory / "survey.txt").read_text().splitlines()
        self.survey = [list(map(int, line.split())) for line in lines]
        assert len(self.survey) > 10000

    @cached_property
    def objects(self):
        query = "SELECT address, id, type, size, immortal, generation FROM objects"
        return {row["address"]: row for row in self.snapshot.db.execute(query)}

    def type_at(self, address):
        return self.objects[address]["type"] if address in self.objects else "(absent)"

    def missing_objects(self):
        """Those that gc.get_objects() listed, or that they lead to."""
        return [hex(address) for address, *_ in self.survey if address not in self.objects]

    def wrongly_untracked(self):
        """Counts, by type, of the listed objects that are in no generation."""
        return Counter(
            self.type_at(address)
            for address, listed, *_ in self.survey
            if listed and address in self.objects and self.objects[address]["generation"] is None
        )

    def missing_references(self):
        """Counts, by both ends' types, of what gc.get_referents() has and no strong reference is.

        The dict of interned strs is the exception: the collector sees its values, but they are not
        counted, and die as if it didn't have them.
        """
        address_of = {row["id"]: address for address, row in self.objects.items()}
        found = defaultdict(set)
        for src, dst in self.snapshot.tuples(
            "SELECT src, dst FROM refs WHERE kind = 'strong' OR kind = 'weak' AND src IN"
            " (SELECT object FROM roots WHERE label = '<interpreter>.<interned>')"
        ):
            found[address_of[src]].add(address_of[dst])
        return Counter(
            (self.type_at(address), self.type_at(referent))
            for address, _, _, *referents in self.survey
            for referent in set(referents) - found[address]
        )

    def wrong_sizes(self):
        """Type, size and sys.getsizeof, for the types where the two are the same thing."""
        return Counter(
            (found["type"], found["size"], size)
            for address, _, size, *_ in self.survey
            if size >= 0
            and (found := self.objects.get(address))
            and not found["immortal"]
            and found["size"] != size
        )

    def overcounted(self):
        """Mortal objects with more strong references to them than they have counted."""
        return self.snapshot.rows(
            "SELECT type, detail, refcount, found FROM objects JOIN"
            " (SELECT dst, count(*) AS found FROM refs WHERE kind = 'strong' GROUP BY dst)"
            " ON id = dst WHERE NOT immortal AND found > refcount"
        )

    def unexplained_share(self):
        return self.snapshot.meta["unexplained_size"] / self.snapshot.meta["size"]

    def pymalloc_blocks(self):
        """The column "blocks in use" of sys._debugmallocstats(), added up."""
        rows = re.findall(r"^ +\d+ +\d+ +\d+ +(\d+) +\d+$", self.allocator, re.MULTILINE)
        assert rows, self.allocator
        return sum(map(int, rows))
