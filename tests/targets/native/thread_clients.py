"""Each client starts a thread, whose stack stays as deep as its first reply made it. Other
threads, which wait elsewhere, don't become more."""

import json
import threading

REPLY = "[" * 900 + "]" * 900
SHUTDOWN = threading.Event()


class Client:
    def __init__(self):
        self.connected = threading.Event()
        threading.Thread(target=self.keep_alive, daemon=True).start()
        self.connected.wait()

    def keep_alive(self):
        json.loads(REPLY)
        self.connected.set()
        SHUTDOWN.wait()


def stand_by(started):
    json.loads(REPLY)
    started.set()
    SHUTDOWN.wait()


for _ in range(60):
    started = threading.Event()
    threading.Thread(target=stand_by, args=(started,), daemon=True).start()
    started.wait()


def grow():
    for _ in range(160):
        Client()
