"""Leaks that could hide among definitions, split up, or go to a name that frees nothing.

Each program's grow() leaks, and the kernel tells how much. Its drop() removes what the finding
names, and nothing else.
"""

import re
import shlex
import textwrap
from dataclasses import dataclass

import pytest

TOLERANCE = 0.2

PRELUDE = """
import ctypes, gc, os, random, string, sys, types

random.seed(1)

def word():
    return "".join(random.choices(string.ascii_lowercase, k=12))

def new_module(source, name=None):
    module = types.ModuleType(name or word())
    exec(source, vars(module))
    sys.modules[module.__name__] = module
    return module

def drop():
    pass
"""

ROUNDS = """
def resident():
    gc.collect()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    with open("/proc/self/smaps_rollup") as rollup:
        return 1024 * int(rollup.read().split("Rss:")[1].split()[0])

for step in (grow, grow, drop):
    step()
    report(resident=resident())
"""


@dataclass
class Leak:
    holder: str
    source: str
    words: tuple = ()  # in the text of the finding
    owners: tuple = ()  # its joint holders


LEAKS = {
    "modules under new names": Leak(
        "sys.modules",
        """
        def grow():
            for _ in range(2500):
                new_module("class Rule:\\n def applies(self): pass\\ndef load(): pass")
        """,
    ),
    "modules with data": Leak(
        "sys.modules",
        """
        def grow():
            for _ in range(400):
                new_module("").BLOB = os.urandom(30000)
        """,
        (".BLOB",),
    ),
    "modules too small for a holder": Leak(
        "sys.modules",
        """
        def grow():
            for _ in range(10000):
                new_module("").BLOB = os.urandom(900)
        """,
    ),
    "data in modules that stay": Leak(
        "sys.modules",
        """
        names = [new_module("ROWS = []").__name__ for _ in range(300)]

        def grow():
            for name in names:
                sys.modules[name].ROWS.append(os.urandom(40000))
        """,
        (".ROWS[*]",),
    ),
    "numbered classes": Leak(
        "__main__.Model*",
        """
        import dataclasses, itertools
        numbers = itertools.count()

        def grow():
            for number in itertools.islice(numbers, 1500):
                name = f"Model{number}"
                globals()[name] = dataclasses.make_dataclass(name, ["a", "b", "c"])
        """,
    ),
    "classes that C code has lost": Leak(
        "<C code>",
        """
        biggest = type("Biggest", (), {"table": bytes(50000)})
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(biggest))
        del biggest

        def grow():
            for _ in range(5000):
                class Packet:
                    def send(self):
                        pass
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(Packet))
        """,
        ("Packet, target1.py",),
    ),
    "attributes of a class": Leak(
        "__main__.Settings",
        """
        class Settings:
            pass

        def grow():
            for _ in range(10000):
                setattr(Settings, word(), os.urandom(1200))
        """,
    ),
    "calls of a mock": Leak(
        "__main__.STORE",
        """
        from unittest import mock
        STORE = mock.MagicMock()

        def grow():
            for number in range(4000):
                STORE.table.put(number, key=word())
        """,
    ),
    "calls of a patched method": Leak(
        "__main__.Client.send",
        """
        from unittest import mock

        class Client:
            def send(self, message):
                pass

        mock.patch.object(Client, "send", autospec=True).start()

        def grow():
            for _ in range(10000):
                Client().send({"text": word() * 9})
        """,
    ),
    "an entry that is a global too": Leak(
        "__main__.DONE",
        """
        DONE = {}

        def grow():
            global newest
            newest = DONE[word()] = os.urandom(12 << 20)

        def drop():
            DONE.clear()
        """,
        owners=("__main__.DONE", "__main__.newest"),
    ),
    "an entry that is an attribute too": Leak(
        "__main__.JOB.history",
        """
        JOB = types.SimpleNamespace(history=[])

        def grow():
            JOB.current = {"rows": [os.urandom(4000) for _ in range(3000)]}
            JOB.history.append(JOB.current)

        def drop():
            JOB.history.clear()
        """,
        owners=("__main__.JOB.history", "__main__.JOB.current"),
    ),
    "keys of a weak dictionary too": Leak(
        "__main__.JOBS",
        """
        import weakref
        JOBS, BY_SPEC = [], weakref.WeakValueDictionary()

        class Job:
            def __init__(self):
                self.spec, self.result = os.urandom(4000), os.urandom(4000)

        def grow():
            for _ in range(1500):
                JOBS.append(Job())
                BY_SPEC[JOBS[-1].spec] = JOBS[-1]
        """,
    ),
    "handlers, which logging registers weakly": Leak(
        "__main__.log.handlers",
        """
        import logging
        log = logging.getLogger("service")

        def grow():
            log.handlers += [logging.StreamHandler() for _ in range(20000)]
        """,
    ),
    "a tuple that is rebuilt": Leak(
        "__main__.ROWS",
        """
        ROWS, STATE = (), {}

        def grow():
            global ROWS
            STATE["view"] = ROWS = ROWS + tuple(os.urandom(4000) for _ in range(3000))
        """,
    ),
    "warnings that are all different": Leak(
        "__main__.__warningregistry__",
        """
        import warnings
        warnings.showwarning = lambda *_: None

        def grow():
            for _ in range(10000):
                warnings.warn(word() * 100)
        """,
    ),
    "behind a loader too": Leak(
        "__main__.APP.runner.session.reports",
        """
        import colorsys
        APP = types.SimpleNamespace(runner=types.SimpleNamespace())
        APP.runner.session = colorsys.__loader__.session = types.SimpleNamespace(reports=[])

        def grow():
            APP.runner.session.reports += [os.urandom(4000) for _ in range(3000)]
        """,
    ),
}


