"""Snapshots and cores that are made on one machine and read on another: x86-64, and aarch64 with
pages of 4 and of 16 KiB."""

import json
import subprocess

import pytest

from harness.lab import Lab
from harness.matrix import REPOSITORY
from harness.snapshot import Snapshot

# A `char` is unsigned on aarch64, so some of the text has bytes above 127.
TARGET = """
    import collections, threading, time
    from probe import report

    QUEUE = collections.deque([bytearray(1_000_000)])
    NAMES = {"größe": "naïve", "名前": b"\\xff\\x80\\x00", "\\x1b[2J": -(2**70), "third": 1 / 3}
    threading.Thread(target=time.sleep, args=[3600], name="Wächter", daemon=True).start()
    report(queue=id(QUEUE), names=id(NAMES))
"""
# Only with its newest processor does a kernel of 16 KiB pages have room for 48-bit addresses.
MACHINES = {
    "4k": [],
    "16k": ["--kernel", "16k", "--cpu", "max"],
    "narrow": ["--kernel", "16k"],
}
QUESTIONS = [
    ["summary"],
    ["suspects"],
    ["top-types"],
    ["dominators"],
    ["waste"],
    ["show", "__main__.NAMES"],
    ["report"],
    ["threads"],
    ["memory"],
    ["garbage"],
    ["path", "__main__.QUEUE"],
    ["sql", "SELECT * FROM objects ORDER BY retained DESC, id LIMIT 500"],
]
TABLES = [
    "SELECT address, type, size, retained, dominator, refcount, generation, value FROM objects",
    "SELECT * FROM refs",
    "SELECT * FROM roots",
    "SELECT * FROM thread",
    "SELECT * FROM ledger",
]


def visit(name, directory):
    machine = ["--processor", "aarch64", *MACHINES[name], "--files", directory]
    subprocess.run([REPOSITORY / "scripts/vm", *machine, "tests/vm/exchange", name], check=True)


@pytest.fixture(scope="module")
def files(module_lab, find_python, cross_build):
    """Each machine adds its own, and decodes the cores of those before it."""
    script = module_lab.write("target.py", TARGET)
    target = module_lab.start(find_python("debian"), script, flags=["-S"])
    module_lab.write("x86.json", json.dumps(target.facts))
    module_lab.dump(target, "--values", name="x86.db")
    module_lab.pyheapdump("-p", target.pid, "--capture-only", "x86.core")
    visit("4k", module_lab.directory)
    visit("16k", module_lab.directory)
    return module_lab.directory


def describe(files, name):
    """What the target's two variables refer to."""
    snapshot = Snapshot(files / f"{name}.db")
    return [
        [
            (
                ref["kind"],
                ref["label"],
                *map(snapshot.object(ref["address"]).get, ["type", "size", "value"]),
            )
            for ref in snapshot.refs(address)
        ]
        for address in json.loads((files / f"{name}.json").read_text()).values()
    ]


@pytest.mark.parametrize("name", ["4k", "16k"])
def test_a_snapshot_from_aarch64_is_whole(files, name):
    snapshot = Snapshot(files / f"{name}.db")
    assert snapshot.meta.get("partial") is None
    assert (snapshot.meta["replay"], snapshot.meta["replay_failures"]) == ("on", 0)
    assert describe(files, name) == describe(files, "x86")
    assert snapshot.column("SELECT name FROM thread") == ["MainThread", "Wächter"]


@pytest.mark.parametrize("name", ["x86", "4k"])
@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question[0])
def test_a_snapshot_gives_the_same_answers_on_both(module_lab, cross_build, files, name, question):
    other = Lab(cross_build / "bin", files)
    for form in [[]] if question == ["report"] else [[], ["--json"]]:
        arguments = [question[0], f"{name}.db", *question[1:], *form]
        here = module_lab.pyheapq(*arguments).stdout
        assert here
        assert other.pyheapq(*arguments, prefix=["qemu-aarch64"]).stdout == here


@pytest.mark.parametrize(("made", "read"), [("4k", "4k"), ("4k", "16k"), ("16k", "16k")])
def test_a_core_gives_the_same_heap_whatever_the_size_of_pages(files, made, read):
    live, decoded = Snapshot(files / f"{made}.db"), Snapshot(files / f"{made}-on-{read}.db")
    assert decoded.meta.get("partial") is None
    assert (decoded.meta["replay"], decoded.meta["replay_failures"]) == ("on", 0)
    for query in TABLES:
        assert set(live.tuples(query)) ^ set(decoded.tuples(query)) == set()


def test_a_core_from_the_other_processor_is_refused_by_name(module_lab, files):
    assert "is from aarch64" in module_lab.refused("--core", "4k.core", "heap.db")
    assert "is from x86-64" in (files / "x86-on-4k.txt").read_text()
    assert not (files / "x86-on-4k.db").exists()


def test_a_core_with_wider_addresses_than_the_machine_is_decoded_without_replay(files):
    visit("narrow", files)
    decoded = Snapshot(files / "4k-on-narrow.db")
    assert "more bits than this machine's" in decoded.meta["partial"]
    live = Snapshot(files / "4k.db")
    names = json.loads((files / "4k.json").read_text())["names"]
    assert decoded.object(names)["retained"] == live.object(names)["retained"]
    assert decoded.meta["objects"] == pytest.approx(live.meta["objects"], rel=0.01)
