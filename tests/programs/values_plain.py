"""Values of the standard library's types, and objects that notice being looked at."""

import collections
import dataclasses
import enum
import functools

import dapdbg
import helpers

touched = []


class Split(enum.Enum):
    TRAIN = 1


@dataclasses.dataclass
class Sample:
    path: str
    label: int
    token: str = dataclasses.field(default="secret", repr=False)


Pair = collections.namedtuple("Pair", "left right")


class Nosy(type):
    def __getattribute__(cls, name):
        touched.append(f"metaclass {name}")
        return super().__getattribute__(name)


class Proxy(metaclass=Nosy):
    def __getattribute__(self, name):
        touched.append(f"proxy {name}")
        return super().__getattribute__(name)

    def __len__(self):
        touched.append("proxy len")


class Shards(list):
    def __getitem__(self, index):
        touched.append("getitem")

    def __iter__(self):
        touched.append("iter")

    def __len__(self):
        touched.append("len")


class Dataset:
    __slots__ = ("__dict__", "root", "unset")

    def __init__(self):
        self.root = "/data"
        self._cache = {}
        self.transform = abs

    @property
    def size(self):
        touched.append("size")
        return 7

    @property
    def broken(self):
        raise OSError("no disk")

    @functools.cached_property
    def index(self):
        touched.append("index")

    def load(self):
        pass


class Box:
    def __init__(self, width, height):
        self.corner = width, height


class Mask(Box):
    pass


class Unlucky:
    pass


class BoxRenderer:
    def describe(self, box):
        return "{}×{}".format(*box.corner)

    def children(self, box):
        return {"area": box.corner[0] * box.corner[1]}


def work(_):
    dapdbg.register_renderer(Box, BoxRenderer())
    dapdbg.register_renderer("__main__.Unlucky", lambda value: 1 / 0)
    number, huge, text, surrogate = 255, 10**5000, "é" * 1000, "a\ud800"
    blob, buffer = b"\x00\xff", bytearray(5000)
    numbers = list(range(1000))
    nested = {"a": [1, (2,)], "{}": {3}, Split.TRAIN: None}
    cycle = [1]
    cycle.append(cycle)
    sample, pair = Sample("a.png", 3), Pair(1, [2])
    counts, queue = collections.defaultdict(int, a=1), collections.deque("xy")
    stream, cursor = (n for n in range(3)), iter([1, 2])
    proxy, shards, dataset = Proxy(), Shards([1, 2]), Dataset()
    mask, unlucky = Mask(3, 4), Unlucky()
    touched.clear()
    print(list(stream), list(cursor), touched)  # @look
    print(numbers[999], nested["a"][0], nested[Split.TRAIN], sample.label, dataset.root)


helpers.run_in_place(work)
