"""Native bytes in each command's answer, against what malloc and the kernel say."""

import contextlib
import re
import shlex
import shutil
import sqlite3

import pytest

from harness import readers
from harness.promises import FIXTURES

MIB = 1 << 20
FORMAT_1 = FIXTURES / "format1.db.zst"


def near(expected):
    return pytest.approx(expected, rel=0.1, abs=MIB / 2)


def dump_steps(lab, python, source, count):
    """A snapshot at each of the target's reports, with what it reported as `facts`."""
    target = lab.start_source(python, source)
    snapshots = []
    for step in range(count):
        facts = target.step() if step > 0 else target.facts
        snapshots.append(lab.dump(target))
        snapshots[-1].facts = facts
    return snapshots


def malloc_growth(before, after):
    return after.facts["in_use"] - before.facts["in_use"]


def follow_next_step(lab, *command):
    (line,) = re.findall(r"^Next: pyheapq (.*)", lab.pyheapq(*command).stdout, re.MULTILINE)
    return lab.pyheapq(*shlex.split(line)).stdout


@pytest.fixture(scope="module")
def images(module_lab, libraries_python):
    """With two lists of images; then without the one in a cycle; then without either."""
    source = """
        import gc
        from PIL import Image
        from allocators import mallinfo

        def draw():
            return Image.new("RGB", (1000, 750), "red").im

        gc.disable()
        TEXT = [bytes(1000) for _ in range(6000)]
        KEPT = [draw() for _ in range(8)]
        cycle = [draw() for _ in range(3)]
        cycle.append(cycle)
        del cycle
        report(**mallinfo())
        gc.collect()
        report(**mallinfo())
        del KEPT
        gc.collect()
        report(**mallinfo())
    """
    return dump_steps(module_lab, libraries_python, source, 3)


def test_retained_and_garbage_tell_what_malloc_gets_back(lab, images):
    first, collected, dropped = images
    garbage = lab.query("garbage", first)
    assert garbage["totals"]["collectable"]["native"] == near(malloc_growth(collected, first))
    assert garbage["rows"][0]["type"] == "ImagingCore"

    freed = lab.query("retained", collected, "__main__.KEPT")
    assert freed["native"] == near(malloc_growth(dropped, collected))
    assert freed["retained"] < MIB / 8
    assert freed["rows"][0]["type"] == "ImagingCore"
    assert sum(row["native"] for row in freed["rows"]) == freed["native"]
    assert lab.query("retained", collected, "--type", "ImagingCore")["native"] == near(
        freed["native"]
    )
    assert re.search(
        r"frees 2\d\.\d MiB", lab.pyheapq("retained", collected, "__main__.KEPT").stdout
    )


def test_rankings_count_native_bytes(lab, images):
    _, snapshot, dropped = images
    native = near(malloc_growth(dropped, snapshot))
    for command, key, name in [
        (["suspects"], "holder", "__main__.KEPT"),
        (["top-types"], "type", "ImagingCore"),
        (["top-types", "--sort", "native"], "type", "ImagingCore"),
        (["dominators", "__main__.__dict__", "-n", 1], "path", "__main__.KEPT"),
        (["objects", "--type", "list"], "path", "__main__.KEPT"),
        (["path", "--type", "ImagingCore"], "path", "__main__.KEPT[*]"),
    ]:
        first = lab.rows(command[0], snapshot, *command[1:])[0]
        assert (first[key], first["native"]) == (name, native), command
    assert lab.rows("top-types", snapshot, "--sort", "size")[0]["type"] == "bytes"
    by_total = lab.rows("top-types", snapshot, "--sort", "total")
    totals = [row["retained"] + row["native_retained"] for row in by_total]
    assert totals == sorted(totals, reverse=True)
    assert {row["type"]: row["native_retained"] for row in by_total}["list"] == native
    labels = [row["label"] for row in lab.rows("show", snapshot, "__main__")]
    assert labels.index("KEPT") < labels.index("TEXT")

    grown = lab.query("diff", dropped, snapshot)
    assert (grown["types"][0]["type"], grown["types"][0]["native_delta"]) == ("ImagingCore", native)
    text = lab.pyheapq("diff", dropped, snapshot).stdout
    assert re.search(r"^1\. +\+2\d\.\d MiB +__main__\.KEPT .*\(native\)$", text, re.MULTILINE)
    assert "NATIVE" not in lab.pyheapq("retained", snapshot, "__main__.TEXT").stdout


