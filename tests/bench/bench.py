"""Runs pyheapdump, gcore and guppy3 on the same live target, and prints the figures and ratios."""

import argparse
import contextlib
import json
import os
import signal
import sqlite3
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORKLOADS = ["records", "forked", "django", "buffers", "lru_cache", "extension_objects", "classes"]
# Targets that are slow to stop or to search, for how well --max-pause holds.
AWKWARD = ["threads", "mappings", "reservation"]
LIMITS = ["5ms", "50ms", "10s"]
LARGE = "records_x10"
MIB = 1 << 20
CRAMPED = "cramped"
HEADROOMS = [4, 32, 64, 100, 128, 512]


class Target:
    def __init__(self, python, workload, directory, prefix):
        for name in ("commands", "answers"):
            os.mkfifo(directory / name)
        command = [python, HERE / "workloads.py", workload]
        if workload == "django":
            options = ["--bind", "unix:socket", "--timeout", "0", "--log-level", "warning"]
            command = [python, "-m", "gunicorn", *options, "workloads:django()"]
        environment = {**os.environ, "PYTHONPATH": str(HERE), "PYTHONDONTWRITEBYTECODE": "1"}
        self.process = subprocess.Popen(
            [*prefix, *command], cwd=directory, env=environment, start_new_session=True
        )
        self.commands = (directory / "commands").open("w")
        self.answers = (directory / "answers").open()
        self.pid = int(self.ask("pid"))

    def ask(self, command):
        print(command, file=self.commands, flush=True)
        return float(self.answers.readline())

    def stall_during(self, command, may_fail=False):
        """The command's time, and the longest stop that the heartbeat felt meanwhile."""
        self.ask("stall")
        seconds, _ = run(command, may_fail)
        return seconds, self.ask("stall")

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def run(command, may_fail=False):
    """Wall-clock seconds and peak resident bytes."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([str(word) for word in command], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0 and not may_fail:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def private_memory():
    """The machine's anonymous and shared memory. A process's RSS misses a memfd that it has
    not mapped, and its helper."""
    fields = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    return (int(fields["AnonPages:"]) + int(fields["Shmem:"])) * 1024


def peak_memory(command):
    peak = before = private_memory()
    thread = threading.Thread(target=run, args=(command,))
    thread.start()
    while thread.is_alive():
        peak = max(peak, private_memory())
        time.sleep(0.002)
    return peak - before


def medians(runs, measure):
    return [statistics.median(column) for column in zip(*(measure() for _ in range(runs)))]


def measure_dump(options, target, directory):
    def dump(name):
        (directory / name).unlink(missing_ok=True)
        return [options.programs / "pyheapdump", "-p", target.pid, directory / name]

    def gcore():
        figures = target.stall_during(["gcore", "-o", directory / "core", target.pid])
        (directory / f"core.{target.pid}").unlink()
        return figures

    figures = {"memory": peak_memory(dump("before.db"))}
    ours = medians(options.runs, lambda: target.stall_during(dump("heap.db")))
    figures["seconds"], figures["pause"] = ours
    figures["gcore"] = medians(options.runs, gcore)[1]
    with contextlib.closing(sqlite3.connect(directory / "heap.db")) as snapshot:
        meta = dict(snapshot.execute("SELECT key, value FROM meta"))
    figures.update({key: meta[key] for key in ("objects", "rss", "copied_bytes")})
    figures["file"] = (directory / "heap.db").stat().st_size
    return figures


def measure_queries(options, directory):
    pyheapq = options.programs / "pyheapq"
    before, heap = directory / "before.db", directory / "heap.db"
    listed = subprocess.check_output([pyheapq, "objects", heap, "--type", "Record", "--json"])
    address = json.loads(listed)["rows"][0]["address"]
    queries = [
        *([name, heap] for name in ("summary", "top-types", "dominators", "suspects", "memory")),
        *([name, heap, address] for name in ("path", "show")),
        ["diff", before, heap],
        ["retained", heap, "--type", "Record"],
        ["churn", before, heap],
        ["waste", heap],
    ]
    return {q[0]: medians(options.runs, lambda q=q: run([pyheapq, *q])) for q in queries}


@contextlib.contextmanager
def started(options, workload, prefix=()):
    with (
        tempfile.TemporaryDirectory(dir=options.directory) as name,
        contextlib.closing(Target(options.python, workload, Path(name), prefix)) as target,
    ):
        yield target, Path(name)


def show_limits(options, workload):
    """The longest stall under each limit, as on a kernel without PAGEMAP_SCAN and with it."""
    print(f"{workload}: the longest stall in {options.runs} dumps")
    with started(options, workload) as (target, directory):
        without, output = directory / "without", directory / "heap.db"
        subprocess.run(["cc", "-o", without, HERE.parent / "targets" / "without.c"], check=True)
        for kernel, prefix in {"with scan": [], "without": [without, "pagemap_scan"]}.items():
            for limit in LIMITS:
                dump = [*prefix, options.programs / "pyheapdump", "-p", target.pid, output]
                stalls, written = [], 0
                for _ in range(options.runs):
                    stalls.append(target.stall_during([*dump, "--max-pause", limit], True)[1])
                    written += output.exists()
                    output.unlink(missing_ok=True)
                stall = f"{max(stalls) * 1e3:5.0f} ms"
                print(f"  {kernel:<9}  --max-pause {limit:<4} {stall}, {written} written")
    print(flush=True)


def show_cramped(options):
    """The records, dumped from inside their cgroup."""
    # Not at the top: it brings pytest, and a child's peak memory is at least its parent's.
    from harness.cgroups import MemoryGroup

    print("cramped: records, with the dumper in their cgroup")
    group = MemoryGroup()
    try:
        with started(options, "records", group.prefix) as (target, directory):
            output = directory / "heap.db"
            dump = [*group.prefix, options.programs / "pyheapdump", "-p", target.pid, output]
            for headroom in HEADROOMS:
                group.leave(headroom)
                seconds, stall = target.stall_during(dump, may_fail=True)
                outcome = f"pause {stall * 1e3:.0f} ms" if output.exists() else "no snapshot"
                print(f"  {headroom:4} MiB  {seconds:6.2f} s  {outcome}, {group.kills()} killed")
                output.unlink(missing_ok=True)
    finally:
        group.remove()
    print(flush=True)


def measure(options, workload):
    with started(options, workload) as (target, directory):
        figures = measure_dump(options, target, directory)
        # Last, as it leaves the target larger; and not where it would take all memory.
        figures["guppy"] = target.ask("guppy") if workload != LARGE else None
        figures["queries"] = measure_queries(options, directory) if "records" in workload else {}
    return figures


def show(workload, f):
    objects = f["objects"]
    print(f"{workload}: {objects:,} objects, RSS {f['rss'] / MIB:,.0f} MiB")
    ratio = f["pause"] / f["gcore"]
    print(f"  pause   {f['pause'] * 1e3:7.0f} ms   {ratio:.2f} x gcore's {f['gcore'] * 1e3:.0f} ms")
    guppy = f["guppy"] and f"{f['seconds'] / f['guppy']:.2f} x guppy3's {f['guppy']:.1f} s"
    print(f"  dump    {f['seconds']:7.2f} s    {guppy or ''}")
    beyond = (f["memory"] - f["copied_bytes"]) / objects
    print(f"  memory  {f['memory'] / MIB:7.0f} MiB  the image + {beyond:.0f} B an object")
    print(f"  file    {f['file'] / MIB:7.0f} MiB  {f['file'] / objects:.0f} B an object")
    for name, (seconds, memory) in f["queries"].items():
        share = f"{seconds / f['seconds']:.3f} x the dump"
        print(f"  {name:<10} {seconds * 1e3:6.0f} ms  {share}, {memory / 1e6:.0f} MB")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    known = [*WORKLOADS, LARGE, *AWKWARD, CRAMPED]
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(known)}; or all")
    parser.add_argument("--programs", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--python", required=True, help="with guppy3, numpy, Django and gunicorn")
    parser.add_argument("--runs", type=int, default=3, help="each figure is their median")
    parser.add_argument("--directory", default="/var/tmp", help="on the disk to measure")
    options = parser.parse_args()
    chosen = options.workloads or ["records"]
    chosen = known if chosen == ["all"] else chosen
    if unknown := set(chosen) - set(known):
        parser.error(f"no such workload: {', '.join(unknown)}")
    results = {}
    for workload in chosen:
        if workload in AWKWARD:
            show_limits(options, workload)
        elif workload == CRAMPED:
            show_cramped(options)
        else:
            results[workload] = measure(options, workload)
            show(workload, results[workload])
    if {"records", LARGE} <= results.keys():
        slower, larger = (results[LARGE][k] / results["records"][k] for k in ("seconds", "memory"))
        print(f"ten times the objects: {slower:.1f} x the time, {larger:.1f} x the memory")


if __name__ == "__main__":
    main()
