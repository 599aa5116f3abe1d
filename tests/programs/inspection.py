import asyncio
import threading

import helpers

SCALE = 2
lock = threading.Lock()


class Box:
    def __init__(self):
        self.weight = 1

    @property
    def costly(self):
        print("the property ran")
        return 99


async def later(value):
    await asyncio.sleep(0)
    return value


def inner(number):
    shared = 1
    box = Box()
    items = list(range(300))
    table = {"first key": [255], "second": 2}

    def read_shared():
        return shared

    print(number, read_shared(), box.weight, items[5], SCALE)  # @inner
    return None  # @inner-end


def outer(_index):
    outer_value = "before"
    inner(7)
    print(outer_value)


async def in_a_task():
    number = 5
    print(await later(number))  # @task


def main(index):
    outer(index)
    asyncio.run(in_a_task())


helpers.run_in_place(main)
