"""jemalloc and mimalloc, preloaded or private to a library, against their own accounts."""

import pytest

from harness.matrix import NEW, or_debian
from harness.oracle import Heap
from harness.system import preloading

KIB, MIB = 1 << 10, 1 << 20


def ledger(snapshot):
    return dict(snapshot.tuples("SELECT category, bytes FROM memory"))


def grow(lab, target):
    """Dumps before and after a step. Returns the second snapshot, and the ledger's growth."""
    before = ledger(lab.dump(target))
    target.step()
    snapshot = lab.dump(target)
    assert snapshot.meta.get("partial") is None
    return snapshot, {name: size - before[name] for name, size in ledger(snapshot).items()}


# Idle threads keep what they freed themselves in their caches, and what others freed in lists.
CHURN = """
    import array, ctypes, random, threading
    from allocators import jemalloc_statistic, libc, usable_size

    def work(blocks):
        for index in range(len(blocks)):
            block = libc.malloc(int(2 ** sizes.uniform(3, 17)))
            blocks[index] = ctypes.memset(block, 1, usable_size(block))
        for block in blocks[0::3]:
            libc.free(block)
        done.release()
        threading.Event().wait()

    sizes, done = random.Random(1), threading.Semaphore(0)
    lists = [array.array("Q", [0] * 3000) for _ in range(3)]
    report()
    for blocks in lists:
        threading.Thread(target=work, args=[blocks], daemon=True).start()
        done.acquire()
        for block in blocks[1::3]:
            libc.free(block)
    kept = sum(usable_size(block) for blocks in lists for block in blocks[2::3])
    report(kept=kept, allocated=jemalloc_statistic("allocated"))
"""


@pytest.mark.parametrize(
    "options", ["", "tcache:false", "retain:false", "cache_oblivious:false", "tcache_max:131072"]
)
def test_a_preloaded_jemalloc_agrees_with_its_statistics(lab, python, options):
    env = {**preloading("jemalloc"), "MALLOC_CONF": options}
    target = lab.start_source(python, CHURN, env=env)
    snapshot, grown = grow(lab, target)
    assert snapshot.meta["malloc"] == "jemalloc"
    assert snapshot.meta["malloc_in_use"] == pytest.approx(target.facts["allocated"], abs=MIB / 8)
    assert grown["malloc_other"] == pytest.approx(target.facts["kept"], abs=MIB / 8)
    assert ledger(snapshot)["anonymous"] < MIB


def test_pages_that_jemalloc_is_giving_back_are_free(lab, python):
    """A filter turns the thread's madvise into a signal, whose handler never returns."""
    source = """
        import ctypes, platform, signal, struct, threading, time
        from allocators import libc, malloc

        MADVISE = {"x86_64": 28, "aarch64": 233}[platform.machine()]
        LOAD, IF_EQUAL, RETURN, TRAP, ALLOW = 0x20, 0x15, 0x06, 0x30000, 0x7FFF0000
        NO_NEW_PRIVILEGES, SET_SECCOMP, FILTER = 38, 22, 2
        steps = [(LOAD, 0, 0, 0), (IF_EQUAL, 0, 1, MADVISE)]
        steps += [(RETURN, 0, 0, TRAP), (RETURN, 0, 0, ALLOW)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))

        def purge():
            libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0)
            libc.prctl(SET_SECCOMP, FILTER, struct.pack("HP", len(steps), ctypes.addressof(code)))
            libc.mallctl(b"arena.0.purge", None, None, None, 0)

        def is_in_the_handler(thread):
            with open(f"/proc/self/task/{thread.native_id}/status") as status:
                return f"SigBlk:\\t{1 << signal.SIGSYS - 1:016x}" in status.read()

        libc.signal(signal.SIGSYS, libc.pause)
        blocks = [malloc(1 << 20) for _ in range(40)]
        report()
        for block in blocks[::2]:
            libc.free(block)
        thread = threading.Thread(target=purge, daemon=True)
        thread.start()
        while not is_in_the_handler(thread):
            time.sleep(0.01)
        report()
    """
    env = {**preloading("jemalloc"), "MALLOC_CONF": "dirty_decay_ms:-1"}
    _, grown = grow(lab, lab.start_source(python, source, env=env))
    assert grown["anonymous"] < MIB
    assert grown["malloc_free"] > 19 * MIB


