"""The same names, for other things."""

PLAIN = []


class Stranger:
    def __init__(self):
        self._cache = {}  # unrelated
        self.queue = []  # unrelated

    def remember(self, key):
        self._cache[key] = self.queue.append(key)  # unrelated
        PLAIN.append(key)  # unrelated


def tag(anything):
    anything.queue.append(1)  # unrelated


STRANGER = Stranger()
