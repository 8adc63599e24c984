"""Only a small part of each message is kept, and that keeps the arena of the whole."""

from google.protobuf import descriptor_pb2

SCHEMA = descriptor_pb2.FileDescriptorProto(name="orders.proto")
SCHEMA.options.java_package = "orders"
for number in range(1500):
    SCHEMA.source_code_info.location.add(leading_comments=f"Field {number} is optional. " * 16)
WIRE = SCHEMA.SerializeToString()
BUILT_IN = [descriptor_pb2.FileDescriptorProto.FromString(WIRE) for _ in range(16)]
OPTIONS = {}


def grow():
    for _ in range(40):
        assert descriptor_pb2.FileDescriptorProto.FromString(WIRE).name
        OPTIONS[len(OPTIONS)] = descriptor_pb2.FileDescriptorProto.FromString(WIRE).options


def drop():
    OPTIONS.clear()
