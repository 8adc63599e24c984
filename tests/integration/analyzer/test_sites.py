"""Where objects were allocated, against tracemalloc's own statistics."""

PLANTER = """
    def make(number):
        return [bytes(number % 300 + 500), f"text {number}"]

    def plant():
        return [make(number) for number in range(5000)]
"""
SOURCE = """
    import gc
    import tracemalloc
    import planter

    KEPT = []
    tracemalloc.start(5)
    report()
    KEPT += planter.plant()
    gc.collect()  # empties the free lists, whose blocks are traced anew when they are reused
    traced = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, planter.__file__)])
    lines = {s.traceback[0].lineno: [s.count, s.size] for s in traced.statistics("lineno")}
    stack = [[f.filename, f.lineno] for f in tracemalloc.get_object_traceback(KEPT[0][0])]
    report(line=lines[3], stack=stack, payload=id(KEPT[0][0]))
"""


def test_sites_are_those_of_tracemalloc(lab, every_python):
    planter = str(lab.write("planter.py", PLANTER))
    target = lab.start_source(every_python, SOURCE)
    before = lab.dump(target)
    facts = target.step()
    after = lab.dump(target)

    rows = [row for row in lab.rows("sites", after) if (row["file"], row["line"]) == (planter, 3)]
    assert [[row["count"], row["size"]] for row in rows] == [facts["line"]]
    stack = [{"file": file, "line": line} for file, line in reversed(facts["stack"])]
    assert lab.query("show", after, facts["payload"])["allocated_at"] == stack
    assert stack in [row["stack"] for row in lab.rows("sites", after, "--by", "stack")]
    for command in (["suspects", after], ["diff", before, after]):
        assert "allocated at planter.py:3 <" in lab.pyheapq(*command).stdout


def test_the_buffers_that_numpy_reports_are_included(lab, numpy_python):
    source = """
        import numpy, tracemalloc
        tracemalloc.start()
        KEPT = numpy.empty(1_000_000)
        report()
    """
    first = lab.rows("sites", lab.dump(lab.start_source(numpy_python, source)))[0]
    assert 8_000_000 <= first["size"] < 8_001_000


def test_without_tracing_one_line_says_how_to_turn_it_on(lab, old_new_python):
    source = """
        import tracemalloc
        tracemalloc.start()
        KEPT = [str(number) for number in range(1000)]
        tracemalloc.stop()
        report()
    """
    snapshot = lab.dump(lab.start_source(old_new_python, source))
    (line,) = lab.pyheapq("sites", snapshot).stdout.splitlines()
    assert "PYTHONTRACEMALLOC" in line
    assert lab.rows("sites", snapshot) == []
