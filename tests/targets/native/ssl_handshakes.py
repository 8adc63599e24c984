"""Handshakes that are never answered, each with its TLS state and the bytes that it has to send."""

import contextlib
import ssl

CONTEXT = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Handshake:
    def __init__(self):
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = CONTEXT.wrap_bio(self.incoming, self.outgoing, server_hostname="localhost")
        with contextlib.suppress(ssl.SSLWantReadError):
            self.tls.do_handshake()
        self.outgoing.write(b"\x17" * 24_000)


STANDBY = [Handshake() for _ in range(150)]
PENDING = set()


def grow():
    for _ in range(350):
        Handshake()
        PENDING.add(Handshake())


def drop():
    PENDING.clear()
