"""The target's code is untrusted: whatever it does under replay costs one object at most."""

import pytest

from harness import system
from harness.matrix import compile_c

TARGET = """
    import gc, os, sys
    from hostile import Hostile

    class Held:
        pass

    gc.disable()
    marker = os.path.abspath("writable/marker")
    ALL = [Hostile(mode, Held(), marker) for mode in ["good", sys.argv[1], "good"] * 2]
    report(good=[id(item) for item in ALL[::3] + ALL[2::3]], bad=[id(item) for item in ALL[1::3]])
"""


@pytest.fixture(scope="module")
def extension(module_lab, old_new_python):
    output = module_lab.directory / "hostile.so"
    compile_c(output, "hostile.c", "-shared", "-fPIC", f"-I{old_new_python.include}")
    (module_lab.directory / "writable").mkdir(exist_ok=True)
    (module_lab.directory / "writable").chmod(0o777)
    return lambda mode: module_lab.start_source(old_new_python, TARGET, mode)


def kinds_of_held(snapshot, addresses):
    refs = [ref for address in addresses for ref in snapshot.refs(address)]
    return [ref["kind"] for ref in refs if ref["type"] == "__main__.Held"]


@pytest.mark.parametrize(
    "mode", ["crash", "trap", "spin", "endless", "overflow", "create", "kill", "exit"]
)
def test_a_failing_traverse_costs_its_own_object_alone(module_lab, extension, mode):
    target = extension(mode)
    snapshot = module_lab.dump(target)
    assert kinds_of_held(snapshot, target.facts["good"]) == ["strong"] * 4
    assert snapshot.meta["replay_failures"] == 2
    assert snapshot.count("__main__.Held") == 6
    assert snapshot.meta["overcounted_objects"] == 0
    assert list((module_lab.directory / "writable").iterdir()) == []


def test_wild_pointers_become_neither_objects_nor_references(module_lab, extension):
    target = extension("wild")
    snapshot = module_lab.dump(target)
    assert kinds_of_held(snapshot, target.facts["good"]) == ["strong"] * 4
    for address in target.facts["bad"]:
        assert {ref["type"] for ref in snapshot.refs(address)} <= {"__main__.Held", "type"}


@pytest.mark.parametrize("mode", ["size crash", "size huge", "size negative"])
def test_an_absurd_size_is_not_believed(module_lab, extension, mode):
    target = extension(mode)
    snapshot = module_lab.dump(target)
    good = snapshot.object(target.facts["good"][0])["size"]
    assert [snapshot.object(address)["size"] for address in target.facts["bad"]] == [good] * 2


def test_without_replay_references_are_guessed_and_marked(module_lab, extension):
    target = extension("crash")
    snapshot = module_lab.dump(target, "--no-replay")
    assert snapshot.meta["replay"] == "off"
    assert kinds_of_held(snapshot, target.facts["good"] + target.facts["bad"]) == ["guessed"] * 6
    assert snapshot.meta["guessed_references"] >= 6
    assert "guess" in snapshot.dumped.stderr


def test_without_seccomp_no_target_code_runs(module_lab, extension):
    target = extension("create")
    snapshot = module_lab.dump(target, prefix=system.without("seccomp", module_lab))
    assert snapshot.meta["replay"].startswith("unavailable: ")
    assert kinds_of_held(snapshot, target.facts["good"]) == ["guessed"] * 4
    assert "guess" in snapshot.dumped.stderr
    assert list((module_lab.directory / "writable").iterdir()) == []


