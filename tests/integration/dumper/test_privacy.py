"""A snapshot has names and no values, unless asked; and a name can do no harm."""

import json
import re
import subprocess

import pytest

from harness import matrix

SECRET = "hunter2Zq9xk"
NUMBER = 8675309123456789
ENV = {"SECRET": SECRET, "SECRET_NUMBER": str(NUMBER)}
# As text of any width, and as SQLite stores an integer.
TRACES = [
    *(SECRET.encode(codec) for codec in ("ascii", "utf-16-le", "utf-32-le")),
    *(str(NUMBER).encode(), NUMBER.to_bytes(8, "big"), NUMBER.to_bytes(8, "little")),
]


def traces_in(snapshot):
    content = (
        snapshot.path.read_bytes() + (snapshot.dumped.stdout + snapshot.dumped.stderr).encode()
    )
    return [found for trace in TRACES for found in re.findall(re.escape(trace) + rb"\w*", content)]


@pytest.mark.parametrize("name", matrix.LATEST + matrix.FREE_THREADED)
def test_no_secret_is_in_a_default_snapshot(lab, find_python, name):
    target = lab.start(find_python(name), "discreet.py", f"--password={SECRET}", env=ENV)
    assert traces_in(lab.dump(target, "-v")) == []


def test_nor_in_one_made_from_a_core(lab, python):
    target = lab.start(python, "discreet.py", f"--password={SECRET}", env=ENV)
    lab.pyheapdump("-p", target.pid, "--capture-only", "core")
    assert traces_in(lab.snapshot("--core", "core")) == []


def test_values_are_there_when_asked_for(lab, old_new_python):
    target = lab.start(old_new_python, "discreet.py", f"--password={SECRET}", env=ENV)
    snapshot = lab.dump(target, "--values")
    assert snapshot.meta["values"] == 80
    assert f"--password={SECRET}" in snapshot.meta["command"]
    assert snapshot.object(target.facts["text"])["value"] == f"{SECRET}_text"
    assert int(snapshot.object(target.facts["number"])["value"]) == NUMBER
    labels = {ref["label"] for ref in snapshot.refs(target.facts["keys"])}
    assert {f"{SECRET}_key", f"{SECRET}_interned", str(NUMBER)} <= labels
    for place in ("attribute", "slot", "column1", "plain"):
        assert snapshot.column("SELECT src FROM refs WHERE label = ?", f"{SECRET}_{place}") != []

    short = lab.dump(target, "--values=6")
    assert short.object(target.facts["text"])["value"].rstrip(".…") == SECRET[:6]
    assert short.column("SELECT src FROM refs WHERE label LIKE ?", f"{SECRET}%") == []


def test_no_column_of_a_data_frame_is_in_one(lab, libraries_python):
    source = """
        import os, pandas, pydantic

        COLUMN = os.environ["SECRET"]
        FRAME = pandas.DataFrame({COLUMN + "_a": ["x" * 5000], COLUMN + "_b": [2]})
        ROWS = list(FRAME.itertuples())
        RECORDS = FRAME.to_dict("records")
        MODEL = pydantic.create_model("Model", **{COLUMN: (bytes, ...)})(**{COLUMN: bytes(5000)})
        report()
    """
    assert traces_in(lab.dump(lab.start_source(libraries_python, source, env=ENV))) == []


WRITTEN = """
import dataclasses, probe

@dataclasses.dataclass
class Order:
    invoice_scan: bytes
    courier_notes: list = dataclasses.field(default_factory=list)

class Parcel:
    __slots__ = ("customs_form",)
    def __init__(self):
        self.customs_form = bytes(5000)

ORDER, PARCEL = Order(bytes(5000)), Parcel()
"""


def test_fields_that_are_written_in_source_keep_their_names(lab, minor_python):
    more = "class Crate:\n    __slots__ = 'lid_seal lid_lock'.split()\nCRATE = Crate()\n"
    lab.write("shop.py", WRITTEN + more + "CRATE.lid_seal = bytes(5000)")
    snapshot = lab.dump(lab.start_source(minor_python, "import shop; report()"))
    for path in ("ORDER.invoice_scan", "ORDER.courier_notes", "PARCEL.customs_form"):
        lab.pyheapq("show", snapshot.path, f"shop.{path}")
    lab.pyheapq("show", snapshot.path, "shop.CRATE.lid_seal")


