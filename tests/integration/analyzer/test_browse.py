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
    return next(line for line in lines if line.startswith(">"))


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in line)


def test_it_goes_from_a_finding_down_to_one_object_and_back(lab, heaps, browse):
    terminal = browse(heaps[0])
    lines = terminal.wait_for("What holds the memory", "code to look at")
    assert "__main__.SESSIONS" in chosen(lines)
    assert re.search(r"█.*__main__.SESSIONS", chosen(lines))
    assert re.search(r"▒.*__main__.STREAMS", "\n".join(lines))
    for key, title in [
        ("Enter", " __main__.SESSIONS\n"),
        ("Right", " __main__.SESSIONS[*]\n"),
        ("l", " __main__.SESSIONS[*].history\n"),
        ("Enter", " __main__.SESSIONS[*].history[*]\n"),
    ]:
        terminal.press(key)
        assert terminal.wait_for("\n" + title + " ")[1] + "\n" == title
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
    terminal.press("End", "Enter")
    terminal.wait_for("All holders", without="What holds")
    terminal.press("Enter", "u", "Left", "h", "BSpace")
    assert "All holders" in chosen(terminal.wait_for("What holds"))


def test_search_sorting_and_the_other_views(heaps, browse):
    terminal = browse(heaps[1], "--base", heaps[0])
    assert re.search(r"\+3\.\d MiB \++ ", chosen(terminal.wait_for("What grew", "GROWTH")))
    terminal.press("s", "s")
    assert "STREAMS" in terminal.wait_for("by native bytes")[4]
    terminal.press("/", *"sEssionq", "BSpace", "Enter")
    terminal.wait_for("Holders that match sEssion", "__main__.SESSIONS[*].history")
    terminal.press("t", "s", "s", "s", "s")
    assert chosen(terminal.wait_for("Types", without="NAME,")).split()[-3] == "bytes"
    terminal.press("Enter")
    terminal.wait_for("Holders of bytes", "history[*]")
    for key, words in [("m", "malloc_other"), ("T", "Thread "), ("?", "go back")]:
        terminal.press(key)
        terminal.wait_for(words)


def test_it_follows_the_terminals_size(heaps, browse):
    terminal = browse(heaps[1], "--base", heaps[0])
    assert "PER HOUR" not in "\n".join(terminal.wait_for("GROWTH"))
    terminal.tmux("resize-window", "-x", 140, "-y", 40)
    assert "q quit" in terminal.wait_for("PER HOUR", "NATIVE", "q quit")[39]
    terminal.tmux("resize-window", "-x", 3, "-y", 2)
    terminal.press("Down", "?", "Left", "Up")
    terminal.tmux("resize-window", "-x", 50, "-y", 10)
    lines = terminal.wait_for("Enter open", "GROWTH", "SESSIONS", without="█")
    assert lines[9].startswith(" Enter open")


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
    (series / "heap-0a.db").write_text("no snapshot")
    terminal.wait_for("heap-0a.db")
    add(1)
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
