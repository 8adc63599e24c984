"""The zoo, and what only the census finds, with a thread that waits in a call."""

import ctypes
import os
import threading


def leak(item):
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(item))


def wait(payload):
    started.set()
    os.read(os.pipe()[0], 1)


for length in (10, 100, 1000, 100_000, 1_000_000):
    leak("x" * length)
    leak([b"y" * length, 0.5 * length, (length, 7**length % 10**30)])
started = threading.Event()
threading.Thread(target=wait, args=[bytearray(1000)], daemon=True).start()
started.wait()

import zoo  # noqa: E402, F401 (it reports, and waits)
