"""A worker keeps every picture that it has scaled, in a variable of its thread's own."""

import concurrent.futures
import threading

from PIL import Image

WATERMARKS = [Image.new("RGBA", (700, 700), (shade, 0, 0, 9)) for shade in range(8)]
WORKER = concurrent.futures.ThreadPoolExecutor(1)
LOCAL = threading.local()


def scale(shade):
    original = Image.new("RGB", (1000, 750), (shade, 80, 160))
    vars(LOCAL).setdefault("scaled", []).append(original.resize((640, 480), Image.NEAREST))


def grow():
    list(WORKER.map(scale, range(24)))


def drop():
    WORKER.submit(delattr, LOCAL, "scaled").result()
