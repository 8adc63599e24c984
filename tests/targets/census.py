"""Objects that nothing refers to, and memory that only looks like objects."""

import array
import ctypes
import gc

from probe import report


class Ghost:
    __slots__ = ("value",)


class Cyclic:
    pass


def leak(item):
    """What an extension does when it forgets a Py_DECREF."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(item))
    return id(item)


def buffer_address(buffer):
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


def forgeries(model):
    """Buffers that hold a copy of a real object, and where each copy is."""
    content = ctypes.string_at(id(model), model.__sizeof__())
    buffers = [bytearray(content), array.array("B", content), bytearray(16) + content]
    FORGED.extend(buffers)
    return [buffer_address(buffer) + len(buffer) - len(content) for buffer in buffers]


def cycle():
    item = Cyclic()
    item.me = item
    return id(item)


gc.collect()
gc.disable()
FORGED = []
# A list's items are a block that starts with two pointers, and the second can be to a type.
TYPE_LISTS = [[None, kind, None, None] for kind in (float, str, Ghost, bytes) * 50]
SURVIVORS = [Ghost() for _ in range(50000)][::100]
texts = [f"freed {number}" * (1 + number % 200) for number in range(5000)]
SURVIVING_TEXTS = texts[::50]
freed_lengths = [77777, 333333]
del texts
for length in freed_lengths:
    text = "f" * length
    del text

report(
    leaked={length: leak("x" * length) for length in (40, 100_000, 1_000_000)},
    leaked_bytes=leak(bytes(5000)),
    leaked_list=leak([Cyclic()]),
    survivors=len(SURVIVORS),
    freed_lengths=freed_lengths,
    forged=[at for model in (len(FORGED) + 0.5, "y" * int("2000")) for at in forgeries(model)],
    cycles=[cycle() for _ in range(25)],
)
