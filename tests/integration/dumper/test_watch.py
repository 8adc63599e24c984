"""--watch: the lines that change a container. The target's own counts and stacks are the oracle."""

import gzip
import re
import signal

import pytest

from harness import matrix, system
from harness.target import children
from harness.watching import (
    Watching,
    given_the_budget,
    is_allocated_at,
    judge_two_leaks,
    marked_lines,
    watch,
    watch_step,
)

ONE_LIST = """
    import sys, threading
    ITEMS = []

    def stack_of(frame):
        return [[frame.f_code.co_name, frame.f_lineno], *stack_of(frame.f_back)] if frame else []

    class Adder:
        def __init__(self):
            global STACK
            STACK = stack_of(sys._getframe()); ITEMS.append(self)

    def adders(count):
        for _ in range(count):
            yield Adder()

    def work():
        for _ in adders(90):
            pass
        del ITEMS[:20]  # writes: drop

    report(address=id(ITEMS))
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    report(stack=STACK)
"""
STEADY = """
    import threading, time

    def serve():
        for number in range(10**9):
            step(number)
            time.sleep(0.02)

    threading.Thread(target=serve, daemon=True).start()
    report()
"""


def lines_of(target):
    return marked_lines(next(word for word in target.process.args if word.endswith(".py")))


def by_line(rows):
    return {row["line"]: (row["net"], row["writes"]) for row in rows}


def finding_of(lab, snapshot, holder):
    return next(row for row in lab.rows("suspects", snapshot) if row["holder"] == holder)


@given_the_budget
def test_each_write_has_the_stack_that_python_gives(lab, every_python):
    target = lab.start_source(every_python, ONE_LIST)
    snapshot = watch_step(lab, target, hex(target.facts["address"]), "--brief")
    adds, drops = lab.rows("writers", snapshot)
    assert (adds["holder"], adds["net"], adds["writes"]) == ("__main__.ITEMS", 90, 90)
    assert [[frame["function"], frame["line"]] for frame in adds["stack"]] == target.facts["stack"]
    assert (drops["line"], drops["function"]) == (lines_of(target)["drop"], "work")
    assert (drops["net"], drops["writes"]) == (-20, 1)


@pytest.mark.parametrize(
    ("made", "add", "remove"),
    [
        ("{}", "C[n] = n", "del C[n]"),
        ("set()", "C.add(n)", "C.discard(n)"),
        ("collections.deque()", "C.appendleft(n)", "C.pop()"),
        ("collections.OrderedDict()", "C[n] = n", "C.popitem(last=False)"),
        ("collections.defaultdict(list)", "C[n]", "C.pop(n)"),
        ("type('Own', (list,), {})()", "C.insert(0, n)", "C.pop()"),
        ("bytearray()", "C += b'x'", "del C[0]"),
        ("array.array('i')", "C.append(n)", "C.pop()"),
    ],
)
@given_the_budget
def test_each_kind_of_container_is_counted_exactly(lab, old_new_python, made, add, remove):
    source = f"""
        import array, collections
        C = {made}
        report(address=id(C))
        for n in range(70):
            {add}  # writes: add
        for n in range(30):
            {remove}  # writes: remove
        report()
    """
    target = lab.start_source(old_new_python, source)
    rows = lab.rows("writers", watch_step(lab, target, target.facts["address"]))
    lines = lines_of(target)
    assert by_line(rows) == {lines["add"]: (70, 70), lines["remove"]: (-30, 30)}
    assert {row["holder"] for row in rows} == {"__main__.C"}


@given_the_budget
def test_a_missing_decref_is_found_by_the_reference_count(lab, find_python):
    source = """
        import ctypes

        def use(address):
            thing = ctypes.cast(address, ctypes.py_object).value
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))  # writes: leak

        def make():
            thing = type("Thing", (), {})()
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))
            return id(thing)

        ADDRESS = make()
        report(address=ADDRESS)
        for _ in range(15):
            use(ADDRESS)
        report()
    """
    for name in matrix.or_debian(matrix.OLD, matrix.NEW, matrix.FREE_THREADED[-1]):
        target = lab.start_source(find_python(name), source)
        rows = lab.rows("writers", watch_step(lab, target, hex(target.facts["address"]).upper()))
        assert {row["measure"] for row in rows} == {"references"}
        assert sum(row["net"] for row in rows) == 15
        assert by_line(rows)[lines_of(target)["leak"]][0] == 15
        assert rows[0]["holder"].startswith("<C code>")


@given_the_budget
def test_a_list_that_takes_a_freed_ones_address_gets_none_of_its_writes(lab, old_new_python):
    source = """
        OLD = [None] * 50
        ADDRESS = id(OLD)
        report(address=ADDRESS)
        OLD.append(1)
        del OLD
        NEW = []
        NEW.append(1)
        report(is_reused=id(NEW) == ADDRESS)
    """
    target = lab.start_source(old_new_python, source)
    watching = Watching(
        lab, target.pid, "--watch", "1h", "--object", target.facts["address"], "-f", "heap.db"
    )
    assert target.step()["is_reused"]
    watching.finish(over_budget=False)
    assert "freed meanwhile" in watching.messages
    assert lab.rows("writers", "heap.db") == []