def test_a_c_type_with_the_name_of_a_builtin_is_not_decoded_as_one(lab, python):
    source = """
        import ctypes

        class Spec(ctypes.Structure):
            _fields_ = [("name", ctypes.c_char_p), ("size", ctypes.c_int), ("item", ctypes.c_int),
                        ("flags", ctypes.c_uint), ("slots", ctypes.c_void_p)]

        NO_SLOTS = ctypes.create_string_buffer(16)
        SPEC = Spec(b"generator", 32, 0, 0, ctypes.addressof(NO_SLOTS))
        ctypes.pythonapi.PyType_FromSpec.restype = ctypes.py_object
        Impostor = ctypes.pythonapi.PyType_FromSpec(ctypes.byref(SPEC))
        KEPT = [Impostor() for _ in range(200)]
        report(kept=list(map(id, KEPT)))
    """
    target = lab.start_source(python, source, flags=["-W", "ignore"])
    snapshot = lab.dump(target)
    labels = {ref["label"] for address in target.facts["kept"] for ref in snapshot.refs(address)}
    assert labels == {"__class__"}


# A library that asks for an executable stack makes every thread's so, with its thread-local
# variables. ctypes and compilers at run time make single pages so.
@pytest.mark.parametrize("pages", ["one page", "all memory"])
@pytest.mark.parametrize("through", ["process", "core"])
def test_memory_that_is_both_writable_and_executable(lab, old_new_python, pages, through):
    source = """
        import collections, ctypes, mmap, sys
        EVERYTHING = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
        CODE = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, EVERYTHING)
        CODE[0] = 1
        QUEUE = collections.deque([bytearray()])
        for line in open("/proc/self/maps").readlines() if sys.argv[1] == "all memory" else []:
            start, end = (int(address, 16) for address in line.split()[0].split("-"))
            if line.split()[1] == "rw-p":
                span = ctypes.c_void_p(start), ctypes.c_size_t(end - start)
                assert ctypes.CDLL(None).mprotect(*span, EVERYTHING) == 0
        report(queue=id(QUEUE), size=sys.getsizeof(QUEUE))
    """
    target = lab.start_source(old_new_python, source, pages)
    if through == "core":
        lab.pyheapdump("-p", target.pid, "--capture-only", "image")
    snapshot = lab.snapshot("--core", "image") if through == "core" else lab.dump(target)
    assert (snapshot.meta["replay"], snapshot.meta["replay_failures"]) == ("on", 0)
    assert "partial" not in snapshot.meta
    refs = snapshot.refs(target.facts["queue"])
    assert [ref["kind"] for ref in refs if ref["type"] == "bytearray"] == ["strong"]
    assert snapshot.object(target.facts["queue"])["size"] == target.facts["size"]


def test_the_helper_goes_where_the_target_has_nothing(lab, python):
    source = """
        import collections, ctypes, mmap
        map_at = ctypes.CDLL(None).mmap
        map_at.restype = ctypes.c_size_t
        map_at.argtypes = [ctypes.c_size_t] * 2 + [ctypes.c_long] * 4
        kind = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        for address in [n << 32 for n in range(2, 64)] + [n << 40 for n in range(1, 64)]:
            assert map_at(address, 1, mmap.PROT_READ | mmap.PROT_WRITE, kind, -1, 0) == address
            ctypes.memset(address, 1, 1)
        QUEUE = collections.deque([bytearray()])
        report(queue=id(QUEUE))
    """
    target = lab.start_source(python, source)
    snapshot = lab.dump(target)
    assert (snapshot.meta["replay"], snapshot.meta["replay_failures"]) == ("on", 0)
    refs = snapshot.refs(target.facts["queue"])
    assert [ref["kind"] for ref in refs if ref["type"] == "bytearray"] == ["strong"]


def test_an_object_that_a_thread_has_locked_is_measured(lab, free_threaded_python):
    source = """
        import ctypes, sys
        FILE = open(__file__, "rb")
        size = sys.getsizeof(FILE)
        mutex = id(FILE) + ctypes.sizeof(ctypes.c_void_p) + 2  # after ob_tid and ob_flags
        ctypes.pythonapi.PyMutex_Lock(ctypes.c_void_p(mutex))
        report(file=id(FILE), size=size)
    """
    target = lab.start_source(free_threaded_python, source)
    snapshot = lab.dump(target)
    assert "partial" not in snapshot.meta
    assert snapshot.object(target.facts["file"])["size"] == target.facts["size"]
