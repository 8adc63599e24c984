"""Puts a secret, which is in no source file, everywhere that a value can be."""

import collections
import dataclasses
import os
import sys
import types

from probe import report


class Record:
    pass


def secret(place):
    return os.environ["SECRET"] + "_" + place


TEXT = secret("text")
WIDE = secret("wide") + "€"
BYTES = secret("bytes").encode()
BYTEARRAY = bytearray(secret("bytearray").encode())
NUMBER = int(os.environ["SECRET_NUMBER"])
FRACTION = NUMBER + 0.5
KEYS = {secret("key"): Record(), sys.intern(secret("interned")): Record(), NUMBER: Record()}
ORDERED = collections.OrderedDict({secret("ordered"): Record(), NUMBER: Record()})
MEMBERS = {secret("member")}
RECORD = Record()
setattr(RECORD, secret("attribute"), bytes(100_000))
NAMESPACE = types.SimpleNamespace(**{secret("keyword"): bytes(100_000)})
globals()[secret("global")] = bytes(100_000)
DUPLICATES = [secret("duplicate") * 100 for _ in range(100)]
ERROR = ValueError(secret("message"))
# A table's columns, as the fields of classes.
NAMED = collections.namedtuple("Named", [secret("field"), "other"])(bytes(100_000), 1)
SLOTTED = type("Slotted", (), {"__slots__": (secret("slot"),)})()
setattr(SLOTTED, secret("slot"), bytes(100_000))


class Row:
    __slots__ = tuple(secret(f"column{number}") for number in range(3))


ROW = Row()
setattr(ROW, secret("column1"), bytes(100_000))
COLUMNS = [secret("plain"), (secret("made"), list, dataclasses.field(default_factory=list))]
OPTIONS = [{}, {"frozen": True, "order": True}] + [{"slots": True}] * (sys.version_info >= (3, 10))
MADE = [dataclasses.make_dataclass("Made", COLUMNS, **kind)(bytes(100_000)) for kind in OPTIONS]
try:  # Its traceback keeps the frame of __init__, whose variables are the fields.
    dataclasses.make_dataclass("Fails", COLUMNS, namespace={"__post_init__": None})(bytes(100_000))
except TypeError as error:
    FAILURE = error


def main(password):
    report(text=id(TEXT), number=id(NUMBER), keys=id(KEYS), record=id(RECORD))


main(secret("local"))
