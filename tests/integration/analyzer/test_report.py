"""What the HTML report tells, in headless Chromium."""

import contextlib
import re
import shutil
import sqlite3

import pytest

pytest_plugins = ["harness.browser"]

HOSTILE = "</script><img src=x onerror=\"document.title='taken'\"><!--<script>/* SCRIPTS */"

GROWING = f"""
    import threading, tracemalloc
    class Entry:
        def __init__(self):
            self.payload = bytes(20_000)
    Hostile = type({HOSTILE!r}, (bytearray,), {{"__module__": "builtins"}})
    def work(ready):
        backlog = bytes(600_000)
        ready.set()
        threading.Event().wait()
    ready = threading.Event()
    threading.Thread(target=work, args=[ready], name=Hostile.__name__, daemon=True).start()
    ready.wait()
    tracemalloc.start()
    TABLE = [bytes(10_000) for _ in range(300)]
    ODD = Hostile(1_000_000)
    LEAK = []
    while True:
        LEAK += [Entry() for _ in range(100)]
        report()
"""


@pytest.fixture(scope="module")
def series(module_lab, python):
    target = module_lab.start_source(python, GROWING)
    snapshots = []
    for _ in range(4):
        snapshots.append(module_lab.dump(target))
        target.step()
    return snapshots


def share_of_width(page, text):
    return page.one("#flame button", text).rect["width"] / page.one("#flame").rect["width"]


def number(text):
    return int(text.replace(",", ""))


def test_it_leads_with_the_findings_and_loads_nothing(lab, view, series):
    page = view(series[-1])
    assert page.one("#verdict").text.startswith("__main__.LEAK retains 7.")
    suspects = [row["holder"] for row in lab.rows("suspects", series[-1])]
    assert page.texts("#findings .title .name") == suspects
    assert "[*].payload" in page.one("#findings li .lines").text
    assert "backlog: bytes" in page.one("#threads").text
    assert "target1.py" in page.one("#sites").text
    assert not any(page.one(part).is_displayed() for part in ("#growth", "#trend", "#warnings"))
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []
    assert page.driver.execute_script("return document.body.scrollWidth <= innerWidth")


def test_findings_and_trends_name_the_code_to_look_at(lab, view, series):
    place = lab.rows("suspects", series[-1])[0]["mentioned_at"][0]
    words = f"code to look at: target1.py:{place['line']} in <module> (adds)"
    assert words in view(series[-1]).one("#findings li .lines").text
    assert words in view(*series).one("#trend").text


def test_the_ledger_is_a_bar_to_scale(lab, view, series):
    page = view(series[-1])
    sizes = [row["bytes"] for row in lab.rows("memory", series[-1])]
    widths = [part.rect["width"] for part in page.all(".ledger div")]
    assert sum(sizes) > 0
    shares = [size / sum(sizes) for size in sizes]
    assert [width / sum(widths) for width in widths] == pytest.approx(shares, abs=0.005)


def test_the_flame_graph_is_to_scale_and_zooms(view, series):
    page = view(series[-1])
    retained = series[-1].value("SELECT retained FROM holders WHERE path = '__main__.LEAK'")
    share = retained / series[-1].value(
        "SELECT sum(retained + native) FROM holders WHERE parent IS NULL"
    )
    share = pytest.approx(share, abs=0.005)
    assert share_of_width(page, ".LEAK") == share
    page.one("#flame button", ".LEAK").click()
    assert share_of_width(page, ".LEAK") == pytest.approx(1, abs=0.005)
    assert not any(text.startswith(".TABLE") for text in page.texts("#flame button"))
    page.one("#reset").click()
    assert share_of_width(page, ".LEAK") == share
    page.one("#findings .path", "__main__.TABLE").click()
    assert share_of_width(page, ".TABLE") == pytest.approx(1, abs=0.005)


