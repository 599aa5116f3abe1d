"""A job that fails on item 5, until its `scale` is mended. The argument says what runs them."""

import ctypes
import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor

KIND = sys.argv[1]


def scale(number):
    if number == 5 and KIND == "crash":
        ctypes.string_at(0)  # @crash
    return 60 // (number - 5)  # @scale


class Scaled:
    def __len__(self):
        return 8

    def __getitem__(self, index):
        return scale(index)


def results():
    if KIND == "loader":
        from torch.utils.data import DataLoader

        loader = DataLoader(Scaled(), 2, num_workers=2, timeout=30, multiprocessing_context="fork")
        return [each for _ in range(2) for batch in loader for each in batch.tolist()]
    if KIND == "pool":
        with multiprocessing.get_context("fork").Pool(2) as pool:
            return pool.map(scale, range(8), 1)
    if KIND == "threads":
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(scale, range(8)))
    return [scale(each) for each in range(8)]


print("finished with", sum(results()))
