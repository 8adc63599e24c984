"""The programs that exported files are for."""

import json
import os
import re
import subprocess
from pathlib import Path

from harness.matrix import CACHE, lacking
from harness.system import need_program
from harness.target import PATIENCE


def output_of(*command, **options):
    """Runs a program that must succeed."""
    need_program(command[0])
    result = subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=PATIENCE, check=False, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def pprof_top(path, *options):
    """What `go tool pprof -top` says: the total, and each name's own and cumulative value."""
    unit = [] if "-inuse_objects" in options else ["-unit=byte"]
    text = output_of("go", "tool", "pprof", "-top", "-nodefraction=0", *unit, *options, path)
    rows = re.findall(r"^ *(\d+)B? +\S+% +\S+% +(\d+)B? +\S+%  (.*)$", text, re.MULTILINE)
    total = int(re.search(r"of (\d+)B? total", text)[1])
    return total, {name: (int(own), int(cumulative)) for own, cumulative, name in rows}


def memlab(path, *node_ids):
    installed = sorted(CACHE.glob("memlab-*[0-9]/node_modules"))
    if not installed:
        lacking("memlab; scripts/test installs it")
    answer = Path(f"{path}.json")
    script = Path(__file__).with_name("read_heapsnapshot.js")
    env = {**os.environ, "NODE_PATH": str(installed[-1]), "TMPDIR": str(answer.parent)}
    output_of("node", script, path, answer, *map(str, node_ids), env=env)
    return json.loads(answer.read_text())


def graphviz(source):
    """The boxes and arrows that Graphviz draws, each with the lines of text that it puts there."""

    def lines(item):
        return tuple(step["text"] for step in item.get("_ldraw_", []) if step["op"] == "T")

    drawing = json.loads(output_of("dot", "-Tjson", input=source))
    boxes = [lines(box) for box in drawing["objects"]]
    arrows = [(boxes[e["tail"]], lines(e), boxes[e["head"]]) for e in drawing.get("edges", [])]
    return boxes, arrows
