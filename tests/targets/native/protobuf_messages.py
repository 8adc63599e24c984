"""Many small messages, each with an arena of its own, in a list of those seen."""

from google.protobuf import struct_pb2

TEMPLATE = struct_pb2.Struct()
TEMPLATE.update({f"attribute_{number}": f"value {number} " * 8 for number in range(40)})
WIRE = TEMPLATE.SerializeToString()
DEFAULTS = [struct_pb2.Struct.FromString(WIRE) for _ in range(800)]
SEEN = []


def grow():
    for _ in range(2000):
        assert len(struct_pb2.Struct.FromString(WIRE)) == 40
        SEEN.append(struct_pb2.Struct.FromString(WIRE))


def drop():
    SEEN.clear()
