"""Puts a secret, which is in no source file, everywhere that a value can be."""

import collections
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


def main(password):
    report(text=id(TEXT), number=id(NUMBER), keys=id(KEYS), record=id(RECORD))


main(secret("local"))
