"""An undo history in which each state refers to the one before."""


class State:
    def __init__(self, previous, size):
        self.previous = previous
        self.text = bytes(size)


CURRENT = None


def serve(request):
    global CURRENT
    for _ in range(10):
        CURRENT = State(CURRENT, 2000)
