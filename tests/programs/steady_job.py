"""Prints 30, whatever happens to its debugger."""

import multiprocessing
import time

from helpers import wait_at_gate


def square(number):
    return number * number  # @square


def never_return():
    wait_at_gate()
    while True:
        time.sleep(0.01)


def main():
    wait_at_gate()  # @first
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        total = sum(pool.map(square, [1, 2, 3], chunksize=1))
    wait_at_gate()
    print(total + 16)  # @last


main()
