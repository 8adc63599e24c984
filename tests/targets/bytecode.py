"""Compiles modules of the standard library, with a global of its own at each call and each store to
an item. It reports where dis finds each of those."""

import ast
import dis
import os
import types

from probe import report

MODULES = [
    *("argparse", "asyncio/base_events", "asyncio/streams", "asyncio/tasks", "dataclasses"),
    *("difflib", "enum", "inspect", "logging/__init__", "statistics", "traceback"),
]
USES = {}


class Marker(ast.NodeTransformer):
    """f(x) becomes marked1.feed(x), and table[key] = x becomes marked2[key] = x."""

    def mark(self, node, use):
        name = f"marked{len(USES)}"
        USES[name] = use
        return self.at(node, ast.Name(name, ast.Load()))

    def at(self, old, new):
        new.lineno = new.end_lineno = old.lineno
        new.col_offset = new.end_col_offset = 0
        return new

    def visit_Call(self, node):
        self.generic_visit(node)
        node.func = self.at(node, ast.Attribute(self.mark(node, "calls"), "feed", ast.Load()))
        return node

    def visit_Subscript(self, node):
        self.generic_visit(node)
        key = node.slice.value if type(node.slice).__name__ == "Index" else node.slice
        if isinstance(node.ctx, ast.Store) and not isinstance(key, ast.Constant):
            node.value = self.mark(node, "adds")
        return node


def find_loads(code, places):
    starts = dict(dis.findlinestarts(code))
    line = None
    for instruction in dis.get_instructions(code):
        line = starts.get(instruction.offset, line)
        if instruction.opname == "LOAD_GLOBAL" and instruction.argval in USES:
            places[instruction.argval] = (code.co_filename, line, code.co_name)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            find_loads(constant, places)


PLACES = {}
BODIES = []
for module in MODULES:
    with open(f"{os.path.dirname(os.__file__)}/{module}.py", encoding="utf-8") as source:
        body = compile(Marker().visit(ast.parse(source.read())), module, "exec")
    find_loads(body, PLACES)
    BODIES.append(types.FunctionType(body, globals()))

# Each is big enough for a holder of its own.
globals().update({name: bytearray(2048) for name in PLACES})
report(loads=[(id(globals()[name]), *place, USES[name]) for name, place in PLACES.items()])
