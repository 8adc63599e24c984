"""Variables, attributes, cells and locals that grow."""

import collections
import dataclasses
import functools
import heapq
import threading

from shop import state
from shop.state import BY_NAME as RENAMED

PLAIN = []
HEAP = []
TEXT = b""
CHAIN = None
INDEX = collections.defaultdict(list)
SETTINGS = {"log": [], "small": []}
NESTED = []
GROUPS = {0: None}
LOCAL = threading.local()
LOCAL.trail = []


def item():
    return bytearray(1000)


def look(key):
    PLAIN.count(key)  # shop.app.PLAIN: also reads
    SETTINGS["small"].append(key)  # unrelated


def use_globals(key):
    global TEXT, CHAIN
    for turn in range(2):
        PLAIN.append(item() if turn else bytes(1000))  # shop.app.PLAIN: adds
    heapq.heappush(HEAP, item())  # shop.app.HEAP: passes
    TEXT += item()  # shop.app.TEXT: adds
    CHAIN = Link(CHAIN)  # shop.app.CHAIN: updates
    INDEX[key % 2].append(item())  # shop.app.INDEX: adds
    SETTINGS["log"].append(item())  # shop.app.SETTINGS['log']: adds
    (lambda: NESTED.append(item()))()  # shop.app.NESTED: adds


def use_stored_local(key):
    rows = GROUPS[key % 1]
    if rows is None:
        rows = GROUPS[key % 1] = []
    rows.append(item())  # shop.app.GROUPS: adds
    LOCAL.trail.append(item())  # shop.app.LOCAL.<per thread>[*]['trail']: adds


def use_imports(key):
    import shop.state
    from shop.state import BY_LATE_IMPORT

    from .state import BY_RELATIVE_IMPORT

    state.BY_MODULE.append(item())  # shop.state.BY_MODULE: adds
    RENAMED[key] = item()  # shop.state.BY_NAME: adds
    BY_LATE_IMPORT.append(item())  # shop.state.BY_LATE_IMPORT: adds
    BY_RELATIVE_IMPORT.append(item())  # shop.state.BY_RELATIVE_IMPORT: adds
    shop.state.BY_DOTTED_IMPORT.append(item())  # shop.state.BY_DOTTED_IMPORT: adds


class Link:
    def __init__(self, previous):
        self.previous = previous
        self.body = item()


def logged(function):
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


class Store:
    everything = []  # noqa: RUF012
    registered = {}  # noqa: RUF012

    def __init__(self):
        self._cache = {}  # shop.app.STORE._cache: also defines
        self.__private = []
        self.aliased = []
        self.captured = []

    def find(self, key):
        return self._cache.get(key)  # shop.app.STORE._cache: also reads

    @logged
    def remember(self, key):
        self._cache[key] = item()  # shop.app.STORE._cache: adds

    def keep(self):
        self.everything.append(item())  # shop.app.Store.everything: adds
        self.__private.append(item())  # shop.app.PRIVATE._Store__private: adds

    def alias(self):
        append = self.aliased.append
        append(item())  # shop.app.ALIASED.aliased: adds

    def capture(self):
        any(self.captured.append(item()) for _ in "x")  # shop.app.CAPTURED.captured: adds

    @classmethod
    def register(cls, key):
        cls.registered[key] = item()  # shop.app.Store.registered: adds


class Heir(Store):
    pass


class Pool:
    __slots__ = ("queue",)

    def __init__(self):
        self.queue = collections.deque()

    def enqueue(self, work):
        self.queue.append(work)  # shop.app.SERVICE._pool.queue: adds


class Service:
    def __init__(self):
        self._pool = Pool()

    def submit(self, work):
        self._pool.enqueue(work)  # shop.app.SERVICE._pool.queue: also calls

    def health(self):
        return True


@dataclasses.dataclass
class Account:
    statements: list


def report_on(printer):
    printer.statements()  # unrelated


def bill(account):
    account.statements.append(item())  # shop.app.ACCOUNT.statements: adds, guessed


def make_recorder():
    seen = []

    def record():
        seen.append(item())  # shop.app.record.__closure__.<record>.seen.cell_contents: adds

    return record


def default(key, *, memo={}):  # noqa: B006
    memo[key] = item()  # shop.app.default.__kwdefaults__['memo']: adds


def gather():
    batch = []  # shop.app.GENERATOR.<gather>.batch: also defines
    while True:
        batch.append((yield))  # shop.app.GENERATOR.<gather>.batch: adds


@functools.lru_cache(maxsize=None)
def cached(key):
    return item()


STORE, PRIVATE, ALIASED, CAPTURED = Heir(), Store(), Store(), Store()
SERVICE = Service()
ACCOUNT = Account([])
GENERATOR = gather()
next(GENERATOR)
record = make_recorder()


def serve(key):
    use_globals(key)
    use_imports(key)
    use_stored_local(key)
    STORE.remember(key)  # shop.app.STORE._cache: also calls
    STORE.find(key)  # unrelated
    PRIVATE.keep()
    ALIASED.alias()
    CAPTURED.capture()
    Heir.register(key)
    SERVICE.submit(item())  # shop.app.SERVICE._pool.queue: also calls
    SERVICE.health()  # unrelated
    bill(ACCOUNT)
    record()
    default(key)
    GENERATOR.send(item())
    cached(key)  # shop.app.cached: calls