@pytest.mark.parametrize(("first", "second"), ["AZ", "ZA"])
def test_a_buffer_counts_once_however_many_use_it(lab, data_python, first, second):
    source = f"""
        import torch
        from allocators import mallinfo
        A, Z = [], []
        torch.ones(1 << 20).view(-1)
        {first} += [torch.ones(1 << 20) for _ in range(10)]
        report(**mallinfo())
        {second} += [tensor.view(-1).detach() for tensor in {first}]
        report(**mallinfo())
        del {first}[:]
        report(**mallinfo())
        del {second}[:]
        report(**mallinfo())
    """
    alone, shared, left, empty = dump_steps(lab, data_python, source, 4)
    buffers = malloc_growth(empty, left)
    assert buffers == near(40 * MIB)
    for before, after in [(alone, shared), (shared, left)]:
        assert malloc_growth(before, after) == near(0)
        assert lab.rows("diff", before, after, "--by", "holder", "--min-size", "1M") == []

    one = lab.query("retained", shared, f"__main__.{first}")
    assert (one["native"], one["native_shared"]) == (near(0), near(buffers))
    for subjects in (
        ["__main__.A", "__main__.Z"],
        ["__main__.A[*]", "__main__.Z[*]"],
        ["__main__.__dict__"],
    ):
        row = lab.rows("retained", shared, *subjects)[0]
        assert (row["type"], row["native"]) == ("torch.Tensor", near(buffers))
    assert lab.query("show", shared, "__main__.A[3]")["object"]["native_shared"] == near(4 * MIB)
    (finding,) = [row for row in lab.rows("suspects", shared) if "__main__.A" in row["owners"]]
    assert finding["native"] == near(buffers)
    assert "torch.Tensor" in follow_next_step(lab, "diff", empty, shared)


@pytest.fixture(scope="module")
def handles(module_lab, python):
    """A leak that only ints lead to."""
    source = """
        from allocators import malloc, mallinfo
        HANDLES, LATE = {}, []
        for step in range(3):
            for _ in range(100):
                HANDLES[len(HANDLES)] = malloc(100_000)
            LATE += [None] * (5000 if step == 2 else 0)
            report(**mallinfo())
    """
    return dump_steps(module_lab, python, source, 3)


def test_unknown_memory_is_a_finding_with_what_grew_in_step(lab, handles):
    before, after, _ = handles
    answer = lab.query("diff", before, after)
    finding = answer["rows"][0]
    assert (finding["holder"], finding["kind"]) == ("<C memory>", "unknown")
    assert finding["native_delta"] == near(malloc_growth(before, after))
    assert answer["used_delta"] == near(malloc_growth(before, after))
    assert finding["in_step"][0]["holder"] == "__main__.HANDLES"
    assert finding["in_step"][0]["entries_delta"] == 100
    assert "__main__.HANDLES (+100 entries)" in lab.pyheapq("diff", before, after).stdout
    assert "<C memory>" in follow_next_step(lab, "diff", before, after)

    trend = lab.query("trend", *handles)
    assert (trend["rows"][0]["holder"], trend["rows"][0]["verdict"]) == (
        "<C memory>",
        "steady growth",
    )
    assert [row["holder"] for row in trend["rows"][0]["in_step"]] == ["__main__.HANDLES"]
    assert trend["used"]["verdict"] == "steady growth"


def test_summary_has_the_share_that_is_named(lab, handles):
    snapshot = handles[-1]
    answer = lab.query("summary", snapshot)
    ledger = dict(snapshot.tuples("SELECT category, bytes FROM ledger"))
    unused = ledger["files"] + ledger["malloc_free"] + ledger["pymalloc_free"]
    assert answer["used"] == near(snapshot.meta["rss"] - unused)
    assert (1 - answer["named_share"]) * answer["used"] == near(300 * 100_000)
    assert re.search(
        r"In use .* MiB, of which [\d.]+% has", lab.pyheapq("summary", snapshot).stdout
    )


def test_growth_of_memory_in_use_is_told_where_no_holder_has_enough(lab, handles):
    for command in (["diff", *handles[:2]], ["trend", *handles]):
        text = lab.pyheapq(*command, "--min-size", "1G").stdout
        assert "No holder grew" not in text
        assert re.search(r"Memory in use grew by .* is malloc_other", text)
    assert "No holder grew" in lab.pyheapq("diff", handles[0], handles[0]).stdout


