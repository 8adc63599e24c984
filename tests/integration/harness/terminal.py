"""A command in a tmux of its own, and what that shows."""

import shlex
import subprocess
import tempfile

from harness import system
from harness.target import wait_until

# The shell tells whether the terminal's modes are as they were, and stays to be read.
AROUND = """
trap : INT; modes=$(stty -g); echo before; {command}; status=$?
[ "$modes" = "$(stty -g)" ] && echo "restored, status $status"; read -r _
"""


class Terminal:
    def __init__(self, lab, *command, size=(80, 24)):
        system.need_program("tmux")
        self.directory = tempfile.TemporaryDirectory(prefix="pyheap-")  # a socket's path is short
        self.socket = f"{self.directory.name}/tmux"
        script = AROUND.format(command=shlex.join(map(str, command)))
        shape = ["-x", size[0], "-y", size[1], "-c", lab.directory]
        self.tmux("-u", "-f", "/dev/null", "new-session", "-d", *shape, "sh", "-c", script)

    def tmux(self, *words):
        command = ["tmux", "-S", self.socket, *map(str, words)]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

    def lines(self, with_styles=False):
        return self.tmux("capture-pane", "-p", *["-e"] * with_styles).splitlines()

    def wait_for(self, *words, without=None, until=bool):
        """Returns the lines, once they have all the words, satisfy `until`, and have stopped
        changing. A screen on the way can stand still too, so it must not fit."""
        seen = []

        def has_them():
            seen[:] = [seen[-1] if seen else None, self.lines()]
            text = "\n".join(seen[1])
            assert "Sanitizer" not in text, text
            has_all = all(word in text for word in words) and not (without and without in text)
            has_all = has_all and until(seen[1])
            assert has_all or "restored" not in text, text
            return has_all and seen[0] == seen[1]

        try:
            wait_until(has_them, f"the screen has {words}")
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), *seen[1]])) from None
        return seen[1]

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def close(self):
        self.tmux("kill-server")
        self.directory.cleanup()