@given_the_budget
def test_but_one_that_another_thread_empties_keeps_them(lab, find_python):
    source = """
        import threading
        BATCH = [None] * 50
        report(address=id(BATCH))
        thread = threading.Thread(target=lambda: BATCH.clear())
        thread.start()
        thread.join()
        report()
    """
    for name in matrix.or_debian(matrix.NEW, matrix.FREE_THREADED[-1]):
        target = lab.start_source(find_python(name), source)
        (row,) = lab.rows("writers", watch_step(lab, target, target.facts["address"]))
        assert row["net"] == -50


def test_of_a_helpers_callers_it_names_the_one_that_leaks(lab, python):
    source = """
    OPEN = {}

    def register(key):
        OPEN[key] = bytes(9000)

    def step(number):
        for attempt in range(4):
            register(attempt)
            del OPEN[attempt]
        register(number + 4)  # writes: leak
    """
    target = lab.start_source(python, source + STEADY, idle=False)
    snapshot = watch(lab, target.pid)
    stack = finding_of(lab, snapshot, "__main__.OPEN")["grown_at"]
    assert stack[1]["line"] == lines_of(target)["leak"]
    assert "and 1 more stack" in lab.pyheapq("writers", snapshot).stdout


def test_a_queue_shows_its_producer_and_its_consumer(lab, python):
    source = """
    import queue
    JOBS = queue.Queue()

    def step(number):
        JOBS.put(bytes(9000))  # writes: put
        if number % 3 == 0:
            JOBS.get()  # writes: get
    """
    target = lab.start_source(python, source + STEADY, idle=False)
    snapshot = watch(lab, target.pid)
    lines = lines_of(target)
    rows = [row for row in lab.rows("writers", snapshot) if "JOBS" in row["holder"]]
    assert [(row["function"], row["stack"][2]["line"]) for row in rows] == [
        ("_put", lines["put"]),
        ("_get", lines["get"]),
    ]
    assert rows[0]["net"] == rows[0]["writes"] > -rows[1]["net"] == rows[1]["writes"]
    finding = finding_of(lab, snapshot, "__main__.JOBS.queue")
    assert finding["grown_at"] == rows[0]["stack"]
    assert is_allocated_at(finding, lines["put"])
    summed = snapshot.tuples(
        "SELECT function, net FROM writers WHERE function LIKE '\\_%' ESCAPE '\\'"
    )
    assert sorted(summed) == sorted((row["function"], row["net"]) for row in rows)


def test_threads_that_last_for_one_request_are_seen(lab, old_new_python):
    source = """
    import functools

    @functools.lru_cache(maxsize=None)
    def render(number):
        return bytes(9000)

    def handle(number):
        render(number)  # writes: call

    def step(number):
        thread = threading.Thread(target=handle, args=[number])
        thread.start()
        thread.join()
    """
    target = lab.start_source(old_new_python, source + STEADY, idle=False)
    finding = finding_of(lab, watch(lab, target.pid), "__main__.render")
    assert finding["grown_at"][0]["line"] == lines_of(target)["call"]


def test_two_leaks_among_look_alikes(lab, old_new_python):
    """test_watch_stress.py counts how often there is a sampled answer, and a right one."""
    for line, finding in judge_two_leaks(lab, old_new_python, seed=1):
        assert finding["grown_at"][0] == {
            "file": str(matrix.TARGETS / "two_leaks.py"),
            "line": line,
            "function": "handle",
        }
        assert finding["sampled"] == (finding["allocated_at"] is not None)


@pytest.mark.parametrize("name", ["web-old", "web-new"])
def test_the_line_that_adds_a_prometheus_label_is_in_the_stack(lab, find_python, name):
    target = lab.start(find_python(name), "labels.py", idle=False)
    rows = lab.rows("suspects", watch(lab, target.pid))
    stack = next(row for row in rows if row["holder"].startswith("__main__.REQUESTS"))["grown_at"]
    assert stack[0]["function"] == "labels"
    assert (stack[1]["line"], stack[1]["function"]) == (lines_of(target)["label"], "count")


QUIET = """
    ROWS = []

    def step(number):
        scratch = "secret-%05d" % number * 400
        ROWS.append("secret-%05d" % number * 400)  # writes: leak
"""


@pytest.fixture(scope="module")
def quiet(module_lab, old_new_python):
    """A service with so little to do that every allocation is seen: its line, and two snapshots."""
    target = module_lab.start_source(old_new_python, QUIET + STEADY, idle=False)
    before = module_lab.dump(target)
    after = watch(module_lab, target.pid)
    target.close()
    return lines_of(target)["leak"], before, after


