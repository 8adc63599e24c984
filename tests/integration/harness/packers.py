"""The programs that people pack files with."""

import subprocess

from harness.system import need_program

# Each reads the file $1, and writes to its standard output.
READABLE = {
    # From a pipe it doesn't know the length. That is how systemd-coredump's files are.
    "zstd": 'cat "$1" | zstd',
    "zstd --long": 'cat "$1" | zstd --long',
    "zstd --long=31": 'cat "$1" | zstd --long=31',
    "pzstd": 'pzstd -q -1 -p2 -c "$1"',
    "gzip": 'gzip -1 -c "$1"',
    "gzip in two members": 'head -c 99999 "$1" | gzip -1; tail -c +100000 "$1" | gzip -1',
}
# With what a message calls the result, and the command that it advises.
UNREADABLE = {
    "xz": ('xz -0 -c "$1"', "compressed with xz", "unxz"),
    "lz4": ('lz4 -c "$1"', "compressed with lz4", "unlz4"),
    "bzip2": ('bzip2 -1 -c "$1"', "compressed with bzip2", "bunzip2"),
    "zip": ('zip -q1 - "$1"', "a zip archive", "unzip"),
    "tar": ('tar cf - "$1"', "a tar archive", "tar xf"),
    "tar and gzip": ('tar cf - "$1" | gzip -1', "a tar archive", "tar xf"),
    "zstd and gzip": ('zstd -c "$1" | gzip -1', "with zstd, and then with gzip", "gunzip"),
}


def pack(name, source, destination):
    need_program(name.split()[0])
    script = READABLE.get(name) or UNREADABLE[name][0]
    with destination.open("wb") as output:
        command = ["sh", "-ec", script, "sh", source.name]
        subprocess.run(command, cwd=source.parent, stdout=output, check=True)
    return destination
