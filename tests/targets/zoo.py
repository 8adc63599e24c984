"""Objects of every type that has a decoder, and many that are left to replay."""

import array
import asyncio
import collections
import contextvars
import ctypes
import dataclasses
import datetime
import decimal
import enum
import functools
import gc
import io
import itertools
import operator
import re
import sys
import threading
import types
import weakref

from oracle import report_heap

LABELS = []  # owner, label, label kind, referent
KEPT = []


class Planted:
    def __init__(self, number):
        self.number = number


class Leaf:
    pass


class Slotted:
    __slots__ = ("__weakref__", "first", "unset")


class SlottedChild(Slotted):
    __slots__ = ("__dict__", "second")


class Outer:
    class Inner:
        pass


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass
class Point:
    x: float
    y: float


def keep(item):
    KEPT.append(item)
    return item


def expect(owner, label, kind, referent):
    LABELS.append([type(owner).__name__, id(keep(owner)), label, kind, id(referent)])


def with_attribute(owner):
    owner.tag = Leaf()
    expect(owner, "tag", "attribute", owner.tag)
    return owner


def instances():
    with_attribute(Leaf())
    vars(with_attribute(Outer.Inner()))
    replaced = Leaf()
    replaced.__dict__ = {}
    with_attribute(replaced)
    crowded = with_attribute(Leaf())
    for number in range(100):
        setattr(crowded, f"extra{number}", Leaf())
    thinned = with_attribute(Point(0.5, 1.5))
    del thinned.x

    slotted = SlottedChild()
    slotted.first, slotted.second = Leaf(), Leaf()
    expect(slotted, "first", "attribute", slotted.first)
    expect(slotted, "second", "attribute", slotted.second)
    with_attribute(slotted)

    for base, content in [
        (dict, {1: Leaf()}),
        (list, [Leaf()]),
        (tuple, (Leaf(), Leaf(), Leaf())),
        (set, {Leaf()}),
        (frozenset, {Leaf()}),
        (str, "subclassed"),
        (bytes, b"subclassed"),
        (bytearray, b"subclassed"),
        (int, -(10**40)),
        (float, 2.5),
        (OSError, Leaf()),
        (collections.deque, [Leaf()]),
        (collections.OrderedDict, {1: Leaf()}),
    ]:
        with_attribute(type("Sub" + base.__name__, (base,), {})(content))
    with_attribute(types.SimpleNamespace())
    with_attribute(types.ModuleType("loose"))
    with_attribute(type("Meta", (type,), {})("Classy", (Leaf,), {}))


def containers():
    for sequence in ([Leaf() for _ in range(20)], tuple(Leaf() for _ in range(20)), (Leaf(),)):
        expect(sequence, "0", "index", sequence[0])
        expect(sequence, str(len(sequence) - 1), "index", sequence[-1])
    named = {"alpha": Leaf()}
    expect(named, "alpha", "key", named["alpha"])
    key = Leaf()
    mixed = {"beta": Leaf(), 1234567: Leaf(), key: Leaf()}
    expect(mixed, "beta", "key", mixed["beta"])
    expect(mixed, None, "key", mixed[1234567])
    expect(mixed, "key", "internal", key)
    holed = {f"key {number}": Leaf() for number in range(300)}
    for name in list(holed)[::2]:
        del holed[name]
    thinned = {Leaf() for _ in range(50)}
    for _ in range(20):
        thinned.pop()
    keep([holed, thinned, frozenset(thinned), {}, [], set(), holed.keys(), iter(holed.items())])


def callables():
    captured = Leaf()

    def closure(default=Leaf(), *, keyword=Leaf()) -> Leaf:  # noqa: B008
        return captured

    with_attribute(closure)
    expect(closure, "__defaults__", "attribute", closure.__defaults__)
    expect(closure, "__code__", "attribute", closure.__code__)
    method = Planted.__init__.__get__(Leaf())
    expect(method, "__self__", "attribute", method.__self__)
    expect(method, "__func__", "attribute", method.__func__)
    partial = functools.partial(closure, Leaf(), keyword=Leaf())
    expect(partial, "args", "attribute", partial.args)
    accessor = property(closure)
    expect(accessor, "fget", "attribute", closure)
    keep([types.CellType(), classmethod(closure), staticmethod(closure), [].append, (1).__add__])
    for size in (None, 4):
        cached = keep(functools.lru_cache(size)(lambda key: Leaf()))
        for _ in range(6):
            cached(Leaf())


