"""Runs pyheapdump, gcore and guppy3 on the same live target, and prints the figures and ratios."""

import argparse
import contextlib
import functools
import json
import os
import sqlite3
import subprocess
import tempfile
from pathlib import Path

from measuring import HERE, Target, forget, medians, peak_memory, run
from triggers import show_triggers
from watching import show_watching

# Each with the type that `retained --type` drops.
WORKLOADS = {
    "records": "Record",
    "forked": "Record",
    "django": "*.WSGIRequest",
    "buffers": "ndarray",
    "lru_cache": "_lru_list_elem",
    "extension_objects": "functools.partial",
    "classes": "Class*",
    "stacks": "list",
    "pytorch": "torch.nn.parameter.Parameter",
}
# Where the dumper is also run with a flag.
VARIANTS = {
    "--brief": ["records", "forked", "django", "stacks", "pytorch"],
    "--copy-all": ["buffers", "pytorch"],
}
# Targets that are slow to stop or to search, for how well --max-pause holds.
AWKWARD = ["threads", "mappings", "reservation"]
LIMITS = ["5ms", "50ms", "10s"]
LARGE = "records_x10"
MIB = 1 << 20
CRAMPED = "cramped"
TRIGGERS = "triggers"
WATCHING = "watching"
HEADROOMS = [4, 32, 64, 100, 128, 512]


def measure_dump(options, target, directory, *flags):
    """Leaves before.db and heap.db in the directory."""

    def dump(name):
        (directory / name).unlink(missing_ok=True)
        return [options.programs / "pyheapdump", *flags, "-p", target.pid, directory / name]

    figures = {"memory": peak_memory(dump("before.db"))}
    ours = medians(options.runs, lambda: target.stall_during(dump("heap.db")))
    figures["seconds"], figures["pause"] = ours
    with contextlib.closing(sqlite3.connect(directory / "heap.db")) as snapshot:
        meta = dict(snapshot.execute("SELECT key, value FROM meta"))
    figures.update({key: meta[key] for key in ("objects", "rss", "copied_bytes", "stops")})
    figures["file"] = (directory / "heap.db").stat().st_size
    return figures


def measure_gcore(options, target, directory):
    def gcore():
        figures = target.stall_during(["gcore", "-o", directory / "core", target.pid])
        (directory / f"core.{target.pid}").unlink()
        return figures

    return medians(options.runs, gcore)[1]


def choose_queries(options, workload, before, heap):
    kind = WORKLOADS.get(workload, "Record")
    queries = {
        "retained --type": ["retained", heap, "--type", kind],
        "churn": ["churn", before, heap],
    }
    if workload == "stacks":
        queries["threads"] = ["threads", heap]
        queries["threads -n 0"] = ["threads", heap, "-n", 0]
        queries["report"] = ["report", heap, "-o", os.devnull]
    if "records" in workload:
        listing = [options.programs / "pyheapq", "objects", heap, "--type", kind, "--json"]
        address = json.loads(subprocess.check_output(listing))["rows"][0]["address"]
        for name in ("summary", "top-types", "dominators", "suspects", "memory", "waste"):
            queries[name] = [name, heap]
        queries |= {name: [name, heap, address] for name in ("path", "show")}
        queries["diff"] = ["diff", before, heap]
    return queries


def measure_queries(options, workload, directory):
    """Each one's time from the disk, and then its time and memory from the page cache."""
    files = directory / "before.db", directory / "heap.db"
    figures = {}
    for name, words in choose_queries(options, workload, *files).items():
        command = [options.programs / "pyheapq", *words]
        for path in files:
            forget(path)
        figures[name] = run(command)[0], *medians(options.runs, functools.partial(run, command))
    return figures


@contextlib.contextmanager
def started(options, workload, prefix=()):
    python = options.torch_python if workload == "pytorch" else options.python
    with (
        tempfile.TemporaryDirectory(dir=options.directory) as name,
        contextlib.closing(Target(python, workload, Path(name), prefix)) as target,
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
        figures["queries"] = measure_queries(options, workload, directory)
        figures["variants"] = {
            flag: measure_dump(options, target, directory, flag)
            for flag, workloads in VARIANTS.items()
            if workload in workloads
        }
        figures["gcore"] = measure_gcore(options, target, directory)
        # Last, as it leaves the target larger; and not where it would take all memory, or where
        # the environment lacks it.
        figures["guppy"] = target.ask("guppy") if workload not in (LARGE, "pytorch") else None
    return figures


def show_dump(f, plain):
    """`plain` has the figures of the dump without a flag, and those of the other programs."""
    objects, gcore, guppy = f["objects"], plain["gcore"], plain["guppy"]
    ratio = f"{f['pause'] / gcore:.3f} x gcore's {gcore * 1e3:.0f} ms"
    print(f"  pause   {f['pause'] * 1e3:7.0f} ms   {ratio}; stops: {f['stops']}")
    ratios = [f"{f['seconds'] / guppy:.2f} x guppy3's {guppy:.2f} s"] if guppy else []
    ratios += [f"{f['seconds'] / plain['seconds']:.2f} x the plain dump"] if f is not plain else []
    print(f"  dump    {f['seconds']:7.2f} s    {', '.join(ratios)}")
    print(f"  copied  {f['copied_bytes'] / MIB:7.0f} MiB  {f['copied_bytes'] / f['rss']:.3f} x RSS")
    beyond = (f["memory"] - f["copied_bytes"]) / objects
    print(f"  memory  {f['memory'] / MIB:7.0f} MiB  the image + {beyond:.0f} B an object")
    share = f"{f['file'] / plain['file']:.4f} x the plain one"
    share = f"{f['file'] / objects:.0f} B an object" if f is plain else share
    print(f"  file    {f['file'] / MIB:7.1f} MiB  {share}")


def show(workload, f):
    print(f"{workload}: {f['objects']:,} objects, RSS {f['rss'] / MIB:,.0f} MiB")
    show_dump(f, f)
    for name, (cold, seconds, memory) in f["queries"].items():
        share = f"{seconds / f['seconds']:.3f} x the dump, {memory / 1e6:.0f} MB"
        print(f"  {name:<15} {seconds * 1e3:6.0f} ms  {share}; from the disk {cold * 1e3:.0f} ms")
    for flag, variant in f["variants"].items():
        print(f"{workload}, with {flag}:")
        show_dump(variant, f)
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    known = [*WORKLOADS, LARGE, *AWKWARD, CRAMPED, TRIGGERS, WATCHING]
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(known)}; or all")
    parser.add_argument("--programs", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--python", required=True, help="with guppy3, numpy, Django and gunicorn")
    parser.add_argument("--torch-python", required=True, help="with PyTorch")
    parser.add_argument("--memray", type=Path, required=True, help="the program, beside a python")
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
        elif workload == TRIGGERS:
            show_triggers(options)
        elif workload == WATCHING:
            show_watching(options)
        else:
            results[workload] = measure(options, workload)
            show(workload, results[workload])
    if {"records", LARGE} <= results.keys():
        slower, larger = (results[LARGE][k] / results["records"][k] for k in ("seconds", "memory"))
        print(f"ten times the objects: {slower:.1f} x the time, {larger:.1f} x the memory")


if __name__ == "__main__":
    main()
