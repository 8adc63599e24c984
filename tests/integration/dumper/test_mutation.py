"""A layout that is wrong in any one field loses no object and changes no size unannounced."""

import os
import random
import re

import pytest

from harness import matrix
from harness.snapshot import Snapshot

LAYOUT = matrix.REPOSITORY / "dumper" / "cpython" / "layout"
FIELDS = re.findall(r"^FIELD\((\w+),", (LAYOUT / "fields.def").read_text(), re.MULTILINE)
SWITCH = re.compile(r"has_|free_threaded|instance_owns|int_least")
# Fields that are narrower than a word, or are no offsets, move by one as well.
NARROW = re.compile(r".*_bit$|keys_log2|keys_kind|values_(?!items)|owner_|state_|line_table")
SHARE = None if os.environ.get("PYHEAP_MUTATIONS") == "all" else 25
PYTHONS = matrix.or_debian(matrix.OLD, matrix.NEW, matrix.FREE_THREADED[-1])


def shifts_of(field):
    if SWITCH.match(field):
        return [f"{field} ^"]
    return [f"{field} {by}" for by in (8, -8, *([1, -1] if NARROW.match(field) else []))]


def choose_shifts(name):
    shifts = [shift for field in FIELDS for shift in shifts_of(field)]
    return random.Random(name).sample(shifts, SHARE) if SHARE else shifts


def contents(snapshot):
    return set(snapshot.tuples("SELECT address, size FROM objects"))


def dump_shifted(lab, core, shift):
    """The snapshot, or None if the dump was refused."""
    path = lab.directory / "shifted.db"
    environment = {**os.environ, "PYHEAP_SHIFT": shift}
    arguments = ("--core", core, "--force", path)
    result = lab.run("pyheapdump-shifted", *arguments, env=environment, status=None)
    assert result.returncode in (0, 1), f"{shift}: {result.stderr}"
    return Snapshot(path) if result.returncode == 0 else None


@pytest.fixture(scope="module", params=PYTHONS)
def captured(request, module_lab, find_python):
    """The interpreter's name, a capture, and what the right layout makes of that."""
    target = module_lab.start(find_python(request.param), "everything.py")
    core = module_lab.dump(target, "--capture-only").path
    target.close()
    right = dump_shifted(module_lab, core, "")
    assert right.meta.get("partial") is None
    return request.param, core, contents(right)


def test_no_shift_changes_the_heap_unannounced(module_lab, captured):
    name, core, right = captured
    announced, silent = [], {}
    for shift in choose_shifts(name):
        snapshot = dump_shifted(module_lab, core, shift)
        if snapshot is None or "partial" in snapshot.meta:
            announced.append(shift)
        elif (found := contents(snapshot)) != right:
            silent[shift] = f"{len(right - found)} missing, {len(found - right)} other"
    assert silent == {}
    assert announced, "the shifts had no effect"
