"""pyheapdump DIR -- COMMAND, as an entry point."""

import os
import pty
import select
import signal
import subprocess

import pytest

from harness import system
from harness.dumps import Dumps
from harness.matrix import TARGETS
from harness.target import PATIENCE, children, state, wait_until

INHERITED = """
    grep -E '^(SigBlk|SigIgn|Umask|NSpgid|NSsid)' /proc/self/status | cut -f2 | tr -d '\n' | md5sum
    cat /proc/self/oom_score_adj /proc/self/limits; ls /proc/self/fd; nice
    env | grep -v '^_=' | sort
"""
SIGNALS = """
    import os, signal, sys
    from probe import announce
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGINT, signal.SIGRTMIN):
        signal.signal(number, lambda number, frame: announce(got=number))
    announce(pid=os.getpid())
    while True:
        signal.pause()
"""


def launch(lab, *command, options=(), **more):
    return lab.pyheapdump(*options, "dumps", "--", *command, **more)


@pytest.mark.parametrize(
    ("script", "status"), [("exit 0", 0), ("exit 42", 42), ("kill -SEGV $$", 128 + signal.SIGSEGV)]
)
def test_its_status_is_ours(lab, script, status):
    for _ in range(10):  # it may end before we are ready, or after
        launch(lab, "sh", "-c", "ulimit -c 0; " + script, status=status)


def test_a_command_that_cannot_be_run_ends_as_in_a_shell(lab):
    assert "cannot run nonesuch" in launch(lab, "nonesuch", status=127).stderr
    assert "quotes" in launch(lab, "python3 app.py", status=127).stderr
    assert "Permission denied" in launch(lab, lab.write("plain", ""), status=126).stderr


def test_its_streams_are_its_own_and_our_words_go_to_stderr(lab, python):
    source = """
        import glob, sys, time
        ROWS = [b"x" * (1 << 20) for _ in range(40)]
        print(sys.stdin.read().upper(), sys.argv[1:], end="")
        while not glob.glob("dumps/*"):
            time.sleep(0.01)
    """
    command = [python.path, lab.write("app.py", source), "--json", "--", "-p"]
    result = launch(lab, *command, options=["--when-rss", "30M"], stdin=None, input="abc")
    assert result.stdout == "ABC ['--json', '--', '-p']"
    assert "wrote dumps/" in result.stderr
    assert "Next: pyheapq suspects dumps/" in result.stderr


def test_it_inherits_what_it_would_have_without_us(lab):
    prefix = ["sh", "-c", 'trap "" HUP CHLD; ulimit -Sn 500; exec "$@"', "sh"]
    command = ["bash", "-c", INHERITED]
    direct = subprocess.run(
        [*prefix, *command],
        cwd=lab.directory,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "Max open files" in direct.stdout
    assert launch(lab, *command, prefix=prefix, status=direct.returncode).stdout == direct.stdout


def test_a_stream_that_it_closes_is_closed(lab):
    dumps = Dumps(lab, command=["sh", "-c", "exec >&-; read -r _"])
    assert dumps.process.process.stdout.read() == b""
    assert dumps.process.process.poll() is None


def test_signals_are_passed_on(lab, python):
    dumps = Dumps(lab, "--when-rss", "1T", command=[python.path, lab.write("app.py", SIGNALS)])
    pid = dumps.process.read()["pid"]
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGINT, signal.SIGRTMIN):
        wait_until(lambda: state(pid) == "S", "it waits for a signal")
        os.kill(dumps.pid, number)
        assert dumps.process.read() == {"got": number}
    os.kill(dumps.pid, signal.SIGUSR2)
    dumps.finish(status=128 + signal.SIGUSR2)


class Terminal:
    """An interactive shell, with job control."""

    def __init__(self, lab):
        self.fd, other_end = pty.openpty()
        self.shell = subprocess.Popen(
            ["setsid", "--ctty", "bash", "--norc", "-i"],
            cwd=lab.directory,
            env={"PATH": f"{lab.programs}:{os.environ['PATH']}", "TERM": "dumb", "HISTFILE": ""},
            **dict.fromkeys(("stdin", "stdout", "stderr"), other_end),
        )
        os.close(other_end)
        self.seen = ""

    def type(self, keys, awaited):
        start = len(self.seen)
        os.write(self.fd, keys.encode())
        while awaited not in self.seen[start:]:
            assert select.select([self.fd], [], [], PATIENCE)[0], self.seen
            self.seen += os.read(self.fd, 4096).decode(errors="replace")

    def close(self):
        for job in children(self.shell.pid):
            os.killpg(job, signal.SIGKILL)
        self.shell.kill()
        self.shell.wait()
        os.close(self.fd)


def test_on_a_terminal_it_reads_and_gets_each_key_once(lab, python):
    source = """
        import os, signal, sys
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGUSR1])
        print("tty", os.isatty(0) and os.isatty(1), flush=True)
        print("got", input().upper(), flush=True)
        print("sender", signal.sigwaitinfo([signal.SIGINT]).si_pid, flush=True)
        print("got", input().upper(), flush=True)
        sys.exit(3 + (signal.SIGINT in signal.sigpending()))
    """
    lab.write("app.py", source)
    terminal = Terminal(lab)
    try:
        terminal.type(f"pyheapdump -q --when-rss 1T dumps -- {python.path} app.py\n", "tty True")
        terminal.type("one\n", "got ONE")
        terminal.type("\x03", "sender 0")
        terminal.type("\x1a", "Stopped")
        (dumper,) = children(terminal.shell.pid)
        (command,) = children(dumper)
        wait_until(lambda: state(command) == "T", "the command is stopped")
        terminal.type("fg; echo status $?\n", "app.py")
        wait_until(lambda: state(command) == "S", "the command reads")
        terminal.type("two\n", "status 3")
    finally:
        terminal.close()