@pytest.mark.parametrize(
    ("growth", "holder", "fails", "fails_used"),
    [
        ("KEPT = [bytes(1000) for _ in range(20_000)]", "__main__.KEPT", 3, 3),
        ("KEPT = ctypes.c_void_p(malloc(20 << 20))", "__main__.KEPT", 3, 3),
        ("[malloc(20 << 10) for _ in range(1024)]", "<C memory>", 0, 3),
        ("KEPT = mmap.mmap(-1, 20 << 20); KEPT.write(DATA)", "__main__.KEPT", 0, 3),
        ("KEPT = mmap.mmap(FILE.fileno(), 0); KEPT.find(b'y')", "__main__.KEPT", 0, 0),
    ],
)
def test_each_limit_guards_its_kinds_of_memory(lab, python, growth, holder, fails, fails_used):
    source = f"""
        import ctypes, mmap
        from allocators import malloc
        DATA = b"x" * (20 << 20)
        FILE = open("mapped", "w+b", buffering=0)
        FILE.write(DATA)
        report()
        {growth}
        report()
    """
    pair = dump_steps(lab, python, source, 2)
    first = lab.rows("diff", *pair)[0]
    assert (first["holder"], first["size_delta"] + first["native_delta"]) == (
        holder,
        near(20 * MIB),
    )
    lab.pyheapq("diff", *pair, "--fail-over", "10M", status=fails)
    result = lab.pyheapq("diff", *pair, "--fail-over-used", "10m", status=fails_used)
    assert ("memory in use grew" in result.stderr) == (fails_used == 3)
    lab.pyheapq("diff", *pair, "--fail-over-used", "30M")


@pytest.fixture(scope="module")
def outsiders(module_lab, python):
    """Threads, a library's leak, and buffers that two variables and two modules share."""
    source = """
        import ctypes, hashlib, sys, threading
        from allocators import malloc

        def idle():
            started.release()
            lock.acquire()

        mapped = open("/proc/self/maps").read().split()
        crypto = ctypes.CDLL(next(word for word in mapped if "libcrypto" in word))
        lock, started = threading.Lock(), threading.Semaphore(0)
        lock.acquire()
        blocks = [malloc(1 << 20) for _ in range(4)]
        LEFT = [ctypes.c_void_p(block) for block in blocks]
        RIGHT = [ctypes.c_void_p(block) for block in blocks[:2]]
        sys.FAR = [ctypes.c_void_p(block) for block in blocks[2:]]
        while True:
            for _ in range(100):
                threading.Thread(target=idle, daemon=True).start()
                started.acquire()
            for _ in range(10_000):
                crypto.X509_new()
            report(line=idle.__code__.co_firstlineno + 2, file=__file__)
    """
    return dump_steps(module_lab, python, source, 2)


def test_threads_are_a_finding_with_their_stack(lab, outsiders):
    before, after = outsiders
    (finding,) = [row for row in lab.rows("diff", before, after) if row["kind"] == "threads"]
    place = {"file": after.facts["file"], "line": after.facts["line"]}
    assert (finding["entries"], finding["entries_delta"]) == (200, 100)
    assert {key: finding[key] for key in place} == place
    assert finding["stack"][0] == {**place, "function": "idle"}
    stacks = [
        dict(each.tuples("SELECT category, bytes FROM ledger"))["stacks"] for each in outsiders
    ]
    assert finding["native_delta"] >= stacks[1] - stacks[0] > 100 * 4096
    where = rf"200 threads, was 100, in idle, target\d+\.py:{place['line']}\b"
    assert re.search(where, lab.pyheapq("diff", before, after).stdout)

    answer = lab.query("threads", after, "-n", 0)
    (group,) = answer["groups"]
    assert (group["count"], group["function"], group["line"]) == (200, "idle", place["line"])
    assert sum(row["stack_bytes"] for row in answer["rows"]) == after.meta["native_stacks"]


def test_a_library_is_a_finding_and_its_name_is_explained(lab, outsiders):
    before, after = outsiders
    finding = lab.rows("diff", before, after)[0]
    name = finding["holder"]
    assert (finding["kind"], name[:10]) == ("library", "<libcrypto")
    assert finding["library"].endswith(name[1:-1])
    assert "may be leaking" not in lab.pyheapq("diff", before, after).stdout
    assert name in follow_next_step(lab, "diff", before, after)
    rows = lab.query("memory", after, "-n", 0)["libraries"]
    assert rows[0]["holder"] == name
    assert (
        sum(row["bytes"] for row in rows)
        == after.meta["library_bytes"] + after.meta["unknown_bytes"]
    )

    for typed in (name, name[1:-1], name.upper()):
        assert lab.query("show", after, typed)["holder"]["native"] == rows[0]["bytes"]
        for command in ("path", "retained", "referrers", "dominators"):
            assert f"{name} is no object" in lab.pyheapq(command, after, typed, status=1).stderr


