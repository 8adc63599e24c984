"""pyheapq browse, in tmux."""

import contextlib
import re
import shutil
import unicodedata

import pytest

from harness import matrix, system
from harness.terminal import Terminal

SERVICE = """
    import threading, zlib

    class Session:
        def __init__(self):
            self.history = [bytes(20000) for _ in range(5)]

    SESSIONS, STREAMS = {}, []
    globals()["名前の表" * 9] = [bytes(900) for _ in range(1000)]
    EVIL = type("e\\x1b[2J\\x07", (bytes,), {"__module__": "m"})(700_000)
    threading.Thread(target=threading.Event().wait, name="sleeper", daemon=True).start()
    while True:
        for _ in range(40):
            SESSIONS[len(SESSIONS)] = Session()
        STREAMS += [zlib.compressobj() for _ in range(10)]
        report()
"""


@pytest.fixture(scope="module")
def heaps(module_lab, python):
    """Three snapshots, of which the last is brief."""
    target = module_lab.start_source(python, SERVICE)
    made = []
    for options in ([], [], ["--brief"]):
        made.append(module_lab.dump(target, *options).path)
        target.step()
    return made


@pytest.fixture
def browse(lab):
    with contextlib.ExitStack() as stack:

        def start(*arguments, env=(), prefix=(), **options):
            command = ["env", "LC_ALL=C.UTF-8", *env, lab.programs / "pyheapq", "browse"]
            terminal = Terminal(lab, *prefix, *command, *arguments, **options)
            return stack.enter_context(contextlib.closing(terminal))

        yield start


def chosen(lines):
    return next((line for line in lines if line.startswith(">")), "")


def at(title, row=""):
    """The screen has this title, and its cursor is on that row."""
    return lambda lines: lines[1] == f" {title}" and row in chosen(lines)


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in line)


def test_it_goes_from_a_finding_down_to_one_object_and_back(lab, heaps, browse):
    terminal = browse(heaps[0])
    lines = terminal.wait_for("What holds the memory", "code to look at")
    assert "__main__.SESSIONS" in chosen(lines)
    assert re.search(r"█.*__main__.SESSIONS", chosen(lines))
    assert re.search(r"▒.*__main__.STREAMS", "\n".join(lines))
    for key, title in [
        ("Enter", "__main__.SESSIONS"),
        ("Right", "__main__.SESSIONS[*]"),
        ("l", "__main__.SESSIONS[*].history"),
        ("Enter", "__main__.SESSIONS[*].history[*]"),
    ]:
        terminal.press(key)
        terminal.wait_for("SIZE", until=at(title))
    terminal.press("Enter")
    assert "bytes[20,000]" in chosen(terminal.wait_for("0x"))
    terminal.press("r")
    assert "list, by [" in "\n".join(terminal.wait_for("What refers to"))
    terminal.press("Enter")
    terminal.wait_for("[4]", without="What refers to")
    terminal.press("Down", "q")
    path = terminal.wait_for("restored, status 0")[1]
    assert re.fullmatch(r"__main__\.SESSIONS\[#\d+\]\.history\[1\]", path)
    assert lab.query("show", heaps[0], path)["object"]["length"] == 20000


def test_going_back_keeps_the_place(heaps, browse):
    terminal = browse(heaps[0])
    terminal.wait_for("All holders")
    for keys, title, row in [
        (["NPage", "Enter"], "All holders", "__main__"),
        (["Enter"], "__main__", "SESSIONS"),
        (["Enter"], "__main__.SESSIONS", "[*]"),
        (["u", "Down", "Down"], "__main__", "STREAMS"),
        (["Escape"], "__main__.SESSIONS", "[*]"),
        (["Left", "h", "BSpace"], "What holds the memory", "All holders"),
        (["PPage"], "What holds the memory", "SESSIONS"),
        (["a"], "All holders", "__main__"),
        (["f", "End"], "What holds the memory", "All holders"),
    ]:
        terminal.press(*keys)
        terminal.wait_for(until=at(title, row))
    terminal.press("q")
    assert terminal.wait_for("restored")[:2] == ["before", "restored, status 0"]


def test_a_family_opens_to_all_its_members(lab, python, browse):
    source = """
        import threading
        def work():
            data = bytes(300_000)
            started.release()
            threading.Event().wait()
        started = threading.Semaphore(0)
        for _ in range(12):
            threading.Thread(target=work, daemon=True).start()
            started.acquire()
        report()
    """
    terminal = browse(lab.dump(lab.start_source(python, source)))
    terminal.wait_for(until=at("What holds the memory", "<thread *>.<work>.data"))
    terminal.press("Enter")
    terminal.wait_for(
        "The holders of the finding",
        until=lambda lines: sum(line[1:].startswith("  293 KiB") for line in lines) == 12,
    )


def test_p_goes_to_the_next_process(lab, python, browse):
    (lab.directory / "tree").mkdir()
    pids = {lab.start(python, "planted.py").pid for _ in range(2)}
    for target in lab.targets:
        lab.dump(target, "--brief", name=f"tree/{target.pid}.db")
    terminal = browse("tree")
    first = int(re.search(r"pid (\d+)", terminal.wait_for("p: next of 2")[0])[1])
    terminal.press("p")
    terminal.wait_for(f"pid {(pids - {first}).pop()} ")


