"""A helper thread walks `bytes` as if they were lists, and takes half of the main thread's time."""

import threading
import time
from collections.abc import Sequence


def pin(data):
    if isinstance(data, Sequence):  # @test
        return [pin(each) for each in data]  # @walk
    return data


def pin_batches():
    while True:
        pin([bytes(1_000_000)] * 4)


def train():
    while True:
        started = time.perf_counter()
        sum(step * step for step in range(5_000_000))
        print(f"one step took {time.perf_counter() - started:.2f} s", flush=True)


threading.Thread(target=pin_batches, name="pin_memory", daemon=True).start()
train()
