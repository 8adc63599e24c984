"""The HTML report's ledger, trends, lines of code, libraries and processes."""

import os
import re

import pytest

from harness.formats import in_format_1
from harness.matrix import TARGETS
from harness.watching import given_the_budget, marked_lines, watch_step

pytest_plugins = ["harness.browser"]

SOURCE = TARGETS / "varied.py"
LINES = marked_lines(SOURCE)


def ledger_of(snapshot):
    return dict(snapshot.tuples("SELECT category, bytes FROM memory"))


def finding(page, section, name):
    """Opens a finding's lines of code, and returns all that it shows."""
    item = page.one(f"{section} .title .name", name).find_element("xpath", "ancestor::li")
    for summary in item.find_elements("tag name", "summary"):
        summary.send_keys("\n")
    return item.text


def test_the_ledger_has_each_categorys_change(view, varied):
    page = view(varied[-1], "--base", varied[0])
    before, after = ledger_of(varied[0]), ledger_of(varied[-1])
    rows = page.rows("#memory > .fitted tbody tr")
    assert {row["Category"]: page.size(row["Change"]) for row in rows} == {
        name: after[name] - before[name] for name in after
    }
    assert "Change" not in view(varied[-1]).texts("#memory th")


def test_the_ledger_keeps_a_category_that_has_gone(lab, view, python):
    source = """
        import tracemalloc
        tracemalloc.start()
        ROWS = [str(number) for number in range(20_000)]
        report()
        tracemalloc.stop()
        report()
    """
    target = lab.start_source(python, source)
    before = lab.dump(target)
    target.step()
    after = lab.dump(target)
    assert "tracemalloc" not in ledger_of(after)
    page = view(after, "--base", before)
    last = page.rows("#memory > .fitted tbody tr")[-1]
    assert (last["Category"], last["Resident"]) == ("tracemalloc", "0 B")
    assert page.size(last["Change"]) == -ledger_of(before)["tracemalloc"]


def test_the_ledger_says_why_its_objects_are_not_the_headlines(lab, view, python):
    snapshot = lab.dump(lab.start_source(python, "UNTOUCHED = bytes(200 << 20); report()"))
    page = view(snapshot)
    headline = page.one("#figures div", "Python objects").text.split("\n")[1]
    resident = page.rows("#memory > .fitted tbody tr")[0]["Resident"]
    sentence = page.one("#memory p", "Here objects").text
    assert sentence.startswith(f"Here objects have {resident}, which is ")
    assert f"less than the {headline} " in sentence
    assert "never touched" in sentence
    difference = snapshot.meta["size"] - ledger_of(snapshot)["objects"]
    assert page.size(sentence.split("which is")[1]) == difference > 100 << 20


def test_noise_has_no_rate_and_no_colour(view, varied):
    page = view(*varied)
    rows = {row["Holder"].split()[0]: row for row in page.rows("#trend tbody tr")}
    assert (rows["__main__.SPIKE"]["Verdict"], rows["__main__.SPIKE"]["Per hour"]) == ("noise", "")
    assert rows["__main__.HANDLES"]["Per hour"].startswith("+")
    coloured = [name.split()[0] for name in page.texts("#trend tr:has(.grew, .shrank) .title")]
    assert "__main__.SPIKE" not in coloured
    assert "__main__.HANDLES" in coloured


def test_a_finding_opens_to_its_lines_and_stacks(lab, view, varied):
    page = view(varied[-1])
    assert str(SOURCE) not in page.one("#findings").text
    text = finding(page, "#findings", "__main__.BY_")
    stack = [f"{SOURCE}:{LINES[name]}" for name in ("buffer", "session", "connect")]
    assert "\n".join(["Where it was allocated, innermost first", *stack]) in text
    (row,) = [row for row in lab.rows("suspects", varied[-1]) if ".BY_" in row["holder"]]
    assert len(row["mentioned_at"]) >= 2
    for place in row["mentioned_at"]:
        assert f"{place['file']}:{place['line']} in {place['function']} ({place['use']}" in text
    assert f"{SOURCE}:{LINES['by_id']} in connect (adds)" in text


def test_a_finding_of_threads_has_their_stack(lab, view, python):
    source = """
        import threading
        def idle():
            gate.wait()
        gate = threading.Event()
        for _ in range(300):
            threading.Thread(target=idle, daemon=True).start()
        report()
    """
    snapshot = lab.dump(lab.start_source(python, source))
    (row,) = [row for row in lab.rows("suspects", snapshot) if row["kind"] == "threads"]
    stack = [f"{each['file']}:{each['line']} in {each['function']}" for each in row["stack"]]
    text = finding(view(snapshot), "#findings", row["holder"])
    assert "\n".join(["Where its threads wait, innermost first", *stack]) in text


def test_an_allocation_site_opens_to_its_callers(lab, view, varied):
    page = view(varied[-1])
    rows = page.rows("#sites tbody tr")
    sites = lab.rows("sites", varied[-1])
    assert [page.size(row["Size"]) for row in rows] == [site["size"] for site in sites[: len(rows)]]
    page.one("#sites summary", f"{SOURCE}:{LINES['buffer']}").click()
    stack = [f"{SOURCE}:{LINES[name]}" for name in ("buffer", "session", "connect")]
    assert page.one("#sites details[open] .lines").text.split("\n") == stack
    assert not page.one("#writers").is_displayed()