def test_search_sorting_and_the_other_views(lab, heaps, browse):
    terminal = browse(heaps[1], "--base", heaps[0])
    assert re.search(r"\+3\.\d MiB \++ ", chosen(terminal.wait_for("What grew", "GROWTH")))
    terminal.press("s", "s")
    terminal.wait_for("by native bytes", until=lambda lines: "STREAMS" in lines[4])
    terminal.press("/", *"sEssionq", "BSpace", "Enter")
    terminal.wait_for("Holders that match sEssion", "__main__.SESSIONS[*].history")
    for keys, heading, first in [
        ("t", "by native bytes", "zlib.Compress"),
        ("s", "by growth", " bytes "),
        ("s", "by count", " str "),
        ("s", "by name", min(row["type"] for row in lab.rows("top-types", heaps[1], "-n", 0))),
        ("s", "NAME\n", " bytes "),
    ]:
        terminal.press(keys)
        terminal.wait_for(heading, until=at("Types, by their own bytes", first))
    terminal.press("Enter")
    terminal.wait_for("Holders of bytes", "history[*]")
    for key, words in [("m", "malloc_other"), ("T", "Thread "), ("?", "go back")]:
        terminal.press(key)
        terminal.wait_for(words)


def test_it_follows_the_terminals_size(heaps, browse):
    terminal = browse(heaps[1], "--base", heaps[0])
    assert "PER HOUR" not in "\n".join(terminal.wait_for("GROWTH"))
    terminal.tmux("resize-window", "-x", 140, "-y", 40)
    terminal.wait_for("PER HOUR", "NATIVE", until=lambda lines: "q quit" in lines[-1])
    terminal.tmux("resize-window", "-x", 6, "-y", 2)
    terminal.wait_for(until=lambda lines: lines[-1] == " Ent~")
    terminal.press("Down", "?", "Left", "Up")
    terminal.tmux("resize-window", "-x", 50, "-y", 10)
    terminal.wait_for(
        "GROWTH", "SESSIONS", without="█", until=lambda lines: lines[9].startswith(" Enter open")
    )


def test_wide_and_control_characters_keep_to_their_row(heaps, browse):
    lines = browse(heaps[0]).wait_for("名前の表", "m.e\\x1b[2J\\x07", "All holders")
    rows = lines[3 : 1 + next(n for n, line in enumerate(lines) if "All holders" in line)]
    assert all(re.match(r"[> ] +[\d.]+ [KM]iB ", row) for row in rows)
    assert width_of(next(row for row in rows if "名前" in row)) in (79, 80)


@pytest.mark.parametrize(
    ("env", "is_coloured"), [([], True), (["NO_COLOR=1"], False), (["TERM=vt100"], False)]
)
def test_without_colour_the_bars_and_the_cursor_still_tell(heaps, browse, env, is_coloured):
    terminal = browse(heaps[0], env=["NO_COLOR=", *env])
    assert "█" in chosen(terminal.wait_for("▒", "q quit"))
    assert (
        bool(re.search(r"\x1b\[3[1-7]m", "".join(terminal.lines(with_styles=True)))) == is_coloured
    )


@pytest.mark.skipif(matrix.SANITIZED, reason="it needs the static program")
def test_it_needs_no_terminfo_and_no_locale(heaps, browse):
    places = "/etc/terminfo /lib/terminfo /usr/share/terminfo /usr/lib/locale"
    hidden = system.with_mounts(
        f"for place in {places}; do [ ! -d $place ] || mount -t tmpfs none $place; done"
    )
    terminal = browse(heaps[0], prefix=hidden)
    assert "###" in chosen(terminal.wait_for("????", "# ", "q quit"))
    terminal.press("Down", "Up", "Right")
    terminal.wait_for("itself")


def test_ctrl_c_leaves_the_terminal_as_it_was(heaps, browse):
    terminal = browse(heaps[0])
    terminal.wait_for("q quit")
    terminal.press("C-c")
    assert terminal.wait_for("restored")[:3] == [
        "before",
        "__main__.SESSIONS",
        "restored, status 0",
    ]
    assert terminal.tmux("display", "-p", "#{alternate_on} #{cursor_flag}").split() == ["0", "1"]


def test_a_directory_is_followed_as_it_fills(lab, heaps, browse):
    series = lab.directory / "series"
    series.mkdir()

    def add(number):
        shutil.copy(heaps[number], series / ".next")
        (series / ".next").rename(series / f"heap-{number}.db")

    terminal = browse("series")
    terminal.wait_for("Waiting for the first snapshot")
    add(0)
    terminal.wait_for("live", "heap-0.db")
    terminal.press("Enter")
    terminal.wait_for("40 __main__.Session", "itself")
    whole = heaps[1].read_bytes()
    with open(series / "heap-1.db", "wb", buffering=0) as copy:
        copy.write(whole[:100_000])
        terminal.wait_for(until=lambda lines: "heap-1.db" in lines[-1])
        copy.write(whole[100_000:])
    terminal.wait_for("80 __main__.Session", "PER HOUR")
    (series / "heap-0.db").unlink()
    add(2)
    assert terminal.wait_for("120 __main__.Session", "+7.")[1] == " __main__.SESSIONS"
    terminal.press("End", "Enter")
    terminal.wait_for("without --brief")


def test_without_a_terminal_it_says_so(lab, heaps):
    assert "needs a terminal" in lab.pyheapq("browse", heaps[0], status=1).stderr
    assert "missing.db" in lab.pyheapq("browse", "missing.db", status=1).stderr
    assert "needs a snapshot" in lab.pyheapq("browse", status=2).stderr