def test_a_quiet_service_gets_samples(module_lab, quiet):
    line, _, snapshot = quiet
    finding = finding_of(module_lab, snapshot, "__main__.ROWS")
    assert is_allocated_at(finding, line)
    assert finding["sampled"] is True
    sites = module_lab.query("sites", snapshot)
    assert (sites["sampled"], sites["tracemalloc"]) == (True, False)
    site = sites["rows"][0]
    assert (site["line"], site["samples"]) == (line, finding["samples"])
    holder = "SELECT count, size FROM holders WHERE path = '__main__.ROWS[*]'"
    assert [(site["count"], site["size"])] == snapshot.tuples(holder)
    made = (
        "SELECT count(*) FROM allocations JOIN objects ON id = object WHERE depth = 0 AND line = ?"
    )
    assert snapshot.value(made + " AND type = 'str'", line) == site["samples"]


def test_every_answer_names_the_line(module_lab, quiet):
    line, before, after = quiet
    for arguments in (["suspects", after], ["diff", before, after]):
        text = module_lab.pyheapq(*arguments).stdout
        assert re.search(rf"grows at target\d+.py:{line} in step < ", text)
        assert "(sampled: " in text
    assert "pyheapq writers" in text
    assert "--watch" not in text
    module_lab.pyheapq("report", after, "--base", before, "-o", after.path.with_suffix(".html"))
    assert "grows at target" in after.path.with_suffix(".html").read_text()
    module_lab.pyheapq("export", after, "--format", "pprof", "-o", after.path.with_suffix(".pb.gz"))
    profile = gzip.decompress(after.path.with_suffix(".pb.gz").read_bytes())
    assert f".py:{line}".encode() in profile
    assert b"stacks are sampled" in profile


def test_no_value_is_stored(quiet):
    assert b"secret-0" not in quiet[2].path.read_bytes()


def test_diff_offers_a_watch_and_trend_tells_of_one(lab, python):
    target = lab.start_source(python, QUIET + STEADY, idle=False)
    lab.pyheapdump("-p", target.pid, "--every", "0.5s", "--count", 3, "series")
    offer = (
        lab.pyheapq("diff", "series").stdout.split("that adds to it: ")[1].splitlines()[0].split()
    )
    assert offer == ["pyheapdump", "-p", str(target.pid), "--watch", "30s", "watched.db"]
    assert "without --watch" in lab.pyheapq("writers", "series", status=1).stderr
    watch(lab, target.pid).path.rename(lab.directory / "series" / "last.db")
    (row,) = [row for row in lab.rows("trend", "series") if row["holder"] == "__main__.ROWS"]
    assert row["grown_at"][0]["line"] == lines_of(target)["leak"]
    assert "grows at" in lab.pyheapq("trend", "series").stdout


def test_tracemalloc_has_the_last_word(lab, old_new_python):
    flags = ["-X", "tracemalloc"]
    target = lab.start_source(old_new_python, QUIET + STEADY, flags=flags, idle=False)
    snapshot = watch(lab, target.pid)
    assert "not sampled" in snapshot.dumped.stderr
    finding = finding_of(lab, snapshot, "__main__.ROWS")
    assert finding["allocated_at"][0]["line"] == finding["grown_at"][0]["line"]
    assert finding["sampled"] is False


def test_it_works_from_outside_a_pid_namespace(lab, old_new_python):
    system.need_namespaces()
    prefix = ["unshare", "-Urmpf", "--mount-proc"]
    runner = lab.start_source(old_new_python, QUIET + STEADY, prefix=prefix, idle=False)
    finding = finding_of(lab, watch(lab, children(runner.pid)[0]), "__main__.ROWS")
    assert finding["grown_at"][0]["line"] == lines_of(runner)["leak"]


@given_the_budget
def test_every_build_is_sampled(lab, every_python):
    source = """
        ROWS = []
        report(address=id(ROWS))
        for number in range(20):
            ROWS.append("%05d" % number * 9000)  # writes: leak
        __import__("time").sleep(0.5)
        report()
    """
    target = lab.start_source(every_python, source)
    finding = finding_of(
        lab, watch_step(lab, target, target.facts["address"], "--brief"), "__main__.ROWS"
    )
    assert is_allocated_at(finding, lines_of(target)["leak"])


def test_above_its_budget_it_says_so(lab, python):
    source = """
        ITEMS = [bytes(5000)]
        report(address=id(ITEMS))
        for _ in range(3_000_000):
            ITEMS.append(None)  # writes: add
            ITEMS.pop()  # writes: remove
        report()
    """
    target = lab.start_source(python, source)
    snapshot = watch_step(lab, target, target.facts["address"], over_budget=True)
    answer = lab.query("writers", snapshot)
    assert answer["limited"] is True
    adds, removes = answer["rows"]
    assert (adds["line"], removes["line"]) == tuple(lines_of(target).values())
    assert 0 < adds["net"] == adds["writes"] < 3_000_000
    assert 0 < -removes["net"] == removes["writes"] < 3_000_000


def test_a_process_that_ends_meanwhile_leaves_no_snapshot(lab, python):
    target = lab.start(python, "planted.py")
    watching = Watching(lab, target.pid, "--watch", "1h", "heap.db")
    target.process.send_signal(signal.SIGKILL)
    watching.finish(ending=None, status=1)
    assert f"process {target.pid}" in watching.messages.splitlines()[1]
    assert not (lab.directory / "heap.db").exists()
