"""A list that grows in a local of a thread's endless loop."""

import queue
import threading

INBOX = queue.Queue()


def consume():
    seen = []
    while True:
        seen.append(bytes(INBOX.get()))
        INBOX.task_done()


threading.Thread(target=consume, name="consumer", daemon=True).start()


def serve(request):
    INBOX.put(20_000 + request)
    INBOX.join()
