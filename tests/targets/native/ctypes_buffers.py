"""Requests to a C library are kept, and each keeps the buffer that its field points to."""

import ctypes


class Request(ctypes.Structure):
    _fields_ = (("length", ctypes.c_size_t), ("samples", ctypes.POINTER(ctypes.c_short)))


def prepare(length):
    samples = (ctypes.c_short * length)()
    ctypes.memset(samples, 1, ctypes.sizeof(samples))
    return Request(length, samples)


SILENCE = [prepare(48_000) for _ in range(120)]
SUBMITTED = []


def grow():
    for _ in range(300):
        prepare(24_000)
        SUBMITTED.append(prepare(48_000))


def drop():
    SUBMITTED.clear()