def test_the_keyboard_searches_moves_and_zooms(view, series):
    page = view(series[-1])
    page.press("/", "__MAIN__.table")
    assert [text.split()[0] for text in page.texts("#flame .match")] == [".TABLE", "[*]"]
    assert page.one("#matches").text.startswith("2.9 MiB")
    page.press("ENTER")
    assert share_of_width(page, ".TABLE") == pytest.approx(1, abs=0.005)
    page.press("/", "nothing")
    assert (page.one("#matches").text, page.all("#flame .match")) == ("No match", [])

    page.press("TAB", "TAB", "ESCAPE", "ARROW_DOWN")
    assert page.focused.text.startswith(".LEAK")
    page.press("ARROW_RIGHT")
    assert page.one("#flame-detail code").text == "__main__.TABLE"
    page.press("ARROW_LEFT", "ARROW_DOWN", "ENTER")
    assert page.texts("#flame-detail")[0].startswith("__main__.LEAK[*] 400 objects of type __main")
    assert page.focused.rect["width"] == pytest.approx(page.one("#flame").rect["width"], abs=1)


def test_types_sort_and_open_to_their_holders(lab, view, series):
    page = view(series[-1])
    for heading, key in (("Objects", "count"), ("Retained", "retained"), ("Size", "size")):
        page.one("#type-table th button", heading).click()
        expected = [row["type"] for row in lab.rows("top-types", series[-1], "--sort", key)]
        assert page.texts(".opener")[:3] == expected[:3]
    page.one(".opener", "bytes").send_keys(" ")
    holders = page.table(".holder-row")
    assert holders[0][:2] == ["__main__.LEAK[*].payload", "400"]
    assert sum(number(row[1]) for row in holders) == number(page.table(".type-row")[0][1])
    page.one("#type-table th button", "Size").click()
    assert "bytes" not in page.texts(".opener")
    page.one("#type-filter").send_keys("main__.entry")
    assert [row[:2] for row in page.table(".type-row")] == [["__main__.Entry", "400"]]


def test_a_base_puts_growth_first_and_colours_it(view, series):
    page = view(series[-1], "--base", series[0])
    assert page.one("#verdict").text.startswith("__main__.LEAK grew by 5.")
    assert page.texts("#growth .title .name") == ["__main__.LEAK"]
    for text, grew in ((".LEAK", True), (".TABLE", False)):
        # The red-green axis of Oklab.
        colour = page.one("#flame button", text).value_of_css_property("background-color")
        assert (float(colour.split()[1]) > 0.05) == grew, colour
    assert page.table(".type-row")[0][0] == "bytes"
    assert "reverse order" in view(series[0], "--base", series[1]).one("#warnings").text


def test_a_series_has_a_plot(view, series):
    page = view(*reversed(series))
    assert page.one("#verdict").text.startswith("__main__.LEAK grew by 5.")
    (row,) = page.rows("#trend tbody tr")
    assert (row["Verdict"], row["Holder"].split()[0]) == ("steady growth", "__main__.LEAK")
    points = page.one(".plot polyline").get_attribute("points").split()
    across, down = zip(*(map(float, point.split(",")) for point in points))
    assert len(points) == len(series)
    assert (list(across), list(down)) == (sorted(set(across)), sorted(set(down), reverse=True))


def test_a_hostile_name_stays_text(view, series):
    page = view(*series)
    page.one("#type-filter").send_keys("onerror")
    page.one(".opener").click()
    assert page.texts(".opener") == [HOSTILE]
    for part in ("#findings", "#flame", "#threads"):
        assert HOSTILE in page.texts(part)[0]
    assert (len(page.all("img")), len(page.all("script"))) == (0, 2)
    assert page.driver.title.startswith("Heap report")


def test_it_follows_the_theme_and_has_a_switch(chromium, view, series):
    def is_dark():
        colour = chromium.one("body").value_of_css_property("background-color")
        return int(re.search(r"\d+", colour)[0]) < 128

    for scheme in ("dark", "light"):
        chromium.prefer(scheme)
        view(series[0])
        assert is_dark() == (scheme == "dark")
        chromium.one("#theme").click()
        assert is_dark() != (scheme == "dark")


