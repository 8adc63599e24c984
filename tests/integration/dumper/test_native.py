"""Whose C memory is, on blocks and mappings that the target has placed and filled itself."""

import mmap
import textwrap

import pytest

from harness.system import MALLOCS, preloading

MIB = 1 << 20


def near(expected):
    return pytest.approx(expected, rel=0.02, abs=16 * mmap.PAGESIZE)


def dump(lab, python, source, **options):
    """A snapshot, and the rows of the objects that the target has in upper-case variables."""
    source = f"""
import ctypes, mmap
from allocators import libc, malloc

MIB = 1 << 20

def block(*words):
    address = ctypes.memset(libc.malloc(64), 0, 64)
    (ctypes.c_size_t * len(words)).from_address(address)[:] = words
    return address
{textwrap.dedent(source)}
report(**{{name: id(item) for name, item in globals().items() if name.isupper()}})
"""
    target = lab.start_source(python, source, **options)
    snapshot = lab.dump(target)
    assert snapshot.meta["native"] + snapshot.meta["library_bytes"] < snapshot.meta["rss"]
    target.facts.pop("MIB")
    return snapshot, {name: snapshot.object(address) for name, address in target.facts.items()}


def test_a_shared_block_counts_once_for_the_common_holder(lab, old_new_python):
    source = """
        shared = malloc(5 * MIB)
        ONE, OTHER, ALONE = map(ctypes.c_void_p, (shared, shared, block(malloc(7 * MIB))))
        shared = malloc(3 * MIB)
        BOTH = [ctypes.c_void_p(block(shared)) for _ in range(2)]
    """
    snapshot, found = dump(lab, old_new_python, source)
    natives = [found[name]["native"] for name in ("ONE", "OTHER", "ALONE", "BOTH")]
    assert natives == [0, 0, near(7 * MIB), near(3 * MIB)]
    assert snapshot.meta["native"] == pytest.approx(15 * MIB, abs=MIB)
    findings = {row["holder"]: row for row in lab.rows("suspects", snapshot)}
    assert sorted(findings["__main__.ONE"]["owners"]) == ["__main__.ONE", "__main__.OTHER"]


def test_only_the_resident_part_of_a_block_counts(lab, python):
    source = """
        forbid_huge_pages()
        SPARSE = ctypes.c_void_p(libc.malloc(900 * MIB))
        ctypes.memset(SPARSE.value + 500 * MIB, 1, 6 * MIB)
    """
    assert dump(lab, python, source)[1]["SPARSE"]["native"] == near(6 * MIB)


def test_the_unused_pools_of_an_arena_are_free_when_they_are_resident(lab, old_new_python):
    """As they are on a huge page. The kernel puts each new arena below those before."""
    source = """
        import ctypes, mmap, sys
        from probe import report

        mlock = ctypes.CDLL(None).mlock
        mlock.argtypes = ctypes.c_size_t, ctypes.c_size_t
        rows = [bytes(400) for _ in range(10_000)]
        lowest = min(map(id, rows))
        while id(rows[-1]) >= lowest - 200_000:
            rows.append(bytes(400))
        report()
        report(failed=mlock(id(rows[-1]), 200_000))
    """
    target = lab.start_source(old_new_python, source)
    before = dict(lab.dump(target).tuples("SELECT category, bytes FROM ledger"))
    assert target.step() == {"failed": 0}
    after = dict(lab.dump(target).tuples("SELECT category, bytes FROM ledger"))
    assert after["pymalloc_free"] - before["pymalloc_free"] == near(200_000)
    assert after["anonymous"] == near(before["anonymous"])


def test_memory_after_the_program_break_counts_once(lab, python):
    """It is no allocator's, though its second page looks like a mapped chunk of glibc's."""
    source = """
        libc.sbrk.restype = ctypes.c_void_p
        libc.sbrk(-libc.sbrk(0) % mmap.PAGESIZE)
        AREA = ctypes.c_void_p(ctypes.memset(libc.sbrk(8 * MIB), 1, 8 * MIB))
        (ctypes.c_size_t * 2).from_address(AREA.value + mmap.PAGESIZE)[:] = 0, 4 * MIB | 2
    """
    snapshot, found = dump(lab, python, source)
    assert found["AREA"]["native"] == near(8 * MIB)
    assert snapshot.meta["unknown_bytes"] < MIB