def test_no_native_byte_is_lost_from_the_findings(lab, outsiders):
    snapshot = outsiders[-1]
    answer = lab.query("suspects", snapshot, "--min-size", 1, "-n", 0)
    expected = sum(snapshot.meta[key] for key in ("native", "library_bytes", "unknown_bytes"))
    assert sum(row["native"] for row in answer["rows"]) + answer["overhead_native"] == expected


def test_exports_count_native_bytes_if_asked(lab, outsiders):
    snapshot = outsiders[-1]
    size = snapshot.meta["size"]
    total = size + sum(snapshot.meta[key] for key in ("native", "library_bytes", "unknown_bytes"))
    for options, expected in [([], size), (["--native"], total)]:
        for name in ("folded", "pprof", "heapsnapshot", "dot"):
            lab.pyheapq("export", snapshot, "--format", name, "-o", name, *options)
        lines = (lab.directory / "folded").read_text().splitlines()
        assert sum(int(line.rpartition(" ")[2]) for line in lines) == expected
        assert readers.pprof_top(lab.directory / "pprof")[0] == expected
        seen = readers.memlab(lab.directory / "heapsnapshot")
        assert sum(size for _, size in seen["names"].values()) == expected
        boxes, _ = readers.graphviz((lab.directory / "dot").read_text())
        assert any(box[0].startswith("<libcrypto") for box in boxes) == bool(options)


def test_a_mix_of_formats_does_not_compare_native_bytes(lab, outsiders):
    new = outsiders[-1]
    for pair in [(FORMAT_1, new), (new, FORMAT_1)]:
        answer = lab.query("diff", *pair, "--min-size", 1, "-n", 0)
        assert any("format 1" in warning for warning in answer["warnings"])
        assert {row["native_delta"] for row in answer["rows"] + answer["types"]} == {0}
    assert lab.query("diff", FORMAT_1, FORMAT_1)["warnings"] == []
    answer = lab.query("summary", FORMAT_1)
    assert answer["used"] > 0
    assert answer["named_share"] is None
    assert "format 1" in lab.pyheapq("summary", FORMAT_1).stdout


@pytest.mark.parametrize(
    ("script", "is_damage"),
    [
        ("UPDATE OR IGNORE share_user SET user = -1 - share", True),
        ("UPDATE share_user SET user = user + 1e9", True),
        ("DELETE FROM share WHERE id = (SELECT min(id) FROM share)", True),
        ("UPDATE share SET bytes = -1", True),
        ("UPDATE share SET object = 1e9", True),
        ("UPDATE share SET type = 1e9", True),
        ("UPDATE share SET bytes = 1 << 57, object = 5", False),
        ("DELETE FROM share_user", False),
        ("UPDATE holder SET flags = flags | (id % 16 << 8), native = (1 << 57) / id", False),
        ("UPDATE holder SET count = 0, example = NULL", False),
        ("INSERT OR IGNORE INTO holder_owner SELECT id, id FROM holder", False),
        ("UPDATE OR IGNORE holder_thread SET holder = -holder, thread = NULL", False),
        ("UPDATE fact SET value = -9e18 WHERE key LIKE '%_bytes' OR key LIKE 'native%'", False),
    ],
)
def test_forged_shares_and_flags_do_no_harm(lab, outsiders, script, is_damage):
    sound = outsiders[-1]
    forged = shutil.copy(sound, lab.directory / "forged.db")
    with contextlib.closing(sqlite3.connect(forged)) as db:
        db.executescript(script)
    results = [
        lab.pyheapq(*command, status=None)
        for command in [
            ("retained", forged, "__main__.LEFT", "__main__.RIGHT"),
            ("show", forged, "__main__.LEFT[0]"),
            ("show", forged, "<C memory>"),
            ("path", forged, "--type", "c_void_p"),
            *((name, forged) for name in ("summary", "garbage", "dominators", "memory", "threads")),
            ("diff", sound, forged, "--min-size", 1, "-n", 0),
            ("trend", forged, sound, forged, "--json"),
            ("report", forged, "--base", sound, "-o", "exported"),
            ("export", forged, "--native", "--format", "heapsnapshot", "-o", "exported"),
            ("export", forged, "--native", "--format", "dot", "-o", "exported"),
        ]
    ]
    assert {result.returncode for result in results} <= {0, 1}
    assert ("damaged" in results[0].stderr) == is_damage