def test_and_so_do_those_that_were_typed(lab, minor_python):
    typed = lab.spawn(minor_python.path, "-i", stderr=subprocess.DEVNULL)
    typed.process.stdin.write(WRITTEN.encode() + b"probe.announce()\n")
    typed.step()
    snapshot = lab.dump(typed)
    for path in ("ORDER.invoice_scan", "ORDER.courier_notes", "PARCEL.customs_form"):
        lab.pyheapq("show", snapshot.path, f"__main__.{path}")


def test_a_script_that_has_ended_is_no_prompt(lab, old_new_python):
    source = """
        import os, threading

        def linger():
            threading.main_thread().join()
            report(has_file="__file__" in globals())

        globals()[os.environ["SECRET"]] = bytes(5000)
        threading.Thread(target=linger).start()
    """
    target = lab.start_source(old_new_python, source, env=ENV)
    assert not target.facts["has_file"]
    assert traces_in(lab.dump(target)) == []


def test_a_withheld_name_is_not_denied(lab, python):
    target = lab.start(python, "discreet.py", env=ENV)
    snapshot = lab.dump(target)
    for command in ("show", "path", "retained", "referrers"):
        for path in (f"{SECRET}_global", f"RECORD.{SECRET}_attribute", f"ROW.{SECRET}_column1"):
            message = lab.pyheapq(command, snapshot.path, f"__main__.{path}", status=1).stderr
            assert "withheld" in message
            assert "--values" in message
    assert "--values" in lab.pyheapq("show", snapshot.path, "__main__.RECORD").stdout
    assert "--values" not in lab.pyheapq("show", snapshot.path, "__main__.ERROR").stdout
    assert "--values" not in lab.pyheapq("show", snapshot.path, "__main__.ERROR.x", status=1).stderr
    lab.pyheapq("show", lab.dump(target, "--values").path, f"__main__.{SECRET}_global")


def test_hostile_names_become_harmless_text(lab, old_new_python):
    source = r"""
        import threading

        NAMES = ["\x1b[2Jclear", "'; DROP TABLE object;--\"", "=cmd()", "two\nlines", "n" * 5000]
        KEPT = [type(name, (), {})() for name in NAMES]
        KEPT.append(type("Lone", (), {"__qualname__": "lone\ud800", "__module__": "\udcff"})())
        threading.current_thread().name = "\x1b]0;title\x07"
        report(kept=[id(item) for item in KEPT])
    """
    target = lab.start_source(old_new_python, source)
    snapshot = lab.dump(target, "--values")
    names = [snapshot.object(address)["type"] for address in target.facts["kept"]]
    assert names[:4] == [
        "__main__.\\x1b[2Jclear",
        "__main__.'; DROP TABLE object;--\"",
        "__main__.=cmd()",
        "__main__.two\\x0alines",
    ]
    assert 200 < len(names[4]) < 300
    assert names[5] == "\\udcff.lone\\ud800"

    # Reading a row checks that its text is valid UTF-8.
    for table in snapshot.column("SELECT name FROM sqlite_master WHERE type = 'table'"):
        texts = (cell for row in snapshot.tuples(f"SELECT * FROM {table}") for cell in row)
        assert [
            text for text in texts if isinstance(text, str) and re.search("[\0-\x1f]", text)
        ] == []


def test_a_hostile_command_is_harmless_too(lab, python):
    source = r"""
        with open("/proc/self/comm", "wb") as name:
            name.write(b"\x1b[31m\xff")
        report()
    """
    snapshot = lab.dump(lab.start_source(python, source), "--json")
    assert snapshot.meta["command"] == "\\x1b[31m\\xff"
    assert json.loads(snapshot.dumped.stdout)


@pytest.mark.parametrize("options", [(), ("--no-replay",)])
def test_what_only_looks_like_a_name_is_not_stored(lab, minor_python, options):
    source = """
        import asyncio, os, sys

        SECRET = "s" + os.urandom(8).hex()

        class Holder:
            pass

        async def answer(result):
            return result

        async def main():
            tasks = [asyncio.ensure_future(answer(result)) for result in (42, SECRET)]
            tasks[0].name = SECRET
            tasks[1].set_name("second")
            await asyncio.wait(tasks)
            report(secret=SECRET, tasks={id(task): task.get_name() for task in tasks})

        DUNDER = {f"__{SECRET}__": []}
        setattr(Holder, SECRET, [])
        setattr(asyncio, SECRET, [])
        asyncio.run(main())
    """
    target = lab.start_source(minor_python, source)
    snapshot = lab.dump(target, *options)
    assert target.facts["secret"].encode() not in snapshot.path.read_bytes()
    names = dict(snapshot.tuples("SELECT address, name FROM task JOIN objects ON id = object"))
    assert {key: names[int(key)] for key in target.facts["tasks"]} == target.facts["tasks"]
