"""A brief snapshot gives the answers of a full one, or says that it can't.

Both are made from the same captures, so that they are of the same moments.
"""

import json
import re

import pytest

SERVICE = """
import asyncio, functools, logging, mmap, os, threading, tracemalloc, types, zlib
tracemalloc.start(2)

RESULTS, BY_ID, BY_NAME, STREAMS = [], {}, {}, []
JOB = types.SimpleNamespace(history=[])
log = logging.getLogger("service")

@functools.lru_cache(maxsize=None)
def render(number):
    return os.urandom(3000)

def hold(rows):
    threading.Event().wait()

async def wait_for_reply(request):
    await asyncio.Event().wait()

def make_class():
    class Row:
        def read(self):
            pass
    return Row

loop = asyncio.new_event_loop()
TASKS, CLASSES = [], []
for turn in range(3):
    last = os.urandom(1 << 20)
    RESULTS.append(last)
    JOB.current = [str(number) * 9 for number in range(30000)]
    JOB.history.append(JOB.current)
    for number in range(200 * turn, 200 * turn + 200):
        BY_ID[number] = BY_NAME[str(number)] = [render(number), os.urandom(2000)]
        CLASSES.append(make_class())
    log.filters += [functools.partial(print, os.urandom(3000)) for _ in range(100 * turn)]
    STREAMS += [zlib.compressobj() for _ in range(10)]
    threading.Thread(target=hold, args=[[os.urandom(300000)]], daemon=True).start()
    TASKS += [loop.create_task(wait_for_reply(os.urandom(9000))) for _ in range(20)]
    loop.run_until_complete(asyncio.sleep(0.05))
    report()
"""

EVERYTHING = ("--min-size", 1, "-n", 0)
ANSWERED = [
    ("suspects", "C", *EVERYTHING),
    ("diff", "A", "C", *EVERYTHING),
    ("diff", "C", "B"),
    ("trend", "A", "B", "C"),
    ("processes", "A", "C"),
    ("diff", "A", "C", "--by", "private"),
    ("top-types", "C", "-n", 0),
    ("top-types", "C", "--by", "module"),
    ("memory", "C"),
    ("threads", "C"),
    ("waste", "C"),
    ("sites", "C"),
    ("sql", "C", "SELECT * FROM holders"),
]
REFUSED = [
    ("dominators", "C"),
    ("retained", "C", "__main__.RESULTS"),
    ("objects", "C", "--type", "list"),
    ("show", "C", "__main__.RESULTS"),
    ("sample", "C", "__main__.RESULTS"),
    ("referrers", "C", "__main__.RESULTS"),
    ("path", "C", "__main__.RESULTS"),
    ("garbage", "C"),
    ("churn", "A", "C"),
    ("export", "C", "--format", "dot"),
    ("export", "C", "--format", "heapsnapshot", "-o", "heap.heapsnapshot"),
]


@pytest.fixture(scope="module")
def kinds(module_lab, old_new_python):
    """For each kind, a directory with the snapshots A, B and C."""
    lab = module_lab
    made = {kind: lab.directory / f"{kind}-{old_new_python.name}" for kind in ("full", "brief")}
    target = lab.start_source(old_new_python, SERVICE)
    for name in "ABC":
        lab.pyheapdump("-p", target.pid, "--capture-only", "-f", "core")
        for kind, directory in made.items():
            directory.mkdir(exist_ok=True)
            lab.pyheapdump("--core", "core", *["--brief"] * (kind == "brief"), directory / name)
        if name != "C":
            target.step()
    return made


def without_next_step(text):
    steps = ("Next: ", "To follow its objects")
    return [line for line in text.splitlines() if not line.startswith(steps)]


@pytest.mark.parametrize("command", ANSWERED, ids=lambda command: " ".join(map(str, command)))
def test_the_answer_is_that_of_a_full_snapshot(module_lab, kinds, command):
    full, brief = (module_lab.query(*command, cwd=kinds[kind]) for kind in kinds)
    assert full["rows"]
    for answer in (full, brief):
        answer.pop("warnings")
        answer.pop("next", None)
    assert brief == full
    full, brief = (module_lab.pyheapq(*command, cwd=kinds[kind]).stdout for kind in kinds)
    assert without_next_step(brief) == without_next_step(full)


def test_the_summary_differs_only_in_saying_so(module_lab, kinds):
    full, brief = (module_lab.rows("summary", "C", cwd=kinds[kind]) for kind in kinds)
    assert [row for row in brief if row not in full] == [{"key": "brief", "value": 1}]
    assert ", brief" in module_lab.pyheapq("summary", kinds["brief"] / "C").stdout


@pytest.mark.parametrize(
    "command",
    [
        ("export", "C", "--format", "pprof"),
        ("export", "C", "--format", "folded", "--native"),
        ("export", "C", "--format", "folded", "--by", "site"),
    ],
    ids=" ".join,
)
def test_the_file_is_that_of_a_full_snapshot(module_lab, kinds, command):
    for directory in kinds.values():
        module_lab.pyheapq(*command, "-o", "made", cwd=directory)
    full, brief = ((directory / "made").read_bytes() for directory in kinds.values())
    assert len(full) > 10000
    assert brief == full


def test_the_report_is_that_of_full_snapshots(module_lab, kinds):
    def data_of(directory):
        module_lab.pyheapq("report", "A", "B", "C", "-o", "page.html", cwd=directory)
        page = (directory / "page.html").read_text()
        data = json.loads(re.search('<script id="data".*?>(.*?)</script>', page, re.DOTALL)[1])
        for section in ("suspects", "growth", "trends"):
            del data[section]["after"]  # It ends with the next step.
        return data

    assert data_of(kinds["brief"]) == data_of(kinds["full"])


def test_the_kinds_can_be_mixed(module_lab, kinds):
    expected = module_lab.rows("diff", kinds["full"] / "A", kinds["full"] / "C")
    for first, last in (("brief", "full"), ("full", "brief")):
        assert module_lab.rows("diff", kinds[first] / "A", kinds[last] / "C") == expected


@pytest.mark.parametrize("command", REFUSED, ids=" ".join)
def test_other_commands_say_what_they_need(module_lab, kinds, command):
    result = module_lab.pyheapq(*command, cwd=kinds["brief"], status=1)
    assert "needs the objects" in result.stderr
    assert "without --brief" in result.stderr


def test_the_views_show_no_objects(module_lab, kinds):
    for view in ("objects", "refs", "roots", "allocations"):
        answer = module_lab.query("sql", kinds["brief"] / "C", f"SELECT * FROM {view}")
        assert answer["rows"] == []
        assert "is brief" in answer["warnings"][0]


def test_the_file_is_sound_and_does_not_grow_with_the_objects(lab, python):
    target = lab.start_source(python, "report(); ROWS = [[n] for n in range(300_000)]; report()")
    small = lab.dump(target, "--brief", "--values")
    target.step()
    big = lab.dump(target, "--brief", "--values")
    assert big.meta["objects"] > 10 * small.meta["objects"]
    assert big.path.stat().st_size < 1.1 * small.path.stat().st_size
    assert big.tuples("PRAGMA integrity_check") == [("ok",)]