def start(lab, python, source):
    return lab.start_source(python, PRELUDE + textwrap.dedent(source) + ROUNDS)


def grow_once(lab, target):
    """Returns a snapshot from before and one from after, and the resident bytes in between."""
    first, before = target.facts["resident"], lab.dump(target)
    growth = target.step()["resident"] - first
    return before, lab.dump(target), growth


def gain(finding):
    return finding["size_delta"] + finding["native_delta"]


def next_step(text):
    return shlex.split(text.rpartition("Next: pyheapq")[2])


def check_next_step_is_new(lab, before, text):
    command, snapshot, *subject = next_step(text)
    if command != "garbage":
        found = lab.query("show", snapshot, *subject)["object"]
        query = "SELECT type FROM objects WHERE address = ?"
        assert (found["type"],) not in before.tuples(query, int(found["address"], 16)), text


def check_leak(lab, python, leak):
    target = start(lab, python, leak.source)
    before, after, growth = grow_once(lab, target)
    text = lab.pyheapq("diff", before, after, "--by", "holder").stdout
    first = lab.rows("diff", before, after)[0]
    assert first["holder"] == leak.holder, text
    assert gain(first) == pytest.approx(growth, rel=TOLERANCE), text
    assert [word for word in leak.words if word not in text] == [], text
    assert not leak.owners or tuple(first["owners"]) == leak.owners, text
    outsiders = [name for name in first["owners"] if not name.startswith(leak.holder)]
    assert outsiders or not first["owners"], text
    assert "<static>" not in text
    check_next_step_is_new(lab, before, text)
    assert lab.rows("suspects", after)[0]["holder"] == leak.holder
    if leak.owners:
        assert lab.query("path", after, leak.owners[1])["owners"] == list(leak.owners)
        freed = target.facts["resident"] - target.step()["resident"]
        assert freed == pytest.approx(growth, rel=TOLERANCE), "all but the newest entry goes"


@pytest.mark.parametrize("name", LEAKS)
def test_the_first_finding_is_the_cause(lab, old_new_python, name):
    check_leak(lab, old_new_python, LEAKS[name])


def test_immortal_interned_strings(lab, find_python):
    """In the first releases of 3.12, a str that has been interned is never freed."""
    source = """
        def grow():
            for _ in range(70000):
                sys.intern(word() * 10)
    """
    check_leak(lab, find_python("3.12.0"), Leak("<interpreter>.<interned>", source))


