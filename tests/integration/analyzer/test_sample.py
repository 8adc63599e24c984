"""pyheapq sample, against the target's own repr()."""

import pytest

CONTAINERS = """
    import collections, functools, queue

    class Session:
        def __init__(self, number):
            self.scores = [number, 0.5]
            self.user = "user-%d" % number

    @functools.lru_cache(maxsize=500)
    def bounded(number, unit):
        return "%d %s" % (number, unit)

    @functools.lru_cache(maxsize=None)
    def unbounded(name):
        return name.encode() * 20

    LABELS = {("GET" if n % 7 else "PUT", "/users/%d/posts" % n): n + 1000 for n in range(5000)}
    ORDERED = collections.OrderedDict((n + 1000, {"id": n, "tags": ("a",)}) for n in range(300))
    ROWS = [(n, None, b"x%d" % n) for n in range(1000, 2000)]
    SEEN = {"ticket %d" % n for n in range(100)}
    RECENT = collections.deque(range(1000, 1300))
    SESSIONS = {n: Session(n) for n in range(1000, 1003)}
    JOBS = queue.Queue()
    for n in range(1000, 1300):
        bounded(n, "kg"), unbounded("name%d" % n), JOBS.put("job %d" % n * 9)
    CYCLE = []
    CYCLE += [CYCLE, "\\x1b[2J" + "long" * 100]
    ONE = Session(1000)
    ODD = [True, False, float("nan"), "it's", 'a \\'b\\' "c"', (1, 2, 3, 4, 5, 6)]
    Key = collections.namedtuple("Key", "method path")
    NAMED = {Key("GET", "/users/%d" % n): type("Name", (str,), {})("abc") for n in range(9)}
    LONG = [tuple(range(9))]
    PAIRS = [part for n in range(2000) for part in (n + 1000, "body %d" % n)]
    pairs = {"LABELS": LABELS.items(), "ORDERED": ORDERED.items(), "ROWS": enumerate(ROWS)}
    pairs.update(RECENT=enumerate(RECENT), ODD=enumerate(ODD))
    report(**{name: [[repr(k), repr(v)] for k, v in each] for name, each in pairs.items()})
"""


@pytest.fixture(scope="module")
def heap(module_lab, old_new_python):
    """Each container's entries as Python shows them, and snapshots with and without values."""
    target = module_lab.start_source(old_new_python, CONTAINERS)
    return target.facts, module_lab.dump(target, "--values"), module_lab.dump(target)


def pairs_of(rows):
    return [[row["key"], row["value"]] for row in rows]


@pytest.mark.parametrize("name", ["LABELS", "ORDERED", "ROWS", "RECENT"])
def test_entries_read_as_in_python_and_are_spread(module_lab, heap, name):
    expected, snapshot, _ = heap
    entries = expected[name]
    assert pairs_of(module_lab.rows("sample", snapshot, f"__main__.{name}", "-n", 0)) == entries
    answer = module_lab.query("sample", snapshot, f"__main__.{name}", "-n", 10)
    places = [entries.index(pair) / len(entries) for pair in pairs_of(answer["rows"])]
    assert places == pytest.approx([n / 10 for n in range(10)], abs=0.03)
    assert answer["rows_truncated"]


@pytest.mark.parametrize(
    ("name", "keys", "values"),
    [
        ("LABELS", "('PUT' | 'GET', '/users/*/posts')", "int"),
        ("ROWS", None, "(int, None, b'*')"),
        ("SEEN", None, "'ticket *'"),
        ("NAMED", "Key('GET', '/users/*')", "Name('abc')"),
        ("bounded", "(int, 'kg')", "'* kg'"),
        ("unbounded", "'*'", "b'*'"),
    ],
)
def test_it_says_what_they_have_in_common(module_lab, heap, name, keys, values):
    answer = module_lab.query("sample", heap[1], f"__main__.{name}")
    assert (answer["keys"], answer["values"]) == (keys, values)


def test_values_read_as_in_python(module_lab, heap):
    assert pairs_of(module_lab.rows("sample", heap[1], "__main__.ODD")) == heap[0]["ODD"]
    assert (
        module_lab.rows("sample", heap[1], "__main__.NAMED")[0]["key"] == "Key('GET', '/users/0')"
    )
    assert (
        module_lab.rows("sample", heap[1], "__main__.LONG")[0]["value"] == "(0, 1, 2, 3, 4, 5, ...)"
    )


def test_so_do_the_numbers_that_show_tells_of(module_lab, heap):
    for index, name in enumerate(["bool", "bool", "float"]):
        text = module_lab.pyheapq("show", heap[1], f"__main__.ODD[{index}]").stdout
        assert f"  {name} ({heap[0]['ODD'][index][1]}) at 0x" in text


def test_entries_that_alternate_are_both_seen(module_lab, heap):
    answer = module_lab.query("sample", heap[1], "__main__.PAIRS")
    assert answer["values"] == "int | str"
    assert {row["type"] for row in answer["rows"]} == {"int", "str"}
    assert "from 200 of them" in module_lab.pyheapq("sample", heap[1], "__main__.PAIRS").stdout


def test_a_caches_keys_stand_beside_its_results(module_lab, heap):
    rows = module_lab.rows("sample", heap[1], "__main__.bounded", "-n", 7)
    assert len(rows) == 7
    assert all(row["value"] == "'{} {}'".format(*eval(row["key"])) for row in rows)


def test_instances_are_opened_and_wrappers_looked_into(module_lab, heap):
    row = module_lab.rows("sample", heap[1], "__main__.SESSIONS")[0]
    assert row["value"] == "Session(scores=[1000, 0.5], user='user-1000')"
    shown = module_lab.query("show", heap[1], "__main__.SESSIONS" + row["hop"])["object"]
    assert (row["size"], row["address"]) == (shown["retained"], shown["address"])
    assert (
        module_lab.query("sample", heap[1], "__main__.JOBS")["container"] == "__main__.JOBS.queue"
    )
    assert "It has no entries" in module_lab.pyheapq("sample", heap[1], "__main__.ONE.user").stdout


def test_cycles_end_and_text_stays_text(module_lab, heap):
    first, second = (row["value"] for row in module_lab.rows("sample", heap[1], "__main__.CYCLE"))
    assert first.startswith("[[[list[2], '\\x1b[2Jlong")
    assert second == "'\\x1b[2J" + "long" * 19 + "...'"


def test_without_values_it_shows_shapes_and_says_how_to_get_more(module_lab, heap):
    text = module_lab.pyheapq("sample", heap[2], "__main__.LABELS").stdout
    assert "keys are like (str[3], str" in text
    assert "(str[3], str[17])" in text
    assert "/users" not in text
    assert "pyheapdump --values" in text
    assert (
        module_lab.rows("sample", heap[2], "__main__.ORDERED")[0]["value"]
        == "{'id': int, 'tags': (str[1],)}"
    )