def test_an_int_beside_stale_padding_does_not_take_a_big_mapping(lab, python):
    """Such a word has a pointer's upper half, and so leads to a multiple of 4 GiB."""
    source = """
        import itertools

        size, tried = 2000 * MIB, []
        with open("sparse", "w+b") as file:
            file.truncate(size)
            while not tried or not start + MIB < multiple < start + size:
                tried.append(mmap.mmap(file.fileno(), 0))
                start = ctypes.addressof(ctypes.c_char.from_buffer(tried[-1]))
                multiple = (start | 0xFFFFFFFF) + 1
        WEIGHTS = tried.pop()
        del tried
        WEIGHTS[: 8 * MIB] = bytes(8 * MIB)
        PADDED = [itertools.count(multiple + 8) for _ in range(20)]
    """
    _, found = dump(lab, python, source)
    assert found["WEIGHTS"]["native"] >= 8 * MIB
    assert found["PADDED"]["native"] == 0


def test_a_stale_pointer_does_not_take_a_compressors_state(lab, minor_python):
    """The buffer that one's next_out led into is free when the next is made, and is reused."""
    source = """
        import zlib

        STREAMS = []
        for _ in range(100):
            STREAMS.append(zlib.compressobj())
            STREAMS[-1].compress(b"message")
            STREAMS[-1].flush(zlib.Z_SYNC_FLUSH)
    """
    snapshot, found = dump(lab, minor_python, source)
    natives = snapshot.column("SELECT native FROM objects WHERE type = 'zlib.Compress'")
    assert len(natives) == 100
    assert min(natives) > 64 << 10  # deflateInit clears that much, for its hash table
    assert found["STREAMS"]["native"] < 4096


@pytest.mark.parametrize(
    ("rows", "array"),
    [
        (
            "[None] * 12_000",
            "ctypes.c_size_t.from_address(id(rows) + list.__basicsize__ - 16).value",
        ),
        ("(None,) * 16 + (bytes(8 * 12_000 - bytes.__basicsize__),)", "id(rows[-1])"),
    ],
    ids=["list", "tuple"],
)
def test_a_container_that_is_kept_for_reuse_owns_nothing(lab, minor_python, rows, array):
    source = f"""
        steps = [block() for _ in range(5000)][-4:]  # the first reuse what stale pointers lead to
        rows, spares = {rows}, [[] for _ in range(90)]
        others = [[] for _ in range(20)]
        array = {array}
        del rows, others
        while (buffer := malloc(8 * 12_000)) != array:
            spares.append(buffer)
            assert len(spares) < 200, "malloc doesn't reuse the array"
        for step in steps:
            ctypes.c_size_t.from_address(step).value, buffer = buffer, step
        HANDLE = ctypes.c_void_p(buffer)
    """
    assert dump(lab, minor_python, source)[1]["HANDLE"]["native"] >= 8 * 12_000


@pytest.mark.parametrize("allocator", ["default", "malloc", "debug"])
def test_the_frames_of_finished_calls_are_no_other_librarys(lab, minor_python, allocator):
    """Up to 3.10 each code object keeps its last frame, with what was on its stack."""
    source = """
        import _ctypes

        functions = [eval(f"lambda: [{n}, None, _ctypes.Structure]") for n in range(3000)]
        report()
        for function in functions:
            function()
        report()
    """
    target = lab.start_source(minor_python, source, env={"PYTHONMALLOC": allocator})
    before = lab.dump(target)
    target.step()
    rows = lab.rows("diff", before, lab.dump(target), "--by=holder", "--min-size=128K")
    outside = [row["holder"] for row in rows if row["native_delta"] > 64 << 10]
    assert [holder for holder in outside if not holder.startswith(("<python", "<libpython"))] == []


@pytest.mark.parametrize("malloc", ["glibc", "tcmalloc"])
def test_a_lock_does_not_take_its_threads_c_variables(lab, old_new_python, malloc):
    source = """
        import threading

        key = ctypes.c_uint()
        libc.pthread_key_create(ctypes.byref(key), None)
        libc.pthread_setspecific(key, ctypes.c_void_p(malloc(6 * MIB)))
        LOCK = threading.RLock()
        LOCK.acquire()
    """
    env = {} if malloc == "glibc" else preloading(malloc)
    snapshot, found = dump(lab, old_new_python, source, env=env)
    assert found["LOCK"]["native"] < 256
    if malloc == "glibc":  # tcmalloc's own records lead to the block too
        finding = lab.rows("suspects", snapshot)[0]
        assert (finding["kind"], finding["native"]) == ("threads", pytest.approx(6 * MIB, rel=0.1))


