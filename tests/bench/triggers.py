"""What waiting for a trigger costs, and how near --at-peak comes to a spike."""

import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

WAITING_SECONDS = 10
SETTLING_SECONDS = 3
TREE = """
import os, time
for _ in range(16):
    if os.fork() == 0:
        break
time.sleep(3600)
"""
SPIKE = """
import resource, sys, time

def load():
    start = time.perf_counter()
    rows = {}
    print(time.perf_counter() - start, file=sys.stderr)
    time.sleep(0.1)

load()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10, file=sys.stderr)
"""
SPIKES = {
    "one buffer": "b'x' * (400 << 20)",
    "4 million objects": "[{'id': n, 'name': str(n)} for n in range(1_400_000)]",
}


def processor_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def show_waiting(options, directory, flags):
    # A shell keeps the supervisor looking for further Pythons.
    command = ["sh", "-c", '"$@"; exit', "sh", options.python, "-c", TREE]
    words = [options.programs / "pyheapdump", "-q", "--brief", *flags, directory, "--", *command]
    dumper = subprocess.Popen(words, start_new_session=True)
    try:
        time.sleep(SETTLING_SECONDS)
        while len(Path(f"/proc/{dumper.pid}/task/{dumper.pid}/children").read_text().split()) > 1:
            time.sleep(1)
        before = processor_seconds(dumper.pid)
        time.sleep(WAITING_SECONDS)
        share = (processor_seconds(dumper.pid) - before) / WAITING_SECONDS
        rss = int(Path(f"/proc/{dumper.pid}/statm").read_text().split()[1]) * os.sysconf(
            "SC_PAGESIZE"
        )
    finally:
        os.killpg(dumper.pid, signal.SIGKILL)
        dumper.wait()
    print(
        f"  {' '.join(flags):<34} {share:6.2%} of a core, RSS {rss / (1 << 20):.1f} MiB", flush=True
    )


def show_spike(options, name):
    command = [options.python, "-c", SPIKE.format(SPIKES[name])]
    alone = float(subprocess.run(command, capture_output=True, check=True).stderr.split()[0])
    times, shares, named = [], [], 0
    for _ in range(options.runs):
        with tempfile.TemporaryDirectory(dir=options.directory) as directory:
            words = [options.programs / "pyheapdump", "-q", "--brief", directory, "--", *command]
            seconds, peak = subprocess.run(words, capture_output=True, check=True).stderr.split()[
                :2
            ]
            query = [options.programs / "pyheapq", "--json", "suspects", directory]
            first = json.loads(subprocess.run(query, capture_output=True, check=True).stdout)[
                "rows"
            ][0]
            query[2] = "processes"
            rss = json.loads(subprocess.check_output(query))["rss"]
        times.append(float(seconds))
        shares.append(rss / int(peak))
        named += first["holder"].endswith("<load>.rows")
    print(
        f"  {name:<18} ramp of {alone:.2f} s took {min(times):.2f} to {max(times):.2f} s; at least"
        f" {min(shares):.0%} of the peak; local named {named} times of {options.runs}",
        flush=True,
    )


def show_triggers(options):
    print("triggers: waiting beside a master and 16 workers")
    for flags in (["--when-rss", "1T"], ["--when-rss", "99%"], ["--at-peak"]):
        for more in ([], ["--children"]):
            with tempfile.TemporaryDirectory(dir=options.directory) as directory:
                show_waiting(options, directory, [*flags, *more])
    print("triggers: --at-peak, for 400 MiB that last a tenth of a second")
    for name in SPIKES:
        show_spike(options, name)
    print(flush=True)
