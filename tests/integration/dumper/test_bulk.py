"""Bulk data is left out of the copy, and the snapshot is still that of --copy-all."""

import pytest

from harness import gate, matrix
from harness.matrix import compile_c
from harness.system import preloading

MIB = 1 << 20

PRELUDE = """
    import array, ctypes, gc, mmap, random

    MIB = 1 << 20
    libc = ctypes.CDLL(None)
    libc.malloc.restype = libc.aligned_alloc.restype = ctypes.c_void_p

    class Planted:
        pass

    def report(tell=report, **facts):
        forbid_huge_pages()
        tell(**facts)

    def filled(address, size, byte):
        return ctypes.memset(address, byte, size)

    def between_samples(start, number):
        '''An address in a block, far from any page that is sampled.'''
        return (start + (number + 1) * MIB) // MIB * MIB + 100_000
"""
BALLAST = "    BALLAST = [bytes([n + 1]) * (8 * MIB) for n in range(4)]\n"
DATA = """
    noise = random.Random(1).getrandbits(8 * 4096).to_bytes(4096, "little")
    TWINS = [noise * count for count in [2048] * 3]
    # Equal at both ends, so that only the part which is left out tells them apart.
    ALIKE = [b"x" * (4 * MIB) + bytes([n]) + b"x" * (4 * MIB) for n in (1, 2, 3, 1)]
    TEXT = "y" * (8 * MIB)
    BUFFER = bytearray(noise * 2048)
    NUMBERS = array.array("d", [0.5]) * MIB
    OF_C = filled(libc.malloc(8 * MIB), 8 * MIB, 7)
    ALIGNED = filled(libc.aligned_alloc(64, 8 * MIB), 8 * MIB, 7)
    # It has no header to tell where it ends, so a block right after it would take a second copy.
    AREA = mmap.mmap(-1, 9 * MIB, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    libc.mprotect(ctypes.byref(ctypes.c_char.from_buffer(AREA, 8 * MIB)), MIB, 0)
    AREA.write(BUFFER)
    report(total=13 * 8 * MIB)
"""


def assert_as_if_all_were_copied(lab, target, snapshot):
    whole = lab.dump(target, "--copy-all")
    assert whole.meta["bulk_bytes"] == 0
    assert whole.meta["copied_bytes"] == snapshot.meta["copied_bytes"] + snapshot.meta["bulk_bytes"]
    snapshot.assert_equals(whole)


def dump_both_ways(lab, target):
    snapshot = lab.dump(target)
    assert_as_if_all_were_copied(lab, target, snapshot)
    return snapshot


def holders_of_planted(snapshot):
    return snapshot.tuples(
        "SELECT a.type, kind FROM refs JOIN objects a ON a.id = src JOIN objects b ON b.id = dst"
        " WHERE b.type = '__main__.Planted'"
    )


@pytest.mark.parametrize("threshold", [128 << 10, 32 * MIB], ids=["mapped", "in the heap"])
def test_data_of_glibc_is_left_out_at_the_first_try(lab, old_new_python, threshold):
    env = {"MALLOC_MMAP_THRESHOLD_": str(threshold)}
    target = lab.start_source(old_new_python, PRELUDE + DATA, env=env)
    snapshot = dump_both_ways(lab, target)
    assert snapshot.meta["bulk_bytes"] > 0.9 * target.facts["total"]
    assert snapshot.meta["stops"] == 1
    assert snapshot.value("SELECT max(wasted) FROM waste") // (8 * MIB) == 2
    assert snapshot.value("SELECT sum(wasted) FROM waste WHERE wasted > ?", MIB) // (8 * MIB) == 3


@pytest.mark.skipif(matrix.IN_VM, reason="it has no other malloc")
@pytest.mark.parametrize("malloc", ["jemalloc", "mimalloc", "tcmalloc"])
def test_data_of_other_mallocs_is_left_out(lab, python, malloc):
    target = lab.start_source(python, PRELUDE + DATA, env=preloading(malloc))
    assert dump_both_ways(lab, target).meta["bulk_bytes"] > 0.75 * target.facts["total"]


@pytest.mark.skipif(matrix.IN_VM, reason="it has no such interpreter")
def test_data_of_a_free_threaded_build_is_left_out(lab, free_threaded_python):
    target = lab.start_source(free_threaded_python, PRELUDE + DATA)
    lean, whole = lab.dump(target), lab.dump(target, "--copy-all")
    assert lean.meta["bulk_bytes"] > 0.75 * target.facts["total"]
    for table in ("objects", "refs", "waste"):
        assert lean.tuples(f"SELECT * FROM {table}") == whole.tuples(f"SELECT * FROM {table}")


