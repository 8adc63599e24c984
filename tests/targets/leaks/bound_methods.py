"""Bound methods that are registered as listeners, and never removed."""


class Bus:
    def __init__(self):
        self.name = "events"
        self.listeners = []


class View:
    def __init__(self, size):
        self.pixels = bytes(size)

    def redraw(self):
        pass


BUS = Bus()


def serve(request):
    BUS.listeners.append(View(20_000 + request).redraw)
