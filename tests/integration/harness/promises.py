"""What a release offered: a script of commands, with the exit status and the keys of each answer.

To record a release's answers, write its commands into a file like tests/fixtures/format1.jsonl, and
run this in tests/integration, with the programs of that release:

    /usr/bin/python3 -m harness.promises ../fixtures/format1.jsonl DIRECTORY_OF_PROGRAMS
"""

import csv
import json
import shlex
import sys
import tempfile
from pathlib import Path

from harness import matrix
from harness.lab import Lab
from harness.target import state, threads, wait_until

FIXTURES = matrix.REPOSITORY / "tests" / "fixtures"
PYTHON = matrix.Python("debian", matrix.SYSTEM["debian"])


def read_script(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def fixture_words(script):
    """What the script's capitals stand for, on the snapshot that was kept of its release."""
    return dict.fromkeys(("HEAP", "A", "B", "C"), script.with_suffix(".db.zst"))


def fresh_words(lab, script):
    """The same for new snapshots: one of the fixture's program, and a series of a leak."""
    source = script.with_suffix(".py").read_text()
    program = lab.spawn(PYTHON.path, "-I", "-S", "-X", "tracemalloc", "-c", source)
    assert program.process.stdout.readline() == b"\n"
    wait_until(lambda: {state(thread) for thread in threads(program.pid)} == {"S"}, "all sleep")
    words = {"HEAP": lab.dump(program), "PID": program.pid}
    leak = lab.start(PYTHON, "leak.py", "closures", 200)
    for name in "ABC":
        words[name] = lab.dump(leak)
        leak.step()
    return words


def keys_of(value, path=""):
    """Every key in a JSON value, as in "rows[].parts[].path". "x[]" says that x has items."""
    if isinstance(value, dict):
        parts = [(f"{path}.{key}".lstrip("."), item) for key, item in value.items()]
    else:
        parts = [(f"{path}[]", item) for item in value] if isinstance(value, list) else []
    return {key for name, item in parts for key in (name, *keys_of(item, name))}


def play(lab, command, words):
    """Returns the exit status, and the keys of the JSON or the columns of the CSV."""
    program, *arguments = (words.get(word, word) for word in shlex.split(command))
    result = lab.run(program, *arguments, status=None)
    keys = set()
    if "--csv" in arguments:
        keys = set(next(csv.reader(result.stdout.splitlines()), []))
    elif "--json" in arguments and result.stdout:
        answer, _ = json.JSONDecoder().raw_decode(result.stdout)
        keys = keys_of(answer)
        if arguments[0] == "summary":
            keys |= {f"meta {row['key']}" for row in answer["rows"]}
    return result.returncode, keys


def record(script, programs):
    with tempfile.TemporaryDirectory() as directory:
        lab = Lab(programs, Path(directory))
        try:
            inputs = {"fixture": fixture_words(script), "fresh": fresh_words(lab, script)}
            entries = [record_entry(lab, entry["run"], inputs) for entry in read_script(script)]
        finally:
            lab.close(keep_files=True)
    script.write_text("".join(json.dumps(entry) + "\n" for entry in entries))


def record_entry(lab, command, inputs):
    entry = {"run": command}
    for name in ["fresh"] if command.startswith("pyheapdump") else inputs:
        status, keys = play(lab, command, inputs[name])
        entry[name] = {"status": status, "keys": sorted(keys)}
    return entry


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
