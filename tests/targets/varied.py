"""A heap with some of everything that a report has to tell apart. It grows at each step."""

import ctypes
import hashlib  # noqa: F401  It loads libcrypto.
import linecache
import sys
import threading
import time
import tracemalloc
import types

from allocators import malloc
from probe import report


class Session:
    def __init__(self):
        self.buffer = bytes(20_000)  # allocates: buffer


class Box:
    def __init__(self, content):
        self.content = content


class Rare:
    pass


def connect():
    session = Session()  # calls: session
    BY_ID[len(BY_ID)] = session  # adds: by_id
    BY_AGE.append(session)


def work(depth, table):
    """Threads of one name wait at two lines, and so are two groups."""
    backlog = [bytes(1000) for _ in range(300)]  # noqa: F841
    if depth:
        lock.acquire()  # waits: deep
    lock.acquire()  # waits: shallow


def is_waiting(thread):
    frame = sys._current_frames()[thread.ident]
    return "lock.acquire()  #" in linecache.getline(frame.f_code.co_filename, frame.f_lineno or 0)


for name in ("plug", "plug.left", "plug.right"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].DATA = bytes(1_000_000)

# One path with two types.
MIXED = [bytes(100_000) for _ in range(30)] + [bytearray(100_000) for _ in range(10)]
# The boxes of HEAVY are few and retain much, and those of each animal are many.
HEAVY = [Box(bytes(1_000_000)) for _ in range(2)]
ANT, BEE, CAT, DOG, ELK, FOX, GNU, HEN, JAY, KOI = (
    [Box(None) for _ in range(200)] for _ in range(10)
)
RARE = Rare()
BY_ID, BY_AGE, HANDLES = {}, [], []
EMPTIED = [Box(None) for _ in range(150)]

lock = threading.Lock()
lock.acquire()
for depth in (0, 0, 0, 1, 1):
    thread = threading.Thread(target=work, args=[depth, MIXED], daemon=True)
    thread.start()
    while not is_waiting(thread):
        time.sleep(0.001)

with open("/proc/self/maps") as maps:
    library = next(word for word in maps.read().split() if "libcrypto" in word)
crypto = ctypes.CDLL(library)
tracemalloc.start(5)
for step in range(100):
    SPIKE = [bytes(10_000) for _ in range(200 * (step % 2))]
    HANDLES += [ctypes.c_void_p(malloc(1 << 20)) for _ in range(4)]
    for _ in range(100):
        connect()  # calls: connect
    for _ in range(2000):
        crypto.X509_new()
    report(library=library, file=__file__, table=id(BY_ID))
    EMPTIED.clear()