def suspended():
    def generator(argument):
        shared = Leaf()
        for item in [Leaf(), Leaf()]:
            try:
                raise KeyError(item)
            except KeyError:
                yield lambda: shared

    @types.coroutine
    def pause():
        yield

    async def coroutine(argument):
        await pause()

    async def stream(argument):
        yield argument

    keep(generator(Leaf()))
    next(keep(generator(Leaf())))
    list(keep(generator(Leaf())))
    keep(coroutine(Leaf())).send(None)
    keep(stream(Leaf()))

    loop = keep(asyncio.new_event_loop())
    future = loop.create_future()

    async def waiter():
        await future

    keep(loop.create_task(waiter()))
    loop.run_until_complete(asyncio.sleep(0))
    keep(loop.create_future()).set_result(Leaf())


def failures():
    def fail(payload):
        raise ValueError(payload) from KeyError(Leaf())

    try:
        fail(Leaf())
    except ValueError as error:
        expect(error, "args", "attribute", error.args)
        expect(error, "__cause__", "attribute", error.__cause__)
        expect(error, "__traceback__", "attribute", error.__traceback__)
        outer = error.__traceback__
        expect(outer, "tb_next", "attribute", outer.tb_next)
        expect(outer, "tb_frame", "attribute", outer.tb_frame)
        frame = outer.tb_next.tb_frame
        expect(frame, "payload", "local", error.args[0])
    keep([OSError(2, "gone", "name"), StopIteration(Leaf()), SyntaxError("x", ("f", 1, 1, "t"))])
    keep([UnicodeDecodeError("utf-8", b"\xff", 0, 1, "bad"), ImportError("x", name="y")])


def others():
    variable = contextvars.ContextVar("request")
    keep(contextvars.copy_context()).run(variable.set, Leaf())
    keep(threading.local()).value = Leaf()
    referent = keep(Leaf())
    keep([weakref.ref(referent, print), weakref.proxy(referent), weakref.WeakSet([referent])])
    keep([collections.deque(Leaf() for _ in range(200)), collections.defaultdict(list, a=[])])
    keep([collections.OrderedDict(a=Leaf()), collections.namedtuple("Pair", "a b")(Leaf(), 1)])
    keep([itertools.chain([Leaf()]), itertools.tee([Leaf()]), operator.itemgetter(Leaf())])
    keep([re.compile("(?P<word>a+)").match("aa"), decimal.Decimal("1.5"), slice(Leaf(), None)])
    keep([datetime.datetime.now(datetime.timezone.utc), io.StringIO("text"), range(10**30)])
    keep([memoryview(bytearray(100)), types.MappingProxyType({}), (ctypes.c_int * 4)()])
    keep([zip([Leaf()]), map(print, [Leaf()]), enumerate([Leaf()]), super(Leaf, Leaf())])


def sized():
    """Each object's id, sys.getsizeof and len."""
    grown = []
    for number in range(1000):
        grown.append(number)
    count = int("700")
    items = [
        *("a" * count, "é" * count, "€" * count, "\U0001f600" * count, b"b" * count),
        *(grown, tuple(grown), set(grown), frozenset(grown), dict.fromkeys(grown, 0)),
        *({str(number): 0 for number in grown}, {"one": 1}, [None] * 3, {1, 2}),
        *(7**count, -(7**count), count / 3),
    ]
    replayed = [collections.deque(grown), array.array("d", grown)]
    keep([items, replayed])
    return [
        [type(item).__name__, id(item), sys.getsizeof(item), operator.length_hint(item, -1)]
        for item in items + replayed
    ]


for populate in (instances, containers, callables, suspended, failures, others):
    populate()
PLANTED = [Planted(number) for number in range(12345)]
UNTRACKED = [(number + 0.5, f"text {number}") for number in range(100)]
TARGET = Leaf()
WEAK = weakref.ref(TARGET)

report_heap(
    version="{}.{}.{}".format(*sys.version_info),
    planted=len(PLANTED),
    untracked=[id(item) for pair in UNTRACKED for item in (pair, *pair)],
    labels=LABELS,
    sizes=sized(),
    weak=[id(WEAK), id(TARGET)],
    refcount=[id(TARGET), sys.getrefcount(TARGET) - 1],
    modules={"__main__": id(sys.modules[__name__]), "asyncio": id(asyncio)},
    threshold=gc.get_threshold(),
)