@pytest.mark.parametrize("malloc", ["glibc", *MALLOCS])
def test_a_reference_is_followed_through_c(lab, python, malloc):
    source = """
        class Payload:
            pass

        payload = Payload()
        payload.data = b"x" * (4 * MIB)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(payload))
        HANDLE = ctypes.c_void_p(block(0, block(block(0, id(payload)), malloc(2 * MIB))))
        del payload
    """
    env = {} if malloc == "glibc" else preloading(malloc)
    snapshot, found = dump(lab, python, source, env=env)
    assert found["HANDLE"]["retained"] == near(4 * MIB)
    assert found["HANDLE"]["native"] == near(2 * MIB)
    references = [(ref["kind"], ref["type"]) for ref in snapshot.refs(found["HANDLE"]["address"])]
    assert ("guessed", "__main__.Payload") in references
    assert lab.rows("suspects", snapshot)[0]["estimated"] == (malloc == "tcmalloc")


def test_mappings_are_their_objects_and_shared_memory_is_among_the_files(lab, old_new_python):
    source = """
        forbid_huge_pages()
        SHARED = mmap.mmap(-1, 40 * MIB)
        PRIVATE = mmap.mmap(-1, 40 * MIB, flags=mmap.MAP_PRIVATE)
        for mapped, length in ((SHARED, 20 * MIB), (PRIVATE, 10 * MIB)):
            for at in range(4 * MIB, 4 * MIB + length, mmap.PAGESIZE):
                mapped[at] = 1
        with open("rows", "w+b") as file:
            file.write(bytes(8 * MIB))
            file.flush()
            FILE = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        FILE.find(b"x", 0)
    """
    snapshot, found = dump(lab, old_new_python, source)
    natives = [found[name]["native"] for name in ("SHARED", "PRIVATE", "FILE")]
    assert natives == [near(20 * MIB), near(10 * MIB), near(8 * MIB)]
    ledger = dict(snapshot.tuples("SELECT category, bytes FROM ledger"))
    assert ledger["anonymous"] == pytest.approx(10 * MIB, abs=2 * MIB)
    assert snapshot.meta["native_files"] == near(28 * MIB)
    assert snapshot.meta["shared_memory"] in (near(20 * MIB), near(28 * MIB))  # as on a tmpfs


def test_lost_blocks_go_to_the_library_that_they_point_into(lab, python):
    source = """
        import zlib

        deflate = ctypes.cast(ctypes.CDLL("libz.so.1").deflate, ctypes.c_void_p).value
        free = ctypes.cast(libc.free, ctypes.c_void_p).value
        for _ in range(300):
            block(free, free, deflate, malloc(20_000))
            malloc(10_000)
    """
    snapshot, _ = dump(lab, python, source)
    holders = dict(snapshot.tuples("SELECT path, native FROM holders WHERE count = 0"))
    (library,) = (path for path in holders if path.startswith("<libz.so"))
    assert holders[library] == pytest.approx(300 * 20_000, rel=0.05)
    assert holders["<C memory>"] == snapshot.meta["unknown_bytes"]
    assert holders["<C memory>"] == pytest.approx(300 * 10_000, rel=0.1)


def test_all_memory_in_use_has_one_place(lab, libraries_python):
    snapshot = lab.dump(lab.start(libraries_python, "libraries.py"))
    meta, ledger = snapshot.meta, dict(snapshot.tuples("SELECT category, bytes FROM ledger"))
    outside = sum(
        ledger[name] for name in ("pymalloc_other", "malloc_other", "stacks", "anonymous")
    )
    placed = meta["native"] - meta["native_files"] + meta["library_bytes"] + meta["unknown_bytes"]
    assert placed == pytest.approx(outside, rel=0.02)
    tops = snapshot.value("SELECT sum(native) FROM holders WHERE parent IS NULL")
    assert tops == meta["native"] + meta["library_bytes"] + meta["unknown_bytes"]
