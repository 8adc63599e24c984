#!/usr/bin/env python3
"""Write or check opcodes.def, from the dis module of real interpreters.

opcodes.py PYTHON...           write the rows of these interpreters' minor versions
opcodes.py --check PYTHON...   fail unless the table already describes them

opcodes.h says what the rows mean. They hold for every build and processor.
"""

from __future__ import annotations

import argparse
import dis
import opcode
import re
import subprocess
import sys
from pathlib import Path

TABLE = Path(__file__).resolve().with_name("opcodes.def")
HEADER = "/* Written by opcodes.py; do not edit. opcodes.h says what the rows mean. */\n"
# The first pattern that matches an instruction's name gives its action and its operand.
ACTIONS = [
    ("EXTENDED_ARG", "EXTEND", 0),
    ("INSTRUMENTED_LINE", "WATCH_LINE", 0),
    ("INSTRUMENTED_INSTRUCTION", "WATCH_INSTRUCTION", 0),
    ("ENTER_EXECUTOR", "EXECUTOR", 0),
    ("PUSH_NULL", "PUSH_NULL", 0),
    ("LOAD_CONST", "LOAD_CONSTANT", 0),
    ("LOAD_SMALL_INT|LOAD_COMMON_CONSTANT", "LOAD_CONSTANT", 1),
    ("BUILD_(LIST|SET|MAP|TUPLE)", "BUILD", 0),
    ("LOAD_GLOBAL", "LOAD_GLOBAL", 0),
    ("STORE_GLOBAL", "STORE_GLOBAL", 0),
    ("LOAD_NAME", "LOAD_NAME", 0),
    ("STORE_NAME", "STORE_NAME", 0),
    ("LOAD_ATTR|LOAD_METHOD", "LOAD_ATTRIBUTE", 0),
    ("STORE_ATTR", "STORE_ATTRIBUTE", 0),
    ("LOAD_FAST(_BORROW|_CHECK)?", "LOAD_LOCAL", 0),
    ("STORE_FAST", "STORE_LOCAL", 0),
    ("LOAD_FAST.*_LOAD_FAST.*", "LOAD_LOAD", 0),
    ("STORE_FAST_LOAD_FAST", "STORE_LOAD", 0),
    ("STORE_FAST_STORE_FAST", "STORE_STORE", 0),
    ("LOAD_DEREF", "LOAD_CELL", 0),
    ("STORE_DEREF", "STORE_CELL", 0),
    ("IMPORT_NAME", "IMPORT", 0),
    ("IMPORT_FROM", "IMPORT_FROM", 0),
    ("BINARY_SUBSCR", "LOAD_ITEM", 0),
    ("STORE_SUBSCR", "STORE_ITEM", 1),
    ("STORE_SLICE", "STORE_ITEM", 2),
    ("BINARY_OP", "OPERATOR", 0),
    ("INPLACE_(ADD|OR)", "AUGMENT", 0),
    ("CALL(_KW|_METHOD|_FUNCTION.*)?", "CALL", 0),
    ("COPY", "COPY", 0),
    ("DUP_TOP", "COPY", 1),
    ("DUP_TOP_TWO", "COPY", 2),
    ("SWAP", "SWAP", 0),
    ("ROT_N", "ROTATE", 0),
    ("ROT_TWO", "ROTATE", 2),
    ("ROT_THREE", "ROTATE", 3),
    ("ROT_FOUR", "ROTATE", 4),
    ("LOAD_(SUPER_ATTR|SPECIAL|FROM_.*)", "COMPUTE", 0),
    ("(LOAD|PUSH|POP|JUMP|DELETE)_.*|NOP|NOT_TAKEN|RESUME|KW_NAMES|PRECALL|FOR_ITER", "PASS", 0),
    (".*", "COMPUTE", 0),
]
ENDS = "JUMP_(FORWARD|ABSOLUTE|BACKWARD.*)|RETURN_(VALUE|CONST)|RAISE_VARARGS|RERAISE"


def instructions_of(expression: str) -> list[dis.Instruction]:
    return list(dis.get_instructions(compile(expression, "", "eval")))


