"""The manual pages, and completion as an interactive bash and zsh do it."""

import os
import pty
import re
import select
import subprocess

import pytest

from harness.matrix import REPOSITORY, lacking
from harness.readers import output_of
from harness.system import need_program
from harness.target import PATIENCE

PACKAGING = REPOSITORY / "packaging"
# Ctrl-T shows the line so far between << and >>, and clears it.
SHELLS = {
    "bash": (
        ["bash", "--norc", "-i"],
        f"""source '{PACKAGING}/completion.bash'
        bind -x '"\\C-t": echo "<""<$READLINE_LINE>"">"; READLINE_LINE='""",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        """fpath=($PWD $fpath); autoload compinit; compinit -u -D; bindkey -e
        show() { print -r "<""<$BUFFER>"">"; BUFFER= }; zle -N show; bindkey '^T' show""",
    ),
}


@pytest.mark.parametrize("program", ["pyheapdump", "pyheapq"])
def test_the_manual_is_sound_and_has_all_that_the_help_has(lab, program):
    page = lab.programs.parent / "packaging" / f"{program}.1.gz"
    if not page.parent.exists():
        lacking("a build directory around the programs")
    assert output_of("mandoc", "-Tlint", "-Werror", page) == ""
    text = " ".join(re.sub(".\b", "", output_of("mandoc", "-Tascii", page)).split())
    overview = lab.run(program, "--help").stdout
    commands = re.findall(r"^  ([a-z-]+)  +\w", overview, re.MULTILINE)
    helps = overview + "".join(lab.run(program, name, "--help").stdout for name in commands)
    wanted = re.findall(rf"^(?:  -\w, |      )(--.*)|^(?:Usage:| ) ({program} .*)", helps, re.M)
    assert len(wanted) > 15
    for option, usage in wanted:
        assert " ".join((option or usage).split()) in text


class Shell:
    def __init__(self, lab, name):
        command, setup = SHELLS[name]
        need_program(name)
        lab.write("_pyheapdump", (PACKAGING / "completion.zsh").read_text())
        lab.write("setup", setup)
        self.terminal, other_end = pty.openpty()
        path = f"{lab.programs}:{os.environ['PATH']}"
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            cwd=lab.directory,
            env={"PATH": path, "TERM": "dumb", "HOME": str(lab.directory)},
            **dict.fromkeys(("stdin", "stdout", "stderr"), other_end),
        )
        os.close(other_end)
        self.type("source ./setup; PS1='set''up '\n", "(setup )")

    def type(self, keys, awaited):
        os.write(self.terminal, keys.encode())
        seen = ""
        while not (found := re.search(awaited, seen)):
            assert select.select([self.terminal], [], [], PATIENCE)[0], seen
            seen += os.read(self.terminal, 4096).decode(errors="replace")
        return found[1]

    def complete(self, line):
        return self.type(f"{line}\t\x14", "<<(.*)>>").rstrip()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


@pytest.fixture(params=SHELLS)
def shell(request, lab):
    opened = Shell(lab, request.param)
    yield opened
    opened.close()


def test_tab_completes_commands_options_choices_and_files(lab, shell):
    lab.write("heap.db", "")
    for start, rest in [
        ("pyheapq sus", "pects"),
        ("pyheapq --json top", "-types"),
        ("pyheapq suspects he", "ap.db"),
        ("pyheapq diff a b --fa", "il-over"),
        ("pyheapq summary a --fa", ""),
        ("pyheapq top-types a --sort r", "etained"),
        ("pyheapq export a --format=h", "eapsnapshot"),
        ("pyheapq report a --base h", "eap.db"),
        ("pyheapdump --max-p", "ause"),
        ("pyheapdump --core h", "eap.db"),
    ]:
        assert shell.complete(start) == start + rest
