import asyncio
import json
import sys

import helpers


def add(left, right):
    total = left + right  # @add
    return total  # @add-return


def plain(_index):
    first = add(1, 2)  # @plain
    squares = [each * each for each in range(5)]  # @comprehension
    text = json.dumps(squares)  # @library
    return add(add(first, len(text)), negate(1))  # @nested-calls


def negate(number):
    return -number  # @negate


def count():
    yield 1  # @yield-1
    yield 2  # @yield-2


def generators(_index):
    items = count()
    first = next(items)  # @take-1
    second = next(items)  # @take-2
    return first + second  # @taken


def fail():
    raise ValueError("bad")  # @raise


def exceptions(_index):
    try:
        fail()  # @try
    except ValueError:  # @except
        handled = True  # @handler


async def task(name, turns):
    for _ in range(turns):
        await asyncio.sleep(0)
    await asyncio.sleep(0)  # @await
    return name  # @awaited


async def gather():
    await asyncio.gather(task("slow", 0), task("quick", 0))


def coroutines(_index):
    asyncio.run(gather())


def forever(_index):
    turns = 0
    while True:
        turns += 1  # @forever
        if turns == 3:  # @forever-test
            break


helpers.run_in_place(globals()[sys.argv[2]])
print("done")
