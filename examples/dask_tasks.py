"""Joins the workers of a Dask cluster that is running already: dask_tasks.py SCHEDULER_ADDRESS."""

import sys

import dapdbg
from distributed import Client


def load(number):
    scale = 17 - number  # @load
    return 34 // scale  # @divide


with Client(sys.argv[1]) as client:
    client.register_plugin(dapdbg.dask_plugin())
    print(client.submit(load, 15, key="load-15").result())
    print(repr(client.submit(load, 17, key="load-17").exception()))