def test_a_notebooks_outputs_are_held_by_out(lab, find_python):
    source = """
        os.environ["IPYTHONDIR"] = os.getcwd()
        from IPython.core.interactiveshell import InteractiveShell

        own = sys.modules["__main__"]  # The shell puts another in its place.
        shell = InteractiveShell.instance()
        shell.run_cell("class Table:\\n def __init__(self): self.rows = [b'x' * (5 << 20)]")
        shell.displayhook.write_format_data = shell.displayhook.write_output_prompt = lambda *_: 0

        def grow():
            for _ in range(3):
                shell.run_cell("Table()", store_history=True)
    """
    before, after, growth = grow_once(lab, start(lab, find_python("notebook"), source))
    first = lab.rows("diff", before, after)[0]
    assert (first["holder"], first["owners"][0]) == ("__main__.Out", "__main__.Out")
    assert {"__main__._", "__main__.__", "__main__.___"} <= set(first["owners"])
    assert gain(first) == pytest.approx(growth, rel=TOLERANCE)
    assert lab.rows("suspects", after)[0]["holder"] == "__main__.Out"
    assert lab.rows("path", after, "__main__._oh")[-1]["path"] == "__main__.Out"


def test_keys_that_occur_in_code_are_entries_like_the_others(lab, old_new_python):
    source = """
        BY_USER = {}

        def grow():
            for user in ("root", "name", "path", word(), word(), word()):
                BY_USER[user] = BY_USER.get(user, b"") + os.urandom(1 << 20)
    """
    before, after, _ = grow_once(lab, start(lab, old_new_python, source))
    for command in (("suspects", after), ("diff", before, after)):
        first = lab.rows(*command)[0]
        assert [part["path"] for part in first["parts"]] == ["__main__.BY_USER[*]"]


def test_a_root_of_several_types_has_none(lab, python):
    source = """
        LEFT, RIGHT = [], []

        def grow():
            for _ in range(1000):
                for item in (os.urandom(3000), bytearray(3000), word() * 250):
                    LEFT.append(item)
                    RIGHT.append(item)
    """
    before, after, _ = grow_once(lab, start(lab, python, source))
    first = lab.rows("diff", before, after)[0]
    assert (first["type"], first["owners"]) == (None, ["__main__.LEFT", "__main__.RIGHT"])
    assert "+3,000 objects of several types" in lab.pyheapq("diff", before, after).stdout


def test_libraries_that_are_only_imported_do_not_change(lab, find_python):
    source = """
        import pandas, scipy.signal, scipy.stats
        ROWS = []
        report()
        from pandas import DataFrame, Series
        from scipy.stats import *
        ROWS += [os.urandom(1000) for _ in range(150_000)]
        report()
    """
    target = lab.start_source(find_python("science"), PRELUDE + textwrap.dedent(source))
    idle, still_idle = lab.dump(target), lab.dump(target)
    assert lab.rows("diff", idle, still_idle, "--min-size", 1) == []
    assert "sys.modules" not in [row["holder"] for row in lab.rows("suspects", idle)]
    target.step()
    answer = lab.query("diff", idle, lab.dump(target), "--min-size", "64K")
    assert [row["holder"] for row in answer["rows"]] == ["__main__.ROWS"]
    assert max(abs(answer["overhead_delta"]), abs(answer["smaller_delta"])) < 64 << 10


def test_the_lines_add_up_to_the_growth_of_rss(lab, old_new_python):
    source = """
        import tracemalloc
        tracemalloc.start(3)
        ROWS = []

        def grow():
            ROWS.extend(str(number) * 9 for number in range(100_000))
            report(tables=tracemalloc.get_tracemalloc_memory())
    """
    target = start(lab, old_new_python, source)
    tables = -target.facts["tables"]
    before = lab.dump(target)
    target.step()
    tables += target.step()["tables"]
    after = lab.dump(target)
    answer = lab.query("diff", before, after)
    held = sum(map(gain, answer["rows"])) + answer["smaller_delta"]
    held += answer["overhead_delta"] + answer["overhead_native_delta"]
    growth = after.meta["rss"] - before.meta["rss"]
    assert held + sum(answer["unheld_delta"].values()) == growth
    assert abs(answer["unheld_delta"]["rest"]) < growth / 10
    # tracemalloc's own figure leaves out malloc's headers, and on later versions some blocks.
    assert answer["unheld_delta"]["tracemalloc"] >= tables > 0
    assert re.search(r"in no holder: \+.* tracemalloc", lab.pyheapq("diff", before, after).stdout)


def test_next_is_memory_where_the_growth_is_free_memory(lab, python):
    source = """
        SURVIVORS = []
        report()
        SURVIVORS += [str(number) * 20 for number in range(200_000)][::100]
        report()
    """
    target = lab.start_source(python, source)
    before = lab.dump(target)
    target.step()
    text = lab.pyheapq("diff", before, lab.dump(target), "--by", "holder").stdout
    assert next_step(text)[0] == "memory", text
