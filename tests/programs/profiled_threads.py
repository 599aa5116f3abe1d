"""Jobs with no framework, for a profile. The first argument names one."""

import ctypes
import os
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import dapdbg


def download(seconds):
    time.sleep(seconds)  # @download


def threads():
    def count():
        end = time.monotonic() + 0.5
        while time.monotonic() < end:
            pass

    counter = threading.Thread(target=count, name="counter \x1b[2J")
    counter.start()
    download(0.6)
    counter.join()
    print("has client:", dapdbg.is_client_connected())


class Decode:
    def __call__(self, number):
        download(0.2 if number == 5 else 0.03)


class Resize:
    def __call__(self, number):
        download(0.002)


STEPS = [Resize(), Decode()]


def load(number):
    for step in STEPS:
        step(number)


def pool():
    with ProcessPoolExecutor(2) as executor:
        list(executor.map(load, range(20)))


def descend(depth):
    return descend(depth - 1) if depth else download(0.02)


def load_deep(_number):
    download(0.02)
    descend(600)


def deep_pool():
    with ProcessPoolExecutor(2) as executor:
        list(executor.map(load_deep, range(20)))


def endless():
    executor = ThreadPoolExecutor(1)
    for number in range(1_000_000):
        executor.submit(load, number).result()
        if number == 10:
            print("running", flush=True)


def raises():
    download(0.3)
    raise RuntimeError("the job's own")


def crashes():
    download(0.6)
    ctypes.string_at(0)


def leaves():
    download(0.3)
    os._exit(3)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