@given_the_budget
def test_a_watch_adds_the_lines_that_grow_things(lab, view, python):
    target = lab.start(python, "varied.py")
    page = view(watch_step(lab, target, hex(target.facts["table"]), "--brief"))
    stack = [f"{SOURCE}:{LINES['by_id']} in connect", f"{SOURCE}:{LINES['connect']} in <module>"]
    text = finding(page, "#findings", "__main__.BY_")
    assert f"grows at varied.py:{LINES['by_id']} in connect < " in text
    assert "\n".join(["The stack that added most to it, innermost first", *stack]) in text
    (row,) = page.rows("#writers tbody tr")
    assert (row["Holder"], row["Net"], row["Writes"]) == ("__main__.BY_ID", "+100", "100")
    page.one("#writers summary").click()
    assert page.one("#writers .lines").text.split("\n") == stack
    page.one("#writers a").click()
    assert page.texts("#flame-detail code") == ["__main__.BY_ID"]


def test_libraries_have_their_files_sizes_and_boxes(lab, view, varied):
    page = view(varied[-1], "--base", varied[0])
    library = varied[-1].facts["library"]
    name = f"<{os.path.basename(library)}>"
    before, after = (
        next(
            row["bytes"] for row in lab.query("memory", each)["libraries"] if row["holder"] == name
        )
        for each in (varied[0], varied[-1])
    )
    (row,) = [row for row in page.rows("#libraries tbody tr") if row["Holder"] == name]
    assert row["Library"] == library
    assert (page.size(row["Resident"]), page.size(row["Change"])) == (after, after - before)
    assert library in finding(page, "#growth", name)
    page.one("#libraries a", name).click()
    assert page.texts("#flame-detail")[0].startswith(f"{name} C memory that points into this")


def test_a_base_of_format_1_gives_libraries_no_change(view, varied):
    page = view(varied[-1], "--base", in_format_1(varied[0]))
    assert page.texts("#libraries th")[:3] == ["Holder", "Resident", "Library"]


FAMILY = """
    import os

    def start(work):
        (orders, ordering), (done, telling) = os.pipe(), os.pipe()
        pid = os.fork()
        if pid == 0:
            child = work()
            while True:
                os.write(telling, b"%d" % (child or 0))
                os.read(orders, 1)
                if work is leak:
                    leak()
        return pid, int(os.read(done, 20)), ordering, done

    def leak():
        LEAK.append(b"x" * (10 << 20))

    LEAK = []
    manager, helper, _, _ = start(lambda: start(int)[0])
    idle, _, _, _ = start(int)
    leaker, _, ordering, done = start(leak)
    while True:
        report(manager=manager, helper=helper, idle=idle, leaker=leaker)
        os.write(ordering, b".")
        os.read(done, 20)
"""


@pytest.fixture(scope="module")
def family(module_lab, python):
    master = module_lab.start_source(python, FAMILY)
    for _ in range(3):
        options = ["--children", "--every", "1h", "--count", 1, "--brief"]
        module_lab.pyheapdump("-p", master.pid, *options, "tree")
        master.step()
    return module_lab.directory / "tree", {"master": master.pid, **master.facts}


def test_processes_are_a_tree(lab, view, family):
    tree, pids = family
    page = view(tree)
    script = """return [...document.querySelectorAll(".process > :first-child")]
                    .map(pid => [Number(pid.textContent), pid.getBoundingClientRect().left])"""
    lefts = dict(page.run(script))
    order = list(lefts)
    assert sorted(order) == sorted(pids.values())
    assert order[:2] == [pids["master"], pids["leaker"]]
    assert order.index(pids["helper"]) == order.index(pids["manager"]) + 1
    master, manager, helper, idle, leaker = (lefts[pid] for pid in pids.values())
    assert master < manager == idle == leaker < helper

    rows = {int(row["Process"]): row for row in page.rows("#processes tbody tr")}
    for process in lab.rows("processes", tree):
        shown = [page.size(rows[process["pid"]][key]) for key in ("Private", "PSS", "RSS")]
        assert shown == [process[key] for key in ("private", "pss", "rss")]


def test_the_worker_that_leaks_stands_out(view, family):
    tree, pids = family
    page = view(tree)
    rows = {int(row["Process"]): row for row in page.rows("#processes tbody tr")}
    leaker, idle = rows[pids["leaker"]], rows[pids["idle"]]
    assert leaker["Verdict"] == "steady growth"
    assert re.fullmatch(r"\+(19|2\d)\.\d MiB", leaker["Growth"])
    assert re.match(
        r"Beyond its siblings: \+[23]\d\.\d MiB in __main__.LEAK", leaker["What stands out"]
    )
    assert (idle["Verdict"], idle["Per hour"], idle["What stands out"]) == ("flat", "", "")
    assert page.texts("#processes a") == ["__main__.LEAK"] * 2
    page.one("#processes a").click()
    assert page.texts("#flame-detail code") == ["__main__.LEAK"]