def test_a_preloaded_mimalloc_has_the_blocks_that_were_kept(lab, python):
    target = lab.start_source(python, CHURN, env=preloading("mimalloc"))
    snapshot, grown = grow(lab, target)
    assert snapshot.meta["malloc"] == "mimalloc"
    assert grown["malloc_other"] == pytest.approx(target.facts["kept"], abs=MIB / 8)
    assert ledger(snapshot)["anonymous"] < MIB


def test_pythons_mimalloc_is_told_from_a_preloaded_one(lab, find_python):
    python = find_python(or_debian(NEW)[-1])
    if python.version < (3, 13):
        pytest.skip("from Python 3.13")
    env = {**preloading("mimalloc"), "PYTHONMALLOC": "mimalloc"}
    target = lab.start_source(python, CHURN, env=env)
    snapshot, grown = grow(lab, target)
    assert snapshot.meta["malloc"] == "mimalloc"
    assert snapshot.meta["malloc_in_use"] > target.facts["kept"] > snapshot.meta["pymalloc_bytes"]
    assert snapshot.meta["pymalloc_bytes"] > MIB
    assert grown["malloc_other"] == pytest.approx(target.facts["kept"], abs=MIB / 8)


@pytest.mark.parametrize("malloc", ["mimalloc", "tcmalloc"])
@pytest.mark.parametrize("pools", ["pymalloc", "malloc"])
def test_the_heap_agrees_with_cpython(lab, python, malloc, pools):
    env = {**preloading(malloc), "PYTHONMALLOC": pools}
    heap = Heap(lab, lab.start(python, "zoo.py", env=env))
    assert heap.missing_objects() == []
    assert heap.missing_references() == {}
    assert heap.wrong_sizes() == {}
    assert heap.snapshot.meta["malloc"] == malloc
    partial = heap.snapshot.meta.get("partial")
    assert "in memory of tcmalloc" in partial if malloc == "tcmalloc" else partial is None


def test_the_census_finds_a_large_leak_in_a_preloaded_mimalloc(lab, python):
    target = lab.start(python, "census.py", env=preloading("mimalloc"))
    snapshot = lab.dump(target)
    assert snapshot.object(target.facts["leaked"]["1000000"])["length"] == 1_000_000
    query = "SELECT count(*) FROM objects WHERE type = 'str' AND length IN (?, ?)"
    assert snapshot.value(query, *target.facts["freed_lengths"]) == 0


@pytest.mark.parametrize("malloc", [None, "jemalloc", "mimalloc"])
@pytest.mark.parametrize("alignment", [64, 4 * KIB, MIB])
def test_an_aligned_block_counts_though_its_start_was_never_written(lab, python, malloc, alignment):
    source = f"""
        import ctypes
        from allocators import aligned, usable_size

        report()
        blocks = [aligned({alignment}, 3 << 20) for _ in range(10)]
        for block in blocks:
            ctypes.memset(block + (1 << 20), 1, 1 << 20)
        report(usable=sum(map(usable_size, blocks)))
    """
    target = lab.start_source(python, source, env=preloading(malloc) if malloc else None)
    before = lab.dump(target).meta["malloc_in_use"]
    target.step()
    grown = lab.dump(target).meta["malloc_in_use"] - before
    # mimalloc doesn't record how far into a block it has moved an address to align it.
    gaps = 10 * alignment if malloc == "mimalloc" else 0
    assert -MIB / 8 < grown - target.facts["usable"] < MIB / 8 + gaps


