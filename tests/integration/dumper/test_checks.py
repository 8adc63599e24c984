"""The ledger agrees with the kernel, however mappings lie. See test_mutation.py for the rest."""

import re

from harness.matrix import compile_c

MIB = 1 << 20


def test_a_copy_that_lacks_what_the_kernel_counted_is_partial(lab, python):
    target = lab.start_source(python, "HELD = b'x' * 50_000_000; report()")
    core = lab.dump(target, "--capture-only").path
    assert lab.snapshot("--core", core).meta.get("partial") is None
    # The capture has the kernel's count for each mapping: resident bytes, and anonymous ones.
    content, changed = re.subn(rb" 5(\d{7}) 5\1 ", rb" 9\1 9\1 ", core.read_bytes(), count=1)
    assert changed == 1
    core.write_bytes(content)
    assert "differ by 38.1 MiB" in lab.snapshot("--core", core).meta["partial"]


def test_a_process_that_changes_its_memory_all_the_time_is_not_disputed(lab, python):
    source = """
        import mmap
        announce()
        while True:
            with mmap.mmap(-1, 30_000_000, flags=mmap.MAP_PRIVATE) as pages:
                pages.write(b"x" * len(pages))
                pages.madvise(mmap.MADV_DONTNEED, 0, 20_480_000)
    """
    target = lab.start_source(python, source, idle=False)
    assert [lab.dump(target).meta.get("partial") for _ in range(8)] == [None] * 8


def test_a_mapping_that_the_kernel_has_joined_to_a_stack_is_not_stack(lab, python):
    source = """
        import ctypes, mmap, os, threading

        MIB = 1 << 20
        libc = ctypes.CDLL(None)
        MEMORY = mmap.mmap(-1, 24 * MIB, flags=mmap.MAP_PRIVATE)
        MEMORY[: 8 * MIB] = MEMORY[-8 * MIB :] = b"x" * (8 * MIB)
        start = ctypes.addressof(ctypes.c_char.from_buffer(MEMORY))
        attributes = ctypes.create_string_buffer(256)
        libc.pthread_attr_init(attributes)
        libc.pthread_attr_setstack(attributes, ctypes.c_void_p(start + 8 * MIB), 8 * MIB)
        assert libc.pthread_create(ctypes.byref(ctypes.c_long()), attributes, libc.pause, 0) == 0
        report()
    """
    snapshot = lab.dump(lab.start_source(python, source))
    ledger = dict(snapshot.tuples("SELECT category, bytes FROM ledger"))
    assert 0 < ledger["stacks"] < MIB
    assert 16 * MIB <= ledger["anonymous"] < 17 * MIB


def test_a_library_is_read_though_other_memory_lies_between_its_parts(lab, python):
    """As between those of the loader on aarch64, which under musl is the C library."""
    source = lab.write("spread.c", "int variable = 1;")
    options = ["-shared", "-fPIC", "-Wl,-z,noseparate-code,-z,max-page-size=0x1000000"]
    library = compile_c(lab.directory / "spread.so", source, *options)
    source = f"""
        import ctypes, mmap

        ctypes.CDLL("{library}")
        lines = [line for line in open("/proc/self/maps") if "spread.so" in line]
        start, end = (int(number, 16) for number in lines[1].split()[0].split("-"))
        FIXED = 0x10
        libc = ctypes.CDLL(None)
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | FIXED
        libc.mmap(ctypes.c_void_p(start), ctypes.c_long(end - start), 3, flags, -1, 0)
        ctypes.memset(start, 1, end - start)
        report(gap=end - start)
    """
    target = lab.start_source(python, source)
    ledger = dict(lab.dump(target).tuples("SELECT category, bytes FROM ledger"))
    assert ledger["anonymous"] >= target.facts["gap"] > MIB
    # A capture has the code of each library that was recognised.
    assert library.read_bytes()[:1024] in lab.dump(target, "--capture-only").path.read_bytes()


def test_a_library_is_read_though_it_lies_between_anothers_parts(lab, python):
    """As small ones do between those of an old loader."""
    options = ["-shared", "-fPIC", "-Wl,-z,noseparate-code,-z,max-page-size=0x200000"]
    compile_c(lab.directory / "outer.so", lab.write("outer.c", "int outer = 1;"), *options)
    inner = compile_c(lab.directory / "inner.so", lab.write("inner.c", "int in = 1;"), "-shared")
    source = """
        import ctypes, mmap

        def mappings_of(name):
            lines = [line for line in open("/proc/self/maps") if name in line]
            return [[int(number, 16) for number in line.split()[0].split("-")] for line in lines]

        libc = ctypes.CDLL(None)
        libc.mmap.restype = ctypes.c_void_p
        ctypes.CDLL("./outer.so")
        start, end = mappings_of("outer.so")[1]
        libc.munmap(ctypes.c_void_p(start), ctypes.c_long(end - start))
        # The kernel takes the highest gap that fits, so those above are filled first.
        while not start <= libc.mmap(0, 4096, 0, mmap.MAP_PRIVATE | mmap.MAP_ANON, -1, 0) < end:
            pass
        ctypes.CDLL("./inner.so")
        report(is_between=start <= mappings_of("inner.so")[0][0] < end)
    """
    target = lab.start_source(python, source)
    assert target.facts["is_between"]
    assert inner.read_bytes()[:1024] in lab.dump(target, "--capture-only").path.read_bytes()
