"""One message is filled again and again. Its arena never frees the old values."""

from google.protobuf import wrappers_pb2


class Publisher:
    def __init__(self):
        self.message = wrappers_pb2.BytesValue()

    def publish(self, payload):
        self.message.value = payload
        return len(self.message.SerializeToString())


GREETINGS = [wrappers_pb2.BytesValue(value=b"hello" * 20_000) for _ in range(120)]
PUBLISHER = Publisher()


def grow():
    for number in range(5000):
        PUBLISHER.publish(b"%6d" % number * 1000)


def drop():
    del PUBLISHER.message