@pytest.mark.skipif(matrix.IN_VM, reason="it has no libraries")
def test_weights_and_columns_are_left_out(lab, data_python):
    source = """
        import numpy, pyarrow.compute, torch
        torch.set_num_threads(1)
        MODEL = torch.nn.Sequential(*[torch.nn.Linear(2048, 2048) for _ in range(4)])
        CACHE = torch.zeros(8 << 20)
        COLUMNS = [pyarrow.compute.random(1 << 20, initializer=n) for n in range(4)]
        ARRAYS = [numpy.arange(1 << 20) for _ in range(4)]
        report()
    """
    target = lab.start_source(data_python, source, env={"OPENBLAS_NUM_THREADS": "1"})
    lean, whole = lab.dump(target), lab.dump(target, "--copy-all")
    assert lean.meta["bulk_bytes"] > 140 * MIB
    for table in ("objects", "refs"):
        assert lean.tuples(f"SELECT * FROM {table}") == whole.tuples(f"SELECT * FROM {table}")


# A pointer whose low half has been overwritten with 0 leads to a multiple of 4 GiB.
ACROSS_4_GIB = """
    libc.mmap.restype = ctypes.c_void_p

    def reserve(size):
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        return libc.mmap(None, ctypes.c_size_t(size), 0, flags, -1, ctypes.c_long(0))

    reserve((reserve(64 * MIB) - 32 * MIB) % (4 << 30))
    block = filled(libc.malloc(64 * MIB), 64 * MIB, 7)
    report(is_across=block >> 32 != (block + 64 * MIB) >> 32)
"""


def assert_one_copy_does(lab, target):
    assert target.facts["is_across"]
    meta = lab.dump(target).meta
    assert meta["stops"] == 1
    assert meta["bulk_bytes"] > 60 * MIB


@pytest.mark.skipif(matrix.IN_VM, reason="it has no such interpreters")
def test_stale_pointers_into_a_block_cost_no_second_copy(lab, every_python):
    assert_one_copy_does(lab, lab.start_source(every_python, PRELUDE + ACROSS_4_GIB))


def test_nor_do_those_that_start_a_page_as_an_allocators_header_would(lab, python):
    source = """
    block = filled(libc.malloc(64 * MIB), 64 * MIB, 7)
    PAGES = mmap.mmap(-1, 64 * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    for number in range(64):
        stale = (block + 32 * MIB) // 65536 * 65536 + 8 * number
        PAGES[number * mmap.PAGESIZE : number * mmap.PAGESIZE + 8] = stale.to_bytes(8, "little")
    report()
    """
    meta = lab.dump(lab.start_source(python, PRELUDE + source)).meta
    assert meta["stops"] == 1
    assert meta["bulk_bytes"] > 60 * MIB


@pytest.mark.skipif(matrix.IN_VM, reason="it has no libraries")
def test_nor_do_those_among_the_variables_of_a_library_with_jemalloc(lab, data_python):
    source = PRELUDE + "    import pyarrow.compute, torch\n" + ACROSS_4_GIB
    env = {"OPENBLAS_NUM_THREADS": "1"}
    assert_one_copy_does(lab, lab.start_source(data_python, source, env=env))


@pytest.mark.parametrize("option", ["--values", "--capture-only"])
def test_some_options_copy_everything(lab, python, option):
    target = lab.start_source(python, PRELUDE + BALLAST + "    report()")
    assert lab.dump(target).meta["copied_bytes"] < 32 * MIB
    made = lab.dump(target, option)
    snapshot = lab.snapshot("--core", made) if option == "--capture-only" else made
    assert snapshot.meta["copied_bytes"] > 32 * MIB
    assert snapshot.meta["bulk_bytes"] == 0


SPARSE_LIST = """
    gc.disable()
    ctypes.pythonapi.PyList_New.restype = ctypes.py_object
    TABLE = ctypes.pythonapi.PyList_New(ctypes.c_ssize_t(2 * MIB))
    items = ctypes.c_void_p.from_address(id(TABLE) + object.__basicsize__ + 8).value
    filled(items, 16 * MIB, 0)
    for number in range(3):
        TABLE_SLOT = (between_samples(items, number * 4) - items) // 8
        planted = Planted()
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(planted))
        ctypes.c_void_p.from_address(items + TABLE_SLOT * 8).value = id(planted)
    del planted
"""
# Deleted entries are zeros.
SPARSE_DICT = """
    TABLE = dict.fromkeys(range(600_000))
    for key in range(600_000):
        if key % 200_000 == 77_777:
            TABLE[key] = Planted()
        else:
            del TABLE[key]
"""


