"""Imports a program of native/ as `app`, and reports its resident bytes after each of two calls of
grow(), and after drop(). Free memory is first given back, so that they follow what is in use."""

import ctypes
import gc
import importlib.util
import sys
from pathlib import Path

from probe import report

malloc_trim = ctypes.CDLL(None).malloc_trim


def resident():
    """smaps counts the pages, where statm has only a running estimate."""
    gc.collect()
    malloc_trim(0)
    return 1024 * int(Path("/proc/self/smaps_rollup").read_text().split("Rss:")[1].split()[0])


path = Path(__file__).parent / "native" / f"{sys.argv[1]}.py"
spec = importlib.util.spec_from_file_location("app", path)
sys.modules["app"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["app"])

for step in ("grow", "grow", "drop"):
    getattr(sys.modules["app"], step)()
    report(resident=resident())
