"""What --watch and --gc-profile cost a busy process, beside tracemalloc and memray attach."""

import contextlib
import json
import signal
import statistics
import subprocess
import tempfile
from pathlib import Path

SECONDS = 4

# It works for so many seconds, and answers with its processor's time for the requests. The speed of
# a virtual machine drifts by a fifth, so that is also given in units of a loop between them that
# makes no object. A tracer slows that loop too, so tracers go by the plain time.
SERVICE = """
import itertools, json, sys, time, tracemalloc

KEPT = []
CYCLES = int(sys.argv[1])

class Node:
    __slots__ = ["link"]

def handle(number, depth=15):
    if depth:
        return handle(number, depth - 1)
    rows = [{"id": number + n, "name": str(n)} for n in range(50)]
    if number % 50 == 0:
        KEPT.append(rows[0])
    return len(json.dumps(rows))

def idle(table={"key": None}):
    for _ in itertools.repeat(None, 4000):
        if table.get("key") or "key" not in table:
            break

def work(seconds):
    start = time.monotonic()
    number = made = busy = unit = 0
    while (elapsed := time.monotonic() - start) < seconds:
        first = time.thread_time()
        for number in range(number + 1, number + 21):
            handle(number)
        while made < elapsed * CYCLES:
            node = Node()
            node.link = node
            made += 1
        second = time.thread_time()
        idle()
        busy += second - first
        unit += time.thread_time() - second
    return {"plain": busy / number, "in units": busy / unit}

for line in sys.stdin:
    print(json.dumps(eval(line)), flush=True)
"""


class Service:
    def __init__(self, python, garbage_per_second=0):
        command = [python, "-c", SERVICE, str(garbage_per_second)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.pid = str(self.process.pid)
        self.ask("work(1)")

    def tell(self, expression):
        print(expression, file=self.process.stdin, flush=True)

    def ask(self, expression):
        self.tell(expression)
        return json.loads(self.process.stdout.readline())

    def close(self):
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def pyheapdump(options, service, *words):
    command = [options.programs / "pyheapdump", "-f", "-p", service.pid, *words]
    dumper = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    dumper.stderr.readline()
    yield
    dumper.send_signal(signal.SIGTERM)
    if b"were sampled" in dumper.communicate()[1]:
        print("  (over its budget)")


@contextlib.contextmanager
def tracing(service, frames):
    service.ask(f"tracemalloc.start({frames})")
    yield
    service.ask("tracemalloc.stop()")


@contextlib.contextmanager
def memray(options, service, path, *words):
    """It can attach only to a process that is running Python code."""

    def run(*command):
        service.tell("work(6)")
        subprocess.run([options.memray, *command], check=True, capture_output=True)
        service.process.stdout.readline()

    run("attach", service.pid, "--force", "--output", path, *words)
    yield
    run("detach", service.pid)


def show_cost(options, name, service, tool, time="in units"):
    """Each run with the tool is compared with the two beside it that are without."""
    ratios = []
    before = service.ask(f"work({SECONDS / 2})")[time]
    for _ in range(options.runs if time == "in units" else 1):
        with tool():
            during = service.ask(f"work({SECONDS})")[time]
        after = service.ask(f"work({SECONDS / 2})")[time]
        ratios.append(2 * during / (before + after))
        before = after
    spread = f"{min(ratios):.3f} to {max(ratios):.3f}"
    print(f"  {name:<42} {statistics.median(ratios):6.3f} x  ({spread})", flush=True)


def show_watching(options):
    print("watching: the target's processor time for a request")
    python = options.memray.with_name("python")
    with tempfile.TemporaryDirectory(dir=options.directory) as name:
        file = Path(name) / "out"
        with contextlib.closing(Service(python)) as service:
            show_cost(options, "nothing", service, contextlib.nullcontext)
            watch = ["--watch", f"{SECONDS + 1}s", "--brief", file]
            show_cost(options, "--watch", service, lambda: pyheapdump(options, service, *watch))
        with contextlib.closing(Service(python, 100_000)) as service:
            profile = ["--gc-profile", file, "--for", f"{SECONDS + 1}s"]
            name = "--gc-profile, 100,000 objects a second"
            show_cost(options, name, service, lambda: pyheapdump(options, service, *profile))
        with contextlib.closing(Service(python)) as service:
            show_cost(
                options, "tracemalloc, 10 frames", service, lambda: tracing(service, 10), "plain"
            )
            for flags in ([], ["--trace-python-allocators"]):
                name = " ".join(["memray attach", *flags])
                show_cost(
                    options,
                    name,
                    service,
                    lambda f=flags: memray(options, service, file, *f),
                    "plain",
                )
    print(flush=True)