@pytest.mark.parametrize(("kind", "source"), [("list", SPARSE_LIST), ("dict", SPARSE_DICT)])
def test_a_table_that_looks_like_data_is_copied_after_all(lab, old_new_python, kind, source):
    target = lab.start_source(old_new_python, PRELUDE + BALLAST + source + "    report()")
    snapshot = dump_both_ways(lab, target)
    assert holders_of_planted(snapshot) == [(kind, "strong")] * 3
    assert snapshot.meta["stops"] > 1
    assert snapshot.meta["bulk_bytes"] > 28 * MIB


@pytest.mark.skipif(matrix.IN_VM, reason="it has no libraries")
def test_so_is_an_array_of_objects(lab, numpy_python):
    source = """
    import numpy
    TABLE = numpy.empty(2 * MIB, object)
    filled(TABLE.ctypes.data, TABLE.nbytes, 0)
    RECORDS = numpy.zeros(16, [("weights", "f8", 100_000), ("owner", object)])
    RECORDS["weights"] = 0.5

    def plant(number):
        slot = (between_samples(TABLE.ctypes.data, number * 4) - TABLE.ctypes.data) // 8
        TABLE[slot] = Planted()
        RECORDS["owner"][number + 5] = Planted()

    for number in range(3):
        plant(number)
    report()
    """
    env = {"OPENBLAS_NUM_THREADS": "1"}
    target = lab.start_source(numpy_python, PRELUDE + BALLAST + source, env=env)
    snapshot = dump_both_ways(lab, target)
    assert [kind for kind, _ in holders_of_planted(snapshot)].count("numpy.ndarray") == 6
    assert snapshot.meta["stops"] > 1


@pytest.mark.skipif(matrix.IN_VM, reason="it has no compiler")
def test_so_is_a_table_that_only_replay_reads(lab, python):
    compile_c(lab.directory / "hostile.so", "hostile.c", "-shared", "-fPIC", f"-I{python.include}")
    source = "    import hostile; TABLE = hostile.Hostile('table', Planted(), ''); report()"
    snapshot = dump_both_ways(lab, lab.start_source(python, PRELUDE + BALLAST + source))
    assert holders_of_planted(snapshot) == [("hostile.Hostile", "strong")]
    assert snapshot.meta["replay_failures"] == 0
    assert snapshot.meta["stops"] > 1


def test_a_sparse_table_of_c_keeps_what_it_leads_to(lab, python):
    source = """
    TABLE = ctypes.c_void_p(filled(libc.malloc(16 * MIB), 16 * MIB, 0))
    for number in range(3):
        block = filled(libc.malloc(4 * MIB), 4 * MIB, 7)
        ctypes.c_void_p.from_address(between_samples(TABLE.value, number * 4)).value = block
    del block
    report(table=id(TABLE))
    """
    target = lab.start_source(python, PRELUDE + source)
    snapshot = dump_both_ways(lab, target)
    assert snapshot.object(target.facts["table"])["native"] > 27 * MIB
    assert snapshot.meta["bulk_bytes"] > 20 * MIB


def test_memory_of_no_allocator_is_looked_through_for_pointers(lab, python):
    source = """
    AREA = mmap.mmap(-1, 17 * MIB, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    start = ctypes.addressof(ctypes.c_char.from_buffer(AREA))
    libc.mprotect(ctypes.c_void_p(start + 16 * MIB), MIB, 0)
    filled(start, 16 * MIB, 7)
    report()
    ctypes.c_void_p.from_address(between_samples(start, 8)).value = id(BALLAST)
    report()
    """
    target = lab.start_source(python, PRELUDE + BALLAST + source)
    plain = lab.dump(target).meta
    target.step()
    with_pointer = dump_both_ways(lab, target).meta
    assert (plain["stops"], with_pointer["stops"]) == (1, 2)
    assert with_pointer["bulk_bytes"] > 40 * MIB


# The blocks have no headers. They are sampled, and then one becomes arenas with floats.
@pytest.mark.parametrize("kept", [True, False], ids=["referred to", "leaked"])
def test_blocks_that_are_reused_before_the_copy_are_noticed(lab, python, kept):
    before = """
        import array, ctypes, mmap
        leak = ctypes.pythonapi.Py_IncRef
        leak.argtypes, leak.restype = [ctypes.py_object], None
        KEPT = [None] * 400_000
        GAP, PRIVATE = 4096, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        BLOCKS = [mmap.mmap(-1, (4 << 20) + GAP, PRIVATE) for _ in range(24)]
        for block in BLOCKS * 1024:
            block.write(b"x" * 4096)
        start = ctypes.addressof(ctypes.c_char.from_buffer(BLOCKS[8]))
        reused = array.array("Q", [0])
    """
    after = f"""
        del BLOCKS[8]
        for n in range(len(KEPT)):
            number = n + 0.5
            KEPT[n] = number if {kept} else leak(number)
            reused[0] += start <= id(number) < start + (4 << 20)
        # A page that is not there would give the change away. This is MADV_POPULATE_WRITE.
        for page in range(start, start + (4 << 20), 4096):
            ctypes.CDLL(None).madvise(ctypes.c_ulong(page), ctypes.c_ulong(4096), 23)
        report(reused=reused[0])
    """
    target = gate.start(lab, python, before, after)
    with gate.held_dump(lab, target) as dump:
        assert target.step()["reused"] > 50_000
    assert dump.snapshot.value("SELECT count(*) FROM objects WHERE type = 'float'") >= 400_000
    assert dump.snapshot.meta["bulk_bytes"] > 20 * MIB
    assert_as_if_all_were_copied(lab, target, dump.snapshot)


