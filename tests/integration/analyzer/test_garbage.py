"""garbage, against what the collector then does."""

import collections

import pytest

from harness import matrix

CYCLES = """
    import collections, functools, gc, sys

    class Node:
        pass

    class Frozen:
        pass

    def suspended(box):
        yield box

    def make_cycles():
        node = Node()
        node.me, node.items, node.text = node, [(1.5, [])], "x" * len(sys.argv[0])
        ring = collections.deque()
        ring.append(functools.partial(print, ring))
        box = {}
        box["closure"] = lambda: box
        type("Passing", (Node,), {"method": lambda self: None})()
        try:
            raise ValueError(node)
        except ValueError as error:
            kept = error

    def name_of(kind):
        return f"{kind.__module__}.{kind.__qualname__}".replace("builtins.", "", 1)

    gc.collect()
    gc.disable()
    for _ in range(7):
        frozen = Frozen()
        frozen.me = frozen
    del frozen
    gc.freeze()
    for _ in range(30):
        make_cycles()
    report()
    gc.set_debug(gc.DEBUG_SAVEALL)
    gc.collect()
    report(found=[name_of(type(item)) for item in gc.garbage])
"""


def of_kind(rows, kind, key="count"):
    return {row["type"]: row[key] for row in rows if row["kind"] == kind and row[key]}


@pytest.mark.parametrize("name", matrix.LATEST + matrix.FREE_THREADED)
def test_collectable_is_what_the_collector_finds(lab, find_python, name):
    target = lab.start_source(find_python(name), CYCLES)
    answer = lab.query("garbage", lab.dump(target), "-n", 0)
    found = collections.Counter(target.step()["found"])
    assert found["__main__.Node"] == 30
    assert of_kind(answer["rows"], "collectable", "tracked") == found
    assert of_kind(answer["rows"], "frozen")["__main__.Frozen"] == 7
    assert of_kind(answer["rows"], "uncollectable") == {}
    assert not answer["collector"]["enabled"]
    assert answer["collector"]["frozen"] > 7
    assert lab.query("garbage", lab.dump(target))["collector"]["garbage"] == found.total()


def test_garbage_comes_with_a_cycle_that_leads_back(lab, old_new_python):
    snapshot = lab.dump(lab.start(old_new_python, "leak.py", "disabled_gc", 200))
    rows = lab.rows("garbage", snapshot)
    assert (rows[0]["kind"], rows[0]["type"], rows[0]["count"]) == ("collectable", "bytes", 200)
    (nodes,) = (row for row in rows if row["type"] == "app.Node")
    assert nodes["count"] == 400
    assert nodes["cycle"] in (".children[0].parent", ".parent.children[0]")
    end = lab.query("show", snapshot, nodes["example"] + nodes["cycle"])["object"]
    assert end["address"] == nodes["example"]
    assert "collector is OFF" in lab.pyheapq("garbage", snapshot).stdout


def test_a_cycle_through_an_object_array_is_never_freed(lab, numpy_python):
    rows = lab.rows("garbage", lab.dump(lab.start(numpy_python, "leak.py", "object_array", 200)))
    assert rows[0]["kind"] == "uncollectable"
    (meshes,) = (row for row in rows if row["type"] == "app.Mesh")
    assert (meshes["kind"], meshes["count"]) == ("uncollectable", 200)
    assert meshes["cycle"] == ".neighbours[0]"


def test_what_only_an_array_in_garbage_holds_goes_later(lab, numpy_python):
    source = """
        import gc, numpy

        class Outer:
            pass

        class Inner:
            pass

        def make():
            outer, inner = Outer(), Inner()
            outer.me, inner.me, outer.array = outer, inner, numpy.array([inner])

        def left():
            gc.collect()
            return [type(it).__name__ for it in gc.get_objects() if type(it) in (Outer, Inner)]

        gc.disable()
        make()
        report()
        report(first=left(), second=left())
    """
    target = lab.start_source(numpy_python, source)
    rows = lab.rows("garbage", lab.dump(target), "-n", 0)
    assert target.step() == {"first": ["Inner"], "second": []}
    kinds = {row["type"]: row["kind"] for row in rows}
    assert (kinds["__main__.Outer"], kinds["__main__.Inner"]) == ("collectable", "deferred")


def test_strings_that_only_c_code_holds(lab, old_new_python):
    target = lab.start(old_new_python, "leak.py", "missing_decref", 200)
    before = lab.rows("garbage", lab.dump(target))[0]
    target.step()
    after = lab.rows("garbage", lab.dump(target))[0]
    assert (after["kind"], after["type"]) == ("external", "str")
    assert after["count"] - before["count"] == 200