def test_as_process_1_it_reaps_orphans_and_passes_on_a_stop(lab, python):
    system.need_namespaces()
    source = """
        import os, signal, sys, time
        from probe import announce
        reading, writing = os.pipe()
        if os.fork() == 0:
            orphan = os.fork()
            if orphan:
                os.write(writing, b"%d" % orphan)
            os._exit(0)
        os.wait()
        orphan = os.read(reading, 20).decode()
        while os.path.exists("/proc/" + orphan):
            time.sleep(0.01)
        signal.signal(signal.SIGTERM, lambda *_: os._exit(5))
        announce(parent=os.getppid())
        time.sleep(3600)
    """
    prefix = ["unshare", "-Urmpf", "--mount-proc"]
    dumps = Dumps(lab, "--brief", command=[python.path, lab.write("app.py", source)], prefix=prefix)
    assert dumps.process.read() == {"parent": 1}
    dumps.wait_for(1)
    os.kill(children(dumps.pid)[0], signal.SIGTERM)
    dumps.finish(status=5)
    assert [snapshot.meta["parent_pid"] for snapshot in dumps.snapshots()] == [1]


def test_with_another_namespaces_proc_nothing_is_followed(lab):
    system.need_namespaces()
    result = launch(lab, "sh", "-c", "exit 4", prefix=["unshare", "-Urpf"], status=4)
    assert "another PID namespace" in result.stderr


@pytest.mark.parametrize(
    "script",
    [
        'timeout --foreground 3600 "$@"; exit',
        '"$1" -c pass; exec "$@"',
        '"$1" -c "import os, sys; os.execv(sys.argv[1], sys.argv[1:])" "$@"',
        'exec 3<&0; ("$@" <&3 &); sleep 3600',
    ],
    ids=["wrapped", "after another", "after exec", "orphaned"],
)
def test_the_python_is_found_behind_other_programs(lab, python, script):
    command = ["sh", "-c", script, "sh", python.path, TARGETS / "ramp.py", 60]
    dumps = Dumps(lab, "--when-rss", "50M", "--brief", command=command)
    dumps.process.read()
    dumps.process.step()
    dumps.wait_for(1)
    assert lab.rows("suspects", "dumps")[0]["holder"] == "__main__.BATCHES"


def test_a_costly_search_does_not_put_off_the_next(lab, python):
    """Thousands of programs that come at once take far more than a search's share of the time."""
    script = """
        kill -STOP $PPID; for i in $(seq 3000); do sleep 3 & done; kill -CONT $PPID
        wait; "$@"; exit
    """
    source = """
        import os, time
        DATA = []
        DATA.extend(b"x" * (1 << 20) for _ in range(40))
        deadline = time.monotonic() + 20
        while not os.listdir("dumps") and time.monotonic() < deadline:
            time.sleep(0.05)
    """
    command = ["sh", "-c", script, "sh", python.path, lab.write("app.py", source)]
    (lab.directory / "dumps").mkdir()
    dumps = Dumps(lab, "--when-rss", "30M", "--brief", command=command)
    dumps.finish()
    assert lab.rows("suspects", "dumps")[0]["holder"] == "__main__.DATA"


def test_without_children_it_tells_of_a_worker_that_it_passed_over(lab, python):
    source = """
        import os, time
        if os.fork() == 0:
            DATA = b"x" * (80 << 20)
            os.write(1, b"{}\\n")
            while not os.listdir("dumps"):
                time.sleep(0.01)
            os._exit(0)
        os.wait()
    """
    dumps = Dumps(lab, "--brief", command=[python.path, lab.write("app.py", source)])
    dumps.finish()
    assert len(dumps.snapshots()) == 1
    assert "--children" in dumps.messages


@pytest.mark.parametrize(
    ("options", "name", "message"),
    [([], "app.py/dumps", "cannot use the directory"), (["--max-pause", "1us"], "dumps", "limit")],
)
def test_a_dump_that_fails_does_not_stop_it(lab, python, options, name, message):
    source = "import sys, probe; DATA = b'x' * (50 << 20); probe.report(); sys.exit(9)"
    command = [python.path, lab.write("app.py", source)]
    with open(lab.directory / "log", "w") as log:
        words = [lab.programs / "pyheapdump", "--when-rss", "40M", *options, name, "--", *command]
        target = lab.spawn(*words, stderr=log)
    target.read()
    wait_until(lambda: (lab.directory / "log").read_text().count(message) >= 2, "dumps have failed")
    target.resume()
    assert target.process.wait() == 9
    assert "dumps failed" in (lab.directory / "log").read_text()


def test_nor_does_our_death(lab, python):
    source = "import os, probe; probe.report(pid=os.getpid()); probe.report(alive=True)"
    dumps = Dumps(
        lab, "--every", "1ms", "--brief", command=[python.path, lab.write("a.py", source)]
    )
    pid = dumps.process.read()["pid"]
    dumps.wait_for(2)
    os.kill(dumps.pid, signal.SIGKILL)
    assert dumps.process.step(idle=False) == {"alive": True}
    os.kill(pid, signal.SIGKILL)
