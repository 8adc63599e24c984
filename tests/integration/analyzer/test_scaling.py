"""No command's queries are quadratic. The measure is SQLite's count of its own steps."""

import re
from collections import Counter

import pytest

from harness.formats import in_format_1

FEW, FACTOR = 20, 5
# Linear work grows by FACTOR, and quadratic work by its square.
MOST_GROWTH = 2 * FACTOR
# Less than this can come of which object happens to be an example.
FEW_STEPS = 20_000

COMMANDS = [
    "summary LAST",
    "suspects LAST -n 0 --min-size 1K",
    "top-types LAST -n 0",
    "dominators LAST -n 0 --depth 3",
    "retained LAST generated",
    "retained LAST --type Kind*",
    "objects LAST -n 0 --type bytes",
    "show LAST generated -n 0",
    "sample LAST generated -n 0",
    "referrers LAST __main__.SHARED -n 0",
    "path LAST __main__.SHARED",
    "path LAST -n 0 --type bytes",
    "garbage LAST -n 0",
    "threads LAST -n 0",
    "waste LAST -n 0",
    "memory LAST",
    "sites LAST -n 0",
    "diff FIRST LAST -n 0 --min-size 1K",
    "trend FIRST LAST LAST -n 0 --min-size 1K",
    "processes FIRST LAST",
    "churn FIRST LAST -n 0",
    "report FIRST LAST -o /dev/null",
    "export LAST --format pprof -o /dev/null",
    "export LAST --format folded -o /dev/null",
    "export LAST --format heapsnapshot -o /dev/null",
    "export LAST --format dot --type bytes -o /dev/null",
    "sql LAST SELECT(1)",
]


@pytest.fixture(scope="module")
def dumped(module_lab, python):
    """A first and a last snapshot of a small crowd, and then of a large one."""
    pairs = []
    for count in (FEW, FEW * FACTOR):
        target = module_lab.start(python, "crowd.py", count, flags=["-X", "tracemalloc"])
        first = module_lab.dump(target)
        target.step()
        pairs.append((first, module_lab.dump(target)))
        assert len(module_lab.rows("threads", pairs[-1][1], "-n", 0)) > 2 * count
    return pairs


@pytest.fixture(scope="module", params=["format 1", "today's format"])
def pairs(request, dumped):
    if request.param == "format 1":
        return [tuple(map(in_format_1, pair)) for pair in dumped]
    return dumped


def count_steps(lab, command, first, last):
    words = [{"FIRST": first, "LAST": last}.get(word, word) for word in command.split()]
    steps = Counter()
    for line in lab.run("pyheapq-counted", *words).stderr.splitlines():
        if line.startswith("counted\t"):
            _, count, indexed, statement = line.split("\t")
            assert indexed == "0", f"an automatic index in: {statement}"
            steps[statement] += int(count)
    assert steps.total() > 0
    return steps


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_work_is_linear(lab, pairs, command):
    small, large = (count_steps(lab, command, *pair) for pair in pairs)
    worse = {
        statement: (small[statement], steps)
        for statement, steps in large.items()
        if steps > MOST_GROWTH * small[statement] + FEW_STEPS
    }
    assert worse == {}


def test_every_command_is_measured(lab):
    listed = lab.pyheapq("--help").stdout
    names = re.findall(r"^  ([a-z-]+) {2,}\w", listed, re.MULTILINE)
    # A watch's budget bounds the rows of one, and the other reads a screenful at a time.
    assert set(names) - {"writers", "browse"} == {command.split()[0] for command in COMMANDS}
