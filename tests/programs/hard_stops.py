"""Stops whose frames, or whose process, make it hard to show the right place."""

import json
import sys
from unittest import mock


def load(index):
    return index  # @load


def restored():
    with mock.patch.dict(sys.modules), mock.patch.object(sys, "path", []):
        load(1)
    with mock.patch("builtins.open"), mock.patch("builtins.__import__"), mock.patch("os.getpid"):
        load(2)


def parse(text):
    return json.loads(text)  # @parse


def below():
    parse("{")


def crop(width=20):
    import numpy

    return numpy.random.randint(0, width - 32)  # @crop


class Shards:
    kept = []

    def __len__(self):
        return 2000

    def __getitem__(self, index):
        self.kept.append(open(__file__))  # @open
        return index


def no_descriptors():
    import resource

    from torch.utils.data import DataLoader

    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    list(DataLoader(Shards(), 2000, num_workers=1))


def little_memory():
    import resource

    with open("/proc/self/statm") as file:
        limit = int(file.read().split()[0]) * resource.getpagesize() + (4 << 20)
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    hoard = []
    while True:
        hoard.append(bytearray(1 << 20))  # @hoard


class Wrapper:
    def __len__(self):
        return 4

    def __getitem__(self, index):
        text = "{" if index == 0 else "1"  # @entry
        return parse(text)


def wrapped():
    from torch.utils.data import DataLoader

    list(DataLoader(Wrapper(), num_workers=1))  # @loop


def slow():
    import functools
    import queue

    from torch.utils.data import DataLoader, IterableDataset

    class Stream(IterableDataset):
        def __iter__(self):
            return iter(wait, None)

    wait = functools.partial(queue.Queue().get, timeout=1)
    try:
        list(DataLoader(Stream(), num_workers=1))
    except queue.Empty:
        pass


def compiled():
    import numba
    import triton

    @numba.njit
    def square(value):
        return value * value  # @numba

    @triton.jit
    def kernel(pointer):
        pointer += 1  # @triton

    load(0)


def traced():
    import jax

    @jax.jit
    def scale(value):
        doubled = value * 2
        jax.debug.breakpoint()  # @jax
        return doubled

    print(scale(21))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
