"""Each client makes a context of its own, and loads all the trusted certificates into it."""

import ssl


class Client:
    def __init__(self):
        self.context = ssl.create_default_context()
        assert self.context.cert_store_stats()["x509"] > 0


SHARED = [Client() for _ in range(8)]
CLIENTS = {}


def grow():
    for number in range(24):
        if number % 4 == 0:
            Client()
        CLIENTS[f"account-{len(CLIENTS)}"] = Client()


def drop():
    CLIENTS.clear()