def name_shifts() -> dict[str, int]:
    """Some arguments have flags below the index of their name."""
    code = compile("def f():\n a.b; c.d; import e", "", "exec").co_consts[0]
    return {
        found.opname: ((found.arg or 0) // code.co_names.index(found.argval)).bit_length() - 1
        for found in dis.get_instructions(code)
        if found.opcode in dis.hasname and found.argval in code.co_names[1:]
    }


def effect(name: str, argument: int, jump: bool = False) -> int:
    number = dis.opmap[name]
    if name == "PRECALL":  # It is counted with the CALL that follows it.
        return 0
    takes_one = number in dis.hasarg if hasattr(dis, "hasarg") else number >= dis.HAVE_ARGUMENT
    try:
        own = dis.stack_effect(number, argument if takes_one else None, jump=jump)
    except ValueError:
        return 0
    return own - argument if name == "CALL" and "PRECALL" in dis.opmap else own


def describe_opcode(name: str, shifts: dict[str, int]) -> str:
    number = dis.opmap[name]
    action, operand = next((a, o) for pattern, a, o in ACTIONS if re.fullmatch(pattern, name))
    counts = getattr(opcode, "_inline_cache_entries", {})
    caches = counts[number] if isinstance(counts, list) else counts.get(name, 0)
    forward = number in dis.hasjrel and "BACKWARD" not in name and name != "END_ASYNC_FOR"
    flow = ["ENDS"] * bool(re.fullmatch(ENDS, name)) + ["SKIPS"] * forward
    flow += ["GOES_TO"] * (number in dis.hasjabs)
    base = effect(name, 0)
    weights = [effect(name, 1 << bit) - base for bit in range(5)]
    if name == "BUILD_SLICE":  # Its argument is 2 or 3.
        base, weights = effect(name, 2), [-1, 0, 0, 0, 0]
    jump = effect(name, 0, jump=True) - effect(name, 0)
    numbers = [shifts.get(name, operand), caches, base, jump, *weights]
    return f"{action}, {' | '.join(flow) or 0}, {', '.join(map(str, numbers))}"


def describe_self() -> str:
    operators = [name for name, _ in getattr(dis, "_nb_ops", [])]
    adding = [n for n, name in enumerate(operators) if re.fullmatch("NB_INPLACE_(ADD|OR)", name)]
    subscript = [n for n, name in enumerate(operators) if name == "NB_SUBSCR"]
    masks = ", ".join(hex(sum(1 << n for n in numbers)) for numbers in (adding, subscript))
    jump = next(i for i in instructions_of("a if b else c") if i.opname.startswith("POP_J"))
    unit = 1 if jump.arg == jump.argval else 2
    call = [found.opname for found in instructions_of("a()")]
    null_first = int("PUSH_NULL" in call[: call.index("LOAD_NAME")])
    text = f"VERSION({sys.hexversion >> 16:#06x}, {unit}, {null_first}, {masks})\n"

    special = getattr(opcode, "_specializations", {})
    bases = {form: base for base, forms in special.items() for form in forms}
    families: dict[str, list[int]] = {}
    for name, number in sorted({**dis.opmap, **getattr(dis, "_all_opmap", {})}.items()):
        base = bases.get(name, re.sub("^INSTRUMENTED_", "", name))
        if number < 256:
            families.setdefault(base if base in dis.opmap else name, []).append(number)
    shifts = name_shifts()
    for name, numbers in sorted(families.items()):
        if name in dis.opmap:
            listed = ", ".join(map(str, sorted(numbers)))
            text += f"OP({name}, {describe_opcode(name, shifts)}, {listed})\n"
    return text


def version_of(block: str) -> str:
    return block.split(",")[0]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--describe", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("pythons", nargs="*", metavar="PYTHON")
    options = parser.parse_args()
    if options.describe:
        print(describe_self(), end="")
        return 0

    table = {version_of(b): b for b in re.findall(r"VERSION.*\n(?:OP.*\n)*", TABLE.read_text())}
    asked = [[python, "-I", __file__, "--describe"] for python in options.pythons]
    blocks = [subprocess.check_output(command, text=True) for command in asked]
    if not options.check:
        table.update({version_of(block): block for block in blocks})
        TABLE.write_text("\n".join([HEADER, *(block for _, block in sorted(table.items()))]))
        return 0
    missing = [
        row
        for block in blocks
        for row in block.splitlines()
        if row not in table.get(version_of(block), "").splitlines()
    ]
    for row in missing:
        print(f"the table lacks {row}", file=sys.stderr)
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
