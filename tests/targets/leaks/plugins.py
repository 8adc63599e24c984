"""A plugin that is loaded under a new name each time."""

import sys
import types


def serve(request):
    plugin = sys.modules[f"plugin_{request}"] = types.ModuleType(f"plugin_{request}")
    plugin.TABLE = bytes(20_000 + request)
