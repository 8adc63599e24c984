"""A container that is caught being sorted or resized keeps its items, or the snapshot says why."""

import subprocess

import pytest

from harness.system import need_program, preloading
from harness.target import PATIENCE

SORTS = [
    "start",
    "merge",
    "keys",
    "key-start",
    "key-merge",
    "exact-key-merge",
    "fresh-keys",
    "fresh-key-merge",
]


def held_by_c_code(snapshot, type_name):
    query = "SELECT count(*) FROM roots JOIN objects ON id = object WHERE kind = 'external'"
    return snapshot.value(query + " AND type = ?", type_name)


def items_of(snapshot, address, type_name):
    return len({ref["address"] for ref in snapshot.refs(address) if ref["type"] == type_name})


@pytest.mark.parametrize("how", SORTS)
def test_a_list_that_is_being_sorted_has_its_items(lab, old_new_python, how):
    target = lab.start(old_new_python, "unsettled.py", how)
    count, rows = target.facts["count"], target.facts["rows"]
    before = lab.dump(target)
    assert target.step() == {}
    during = lab.dump(target)
    assert during.meta.get("partial") is None
    assert items_of(during, rows, "__main__.Row") == during.object(rows)["length"] == count
    assert held_by_c_code(during, "__main__.Row") + held_by_c_code(during, "__main__.Name") <= 2
    assert during.object(rows)["size"] == pytest.approx(before.object(rows)["size"], abs=4096)
    if "fresh" not in how:
        # The arrays that the sort works in are the thread's.
        assert {row["kind"] for row in lab.rows("diff", before, during)} <= {"threads"}


def test_a_sort_whose_items_cannot_be_found_is_announced(lab, python):
    """Under a malloc that isn't read, nothing tells that the array is one."""
    target = lab.start(python, "unsettled.py", "start", env=preloading("tcmalloc"))
    assert "sorted" not in lab.dump(target).meta.get("partial", "")
    target.step()
    assert "sorted" in lab.dump(target).meta["partial"]


@pytest.mark.parametrize("emptying", ["ROWS.clear()", "del ROWS"])
@pytest.mark.parametrize("rows", ["[Row() for _ in range(50)]", "{n: Row() for n in range(50)}"])
def test_a_container_that_is_being_emptied_is_announced(lab, python, rows, emptying):
    source = f"""
        import itertools

        class Row:
            def __init__(self):
                self.data = bytearray(100_000)

            def __del__(self, calls=itertools.count()):
                if next(calls) == 10:
                    report()

        ROWS = {rows}
        {emptying}
    """
    assert "emptied a container" in lab.dump(lab.start_source(python, source)).meta["partial"]


@pytest.mark.parametrize("arguments", ["'a', one=1.5, two=[], three=4.5, four=7", "*NAMES, one=1"])
def test_a_small_sort_is_not_given_the_arguments_of_a_call(lab, python, arguments):
    source = f"""
        class Row:
            def __lt__(self, other):
                report(rows=id(ROWS))

        class Job:
            def __init__(self, *arguments, **keywords):
                ROWS.sort()

        NAMES = [str(number) * 100 for number in range(5000)]
        ROWS = [Row(), Row(), Row()]
        Job({arguments})
    """
    target = lab.start_source(python, source)
    snapshot = lab.dump(target)
    assert snapshot.meta.get("partial") is None
    assert [ref["type"] for ref in snapshot.refs(target.facts["rows"])] == ["__main__.Row"] * 3


def test_a_sorted_list_has_no_length_where_that_cannot_be_told(lab, python):
    source = """
        NUMBERS = [None] * 1000
        del NUMBERS[600:]
        NUMBERS.sort(key=lambda _: report(numbers=id(NUMBERS)))
    """
    target = lab.start_source(python, source)
    assert lab.dump(target).object(target.facts["numbers"])["length"] is None


GROWING = """
    import sys

    class Row:
        pass

    def add():
        row = Row()
        {add}

    ROWS = {empty}
    size = 0
    while len(ROWS) < 200_000 or sys.getsizeof(ROWS) == size:
        size = sys.getsizeof(ROWS)
        add()
    report(rows=id(ROWS))
    while True:
        add()
"""
# An empty one, how to add an item, and the offset of the pointer to its table.
KINDS = {
    "set": ("set()", "ROWS.add(row)", 40),
    "dict": ("{}", "ROWS[id(row)] = row", 32),
    "list": ("[]", "ROWS.append(row)", None),
}


def core_in_resize(lab, target, table_field):
    """Of the target a little after a container has got a new table, or as mremap has moved one."""
    need_program("gdb")
    if table_field is None:
        moment = ["catch syscall mremap", "condition 1 (long) $rax > 0 && $rax != $rdi", "continue"]
    else:
        moment = [f"watch *(long *) {target.facts['rows'] + table_field}", "continue", "stepi 300"]
    core = lab.directory / "resize.core"
    steps = [f"shell echo >/proc/{target.pid}/fd/0", *moment, f"generate-core-file {core}", "kill"]
    command = ["gdb", "-nx", "-batch", "-readnever", "-p", str(target.pid)]
    for step in steps:
        command += ["-ex", step]
    subprocess.run(command, check=True, capture_output=True, timeout=PATIENCE)
    return core


@pytest.mark.parametrize("kind", KINDS)
def test_a_container_that_is_moving_to_a_larger_table_has_its_items(lab, python, kind):
    empty, add, table_field = KINDS[kind]
    target = lab.start_source(python, GROWING.format(empty=empty, add=add))
    rows = target.facts["rows"]
    during = lab.snapshot("--core", core_in_resize(lab, target, table_field))
    assert during.meta.get("partial") is None
    if kind != "dict" or python.version < (3, 13):  # which fills the new table first
        assert during.meta["guessed_references"] > 100_000, "it was not caught in the middle"
    assert held_by_c_code(during, "__main__.Row") <= 2
    count = during.count("__main__.Row")
    assert items_of(during, rows, "__main__.Row") == pytest.approx(count, abs=2)
    assert during.object(rows)["length"] == pytest.approx(count, abs=2)