def test_it_says_when_a_snapshot_is_partial(lab, view, series):
    copy = shutil.copy(series[0], lab.directory / "partial.db")
    with contextlib.closing(sqlite3.connect(copy)) as db:
        db.executescript("INSERT INTO fact VALUES ('partial', 'pages were lost')")
    assert "pages were lost" in view(copy).one("#warnings").text


def test_it_says_when_the_ledger_is_partial(lab, view, series):
    copy = shutil.copy(series[0], lab.directory / "core.db")
    with contextlib.closing(sqlite3.connect(copy)) as db:
        db.executescript("DELETE FROM fact WHERE key = 'rss'")
    page = view(copy, "--base", series[1])
    assert "the ledger is partial" in page.one("#warnings").text
    assert "Change" not in page.texts("#memory th")


def test_native_memory_and_packages_can_be_seen(lab, view, libraries_python):
    source = """
        import lxml.etree, sqlalchemy.orm
        TREES = [lxml.etree.fromstring("<a>" + "<b/>" * 20_000 + "</a>") for _ in range(20)]
        report()
    """
    page = view(lab.dump(lab.start_source(libraries_python, source)))
    assert re.match(r"__main__.TREES retains .* MiB of native memory", page.one("#verdict").text)
    assert "(list, 20 entries" in page.one("#findings li").text
    assert share_of_width(page, ".TREES") > 0.5
    page.one("#flame button", "sqlalchemy.*").click()
    hidden = page.driver.find_element("xpath", "//*[@id='flame']/*[contains(., ' smaller ')]")
    count = number(hidden.text.split()[0])
    hidden.click()
    assert page.one("#flame-detail").text.startswith(f"{count} smaller holders under sqlalchemy")
    assert len(page.all("#flame button")) > 10


def test_growth_that_no_object_holds_is_the_verdict(lab, view, python):
    source = """
        from allocators import malloc
        HANDLES = []
        while True:
            HANDLES += [malloc(100_000) for _ in range(200)]
            report()
    """
    target = lab.start_source(python, source)
    snapshots = [lab.dump(target)]
    for _ in range(2):
        target.step()
        snapshots.append(lab.dump(target))
    page = view(*snapshots)
    assert re.match(r"<C memory> grew by 3\d\.\d MiB of native memory", page.one("#verdict").text)
    assert "__main__.HANDLES (+400 entries)" in page.one("#growth li").text
    assert "__main__.HANDLES (+400 entries)" in page.one("#trend table").text
    assert "Memory in use" in page.one("#figures").text
    assert share_of_width(page, "<C memory>") > 0.8


def test_it_stays_under_5_mb_and_says_what_it_leaves_out(lab, view, python):
    # A '<' takes six bytes in the page.
    source = """
        names = [f"{number}{'<' * 240}" for number in range(8000)]
        KEPT = [type(name, (bytearray,), {})(20_000) for name in names]
        report()
    """
    page = view(lab.dump(lab.start_source(python, source)))
    assert (lab.directory / "report.html").stat().st_size < 5_000_000
    assert "not in this report" in page.one("#type-count").text
    assert "have no box" in page.one("#flame-help").text
    assert page.one("#verdict").text.startswith("__main__.KEPT retains")


def test_a_directory_of_several_processes_compares_them_and_shows_the_biggest(
    lab, view, series, python
):
    (lab.directory / "tree").mkdir()
    for snapshot in series:
        shutil.copy(snapshot, lab.directory / "tree")
    small = lab.dump(lab.start_source(python, "report()"), name="tree/small.db")
    page = view("tree")
    text = page.one("#processes").text
    assert "2 processes cost" in text
    assert str(small.meta["pid"]) in text
    assert "__main__.LEAK" in text
    assert f"process {series[0].meta['pid']}" in page.one("#process").text
    assert page.one("#verdict").text.startswith("__main__.LEAK grew by")
    assert not page.one("#warnings").is_displayed()
