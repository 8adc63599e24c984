#!/usr/bin/python3
"""Checks that C files include only what their folder may, and that no two headers define one tag.

Usage: boundaries.py RULES FILE...
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^#\s*include\s+(?:"(.+)"|(<.+>))', re.MULTILINE)
TAG = re.compile(r"^(?:struct|union|enum) (\w+) \{", re.MULTILINE)

Rules = dict[str, set[str]]


def read_rules(path: Path) -> Rules:
    """Each folder or guarded header, with all that it may include, directly or not."""
    rules: Rules = {}
    for line in path.read_text().splitlines():
        if words := line.partition("#")[0].split():
            name, *used = words
            if unknown := [other for other in used if other not in rules]:
                sys.exit(f"{path}: {name} uses {unknown[0]}, which must come before it")
            libraries = {other for other in used if other.endswith((".h", ".h>"))}
            folders = set(used) - libraries
            reached = {other for folder in folders for other in rules[folder] if ".h" not in other}
            rules[name] = {name, *used, *reached}
    return rules


def wrong_includes(rules: Rules, file: Path) -> Iterator[str]:
    folder = str(file.parent)
    if folder not in rules:
        yield f"{file}: there is no rule for {folder}"
        return
    for own, system in INCLUDE.findall(file.read_text()):
        header = own or system
        needed = header if header in rules or system else own.rpartition("/")[0] or folder
        if (own or needed in rules) and needed not in rules[folder]:
            yield f"{file}: {folder} may not include {header}"


def repeated_tags(files: list[Path]) -> Iterator[str]:
    first: dict[str, Path] = {}
    for file in files:
        for tag in TAG.findall(file.read_text()) if file.suffix == ".h" else []:
            if first.setdefault(tag, file) != file:
                yield f"{file}: {first[tag]} defines {tag} too"


def main() -> None:
    rules = read_rules(Path(sys.argv[1]))
    files = [Path(name) for name in sys.argv[2:]]
    faults = [fault for file in files for fault in wrong_includes(rules, file)]
    faults += repeated_tags(files)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