def test_a_target_that_keeps_reusing_big_blocks_is_whole(lab, python):
    source = """
    chance = random.Random(1)
    PLANTED = [Planted() for _ in range(1000)]
    BLOCKS = [bytes([1]) * (4 * MIB) for _ in range(16)]
    announce()
    while True:
        slot = chance.randrange(len(BLOCKS))
        BLOCKS[slot] = None
        BLOCKS[slot] = tuple(PLANTED) * 100 if chance.random() < 0.4 else b"x" * (3 * MIB + slot)
    """
    target = lab.start_source(python, PRELUDE + BALLAST + source, idle=False)
    left_out = 0
    for _ in range(4):
        snapshot = lab.dump(target, "--max-pause", "1m")
        left_out += snapshot.meta["bulk_bytes"]
        assert "bulk" not in snapshot.meta.get("partial", "")
        # Each count is CPython's own, and only the tuple that is being filled may be ahead of it.
        counts = snapshot.tuples(
            "SELECT refcount, (SELECT count(*) FROM refs WHERE dst = id) FROM objects"
            " WHERE type = '__main__.Planted'"
        )
        assert len(counts) == 1000
        assert all(abs(count - found) <= 101 for count, found in counts)
        snapshot.path.unlink()
    assert left_out > 0


def test_a_block_that_is_divided_before_the_pause_costs_no_second_copy(lab, python):
    before = """
        BLOCKS = [bytearray(b"x") * (4 << 20) for _ in range(16)]
        LATER = [None] * 3
    """
    after = """
        start, BLOCKS[8] = address_of(BLOCKS[8]), None
        for number in range(3):
            LATER[number] = bytearray(b"y") * (1 << 20)
        report(inside=all(0 <= address_of(block) - start < 4 << 20 for block in LATER))
    """
    helper = """
        import ctypes
        address_of = lambda block: ctypes.addressof(ctypes.c_char.from_buffer(block))
    """
    env = {"MALLOC_MMAP_THRESHOLD_": str(32 * MIB)}
    target = gate.start(lab, python, helper + before, after, env=env)
    with gate.held_dump(lab, target, "-v") as dump:
        assert target.step()["inside"]
    assert dump.stderr.count("finding objects") == 1
    assert 56 * MIB < dump.snapshot.meta["bulk_bytes"] < 60 * MIB


def test_after_a_miss_all_is_copied_if_little_is_to_be_saved(lab, python):
    rest = "    REST = [b'%400d' % number for number in range(200_000)]\n"
    target = lab.start_source(python, PRELUDE + BALLAST + rest + SPARSE_DICT + "    report()")
    meta = lab.dump(target).meta
    assert (meta["stops"], meta["bulk_bytes"]) == (2, 0)


def test_waste_tells_of_copies_that_were_gone_before_they_were_compared(lab, python):
    source = """
        TWINS = [b"x" * size for size in [8 << 20] * 4]
        report()
        del TWINS
        report()
    """
    target = lab.start_source(python, source, env={"MALLOC_MMAP_THRESHOLD_": str(MIB)})
    with gate.held_after_copy(lab, target) as dump:
        target.step()
    assert "partial" not in dump.snapshot.meta
    assert lab.query("waste", dump.snapshot)["uncompared"] == 32 * MIB
    assert "32.0 MiB  more may be copies" in lab.pyheapq("waste", dump.snapshot).stdout


@pytest.mark.parametrize("stages", [0, 1], ids=["before the miss", "after it"])
def test_a_target_that_ends_before_the_second_copy_gives_a_partial_snapshot(lab, python, stages):
    target = lab.start_source(python, PRELUDE + BALLAST + SPARSE_DICT + "    report()")
    with gate.held_after_copy(lab, target, stages) as dump:
        target.close()
    assert "the process ended before" in dump.stderr
    assert "bulk data" in dump.snapshot.meta["partial"]
    assert dump.snapshot.meta["rss"] > 32 * MIB
    assert dump.snapshot.value("SELECT count(*) FROM objects WHERE type = '__main__.Planted'") == 3