@pytest.mark.parametrize("pool", ["jemalloc", "mimalloc"])
def test_arrows_pool_is_read_and_is_not_the_processes_malloc(lab, libraries_python, pool):
    source = f"""
        import ctypes, pyarrow
        from allocators import report

        pool = pyarrow.{pool}_memory_pool()

        def allocate(size):
            buffer = pyarrow.allocate_buffer(size, memory_pool=pool)
            ctypes.memset(buffer.address, 1, size)
            return buffer

        allocate(64)
        report()
        buffers = [allocate(64 << number % 16) for number in range(960)][::3]
        buffers.append(allocate(64 << 20))
        report(allocated=pool.bytes_allocated())
    """
    target = lab.start_source(libraries_python, source)
    snapshot, grown = grow(lab, target)
    # A buffer's __sizeof__ has its bytes, so they can count as its own.
    in_use = grown["malloc_other"] + grown["objects"]
    # To align a buffer mimalloc may take a block of the next size, which is up to a quarter more.
    assert 0.99 < in_use / target.facts["allocated"] < (1.25 if pool == "mimalloc" else 1.01)
    assert grown["anonymous"] < MIB
    assert snapshot.meta["malloc"] == "glibc"
    assert snapshot.meta["malloc_in_use"] == pytest.approx(target.facts["in_use"], rel=0.01)


def test_the_jemalloc_of_polars_is_told_from_a_preloaded_one(lab, data_python):
    source = """
        import polars
        from allocators import jemalloc_statistic

        def make():
            return polars.select(polars.int_range(262144) * 2)

        make()
        report()
        frames = [make() for _ in range(50)]
        size = sum(frame.estimated_size() for frame in frames)
        report(size=size, allocated=jemalloc_statistic("allocated"))
    """
    target = lab.start_source(data_python, source, env=preloading("jemalloc"))
    snapshot, grown = grow(lab, target)
    assert grown["malloc_other"] == pytest.approx(target.facts["size"], rel=0.02)
    assert grown["anonymous"] < MIB
    assert snapshot.meta["malloc_in_use"] == pytest.approx(target.facts["allocated"], rel=0.01)


@pytest.mark.parametrize("malloc", ["jemalloc", "mimalloc"])
def test_data_is_not_taken_for_an_allocators_records(lab, python, malloc):
    """Random bits, pointers, and at every alignment a true copy of the allocator's own headers."""
    source = """
        import array, ctypes, mmap, random, sys
        from allocators import libc

        def address_of(mapping):
            return ctypes.addressof(ctypes.c_char.from_buffer(mapping))

        def find_header():
            if sys.argv[1] == "mimalloc":
                return libc.malloc(8) & -(32 << 20)
            for line in open("/proc/self/maps"):
                span, rights, *_, inode = line.split()[:5]
                start, end = (int(bound, 16) for bound in span.split("-"))
                if rights == "rw-p" and inode == "0":
                    for at in range(-(-start & -(2 << 20)), end, 2 << 20):
                        if ctypes.string_at(at + 16, 2) == b"\\xff\\xaf":
                            return at
            raise LookupError

        noise = random.Random(1)
        mapping = mmap.mmap(-1, 128 << 20, flags=mmap.MAP_PRIVATE)
        base, header = address_of(mapping), ctypes.string_at(find_header(), 1 << 16)
        report()
        for offset in range(-base % (1 << 16), len(mapping) - (1 << 16), 1 << 16):
            choices = [noise.getrandbits(64), base + offset, base + offset + 768, 1 << 21, 16, 1]
            words = array.array("Q", noise.choices(choices, k=64))
            content = header if (base + offset) % (2 << 20) == 0 else words.tobytes()
            mapping[offset : offset + len(content)] = content
        report()
    """
    _, grown = grow(lab, lab.start_source(python, source, malloc, env=preloading(malloc)))
    in_malloc = grown["malloc_other"] + grown["malloc_free"]
    assert in_malloc < MIB
    assert sum(grown.values()) - in_malloc > 10 * MIB
