"""`@pytest.mark.heap_limit`, under old and new releases of pytest."""

from xml.etree import ElementTree

import pytest

from harness.installs import with_module
from harness.matrix import or_debian

SUITE = """
    import ctypes, logging, signal, unittest, zlib
    import pytest

    limited = pytest.mark.heap_limit("2M")
    CACHE, STREAMS, LABELS, FROM, TO = {}, [], [], [bytes(100_000)], []
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p

    def remember(count):
        for _ in range(count):
            CACHE[len(CACHE)] = bytes(5000)

    def log_errors():
        for _ in range(50):
            logging.error("no: %.9r", bytes(100_000))

    @limited
    def test_objects():
        remember(1000)

    @limited
    def test_under_the_limit():
        remember(200)

    @pytest.mark.heap_limit(size="20kb")
    def test_a_small_limit():
        LABELS.extend(bytes(1000) for _ in range(40))

    @pytest.mark.heap_limit("20K")
    def test_a_small_limit_and_a_swap():
        LABELS.extend(bytes(1000) for _ in range(40))
        TO.append(bytearray(100_000))
        FROM.clear()

    @limited
    def test_native_bytes():
        for _ in range(50):
            STREAMS.append(zlib.compressobj())
            STREAMS[-1].compress(bytes(100_000))

    @limited
    def test_malloc():
        for _ in range(100):
            ctypes.memset(libc.malloc(50_000), 1, 50_000)

    @limited
    def test_locals_and_garbage():
        cycle = [bytes(1000) for _ in range(20_000)]
        cycle.append(cycle)

    @pytest.fixture
    def warmed_up():
        remember(1000)

    @limited
    def test_a_fixtures_setup(warmed_up):
        pass

    @limited
    def test_logging():
        log_errors()

    @limited
    def test_caplog(caplog):
        log_errors()

    @pytest.fixture
    def no_children(monkeypatch):
        monkeypatch.setattr("subprocess.run", None)
        monkeypatch.setattr("subprocess.Popen", None)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        yield
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)

    @limited
    def test_mocked_children(no_children):
        remember(1000)

    @limited
    def test_its_own_failure():
        remember(1000)
        raise KeyError("mine")

    @pytest.mark.heap_limit("2 furlongs")
    def test_a_wrong_size():
        pass

    @pytest.mark.heap_limit
    def test_no_size():
        pass

    @limited
    class Case(unittest.TestCase):
        def test_unittest(self):
            remember(1000)
"""


def run_suite(lab, python, source, *options, status=1, **env):
    """Each test's failure, or None."""
    lab.write("test_app.py", source)
    words = ["-m", "pytest", "-p", "pyheapdump.pytest_plugin", "--strict-markers", "-Werror"]
    files = ["--basetemp=temporary", "--junit-xml=results.xml", "test_app.py"]
    lab.run(python.path, *words, *options, *files, env={**with_module(lab), **env}, status=status)
    cases = ElementTree.parse(lab.directory / "results.xml").iter("testcase")
    return {case.get("name"): "".join(case.itertext()) or None for case in cases}


@pytest.fixture(scope="module", params=dict.fromkeys(["debian", *or_debian("pip-old", "pip-new")]))
def failures(request, module_lab, find_python):
    return run_suite(module_lab, find_python(request.param), SUITE)


@pytest.mark.parametrize(
    ("test", "holder"),
    [
        ("objects", "test_app.CACHE"),
        ("mocked_children", "test_app.CACHE"),
        ("unittest", "test_app.CACHE"),
        ("a_small_limit", "test_app.LABELS"),
        ("native_bytes", "test_app.STREAMS"),
        ("malloc", "<C memory>"),
        ("caplog", "logging.root.handlers"),
    ],
)
def test_a_leak_fails_with_its_holder(failures, test, holder):
    lines = failures[f"test_{test}"].splitlines()
    assert "more than its heap_limit" in lines[0]
    assert holder in next(line for line in lines if line.startswith("1."))


def test_changes_that_cancel_out_hide_no_small_leak(failures):
    assert "test_app.LABELS" in failures["test_a_small_limit_and_a_swap"]


def test_the_failure_has_the_line_and_a_command_that_works(module_lab, failures):
    assert "test_app.py:12 in remember (adds)" in failures["test_objects"]
    assert "--watch" not in failures["test_objects"]
    command = failures["test_objects"].split("Next: ")[1]
    answer = module_lab.run("/bin/sh", "-c", command, env=with_module(module_lab))
    assert "CACHE" in answer.stdout
    kept = [path for path in module_lab.directory.glob("temporary/heap*") if not path.is_symlink()]
    assert len(kept) == sum(
        "more than its heap_limit" in (text or "") for text in failures.values()
    )


def test_only_what_the_test_leaves_counts(failures):
    passed = ["under_the_limit", "locals_and_garbage", "a_fixtures_setup", "logging"]
    assert [failures[f"test_{name}"] for name in passed] == [None] * len(passed)


def test_other_failures_tell_their_cause(failures):
    assert "KeyError: 'mine'" in failures["test_its_own_failure"]
    assert "more than its heap_limit" not in failures["test_its_own_failure"]
    assert "takes a size such as" in failures["test_a_wrong_size"]
    assert "takes one size" in failures["test_no_size"]


def test_unmarked_tests_need_no_program_and_marked_ones_never_pass_unchecked(lab, find_python):
    source = """
        import gc, sys, pytest

        gc.disable()
        COLLECTIONS = gc.get_stats()

        def test_unmarked():
            assert gc.get_stats() == COLLECTIONS
            assert "ctypes" not in sys.modules

        @pytest.mark.heap_limit("1G")
        def test_marked():
            pass
    """
    results = run_suite(lab, find_python("debian"), source, PATH="/nowhere")
    assert results["test_unmarked"] is None
    assert "can't be checked: pyheapdump is neither installed" in results["test_marked"]


def test_a_run_without_temporary_directories_is_told_so(lab, find_python):
    results = run_suite(lab, find_python("debian"), SUITE, "-pno:tmpdir", "-k", "objects")
    assert "needs pytest's tmpdir plugin" in results["test_objects"]


def test_each_worker_of_xdist_dumps_itself(lab, find_python):
    chosen = ["-k", "objects or under_the_limit"]
    results = run_suite(lab, find_python("pip-new"), SUITE, "--numprocesses=2", *chosen)
    assert "test_app.CACHE" in results["test_objects"]
    assert results["test_under_the_limit"] is None
