"""Failures that a framework only logs, or hands to a caller that ignores them."""

import contextlib
from concurrent import futures

import dask


def fail(where, _future=None):
    raise KeyError(where)  # @fail


for kind in (futures.ThreadPoolExecutor, futures.ProcessPoolExecutor):
    with kind(1, initializer=fail, initargs=["initializer"]) as pool:
        pool.submit(int).exception()

with futures.ThreadPoolExecutor(1) as pool:
    pool.submit(int).add_done_callback(lambda future: fail("callback", future))

with contextlib.suppress(KeyError):
    dask.delayed(fail)("dask").compute(scheduler="threads")
