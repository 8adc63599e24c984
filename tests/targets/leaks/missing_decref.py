"""What an extension does when it forgets a Py_DECREF."""

import ctypes


def serve(request):
    ctypes.pythonapi.Py_IncRef(ctypes.py_object("x" * (20_000 + request)))
