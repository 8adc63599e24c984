"""Imports a program of leaks/ as `app`, and has it serve a round of requests between reports."""

import importlib.util
import itertools
import os
import sys

from probe import report

name, requests = sys.argv[1], int(sys.argv[2])
spec = importlib.util.spec_from_file_location(
    "app", os.path.join(os.path.dirname(__file__), "leaks", name + ".py")
)
sys.modules["app"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["app"])

for served in itertools.count(requests, requests):
    for request in range(served - requests, served):
        sys.modules["app"].serve(request)
    report(served=served)
