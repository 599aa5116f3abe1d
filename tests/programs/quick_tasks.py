"""A pool's tasks that take a microsecond each. Task 5,000 fails for the number that it draws."""

import multiprocessing
import random

import doom


def work(number):
    drawn = random.random()
    if number == 5000:
        doom.check(drawn, is_time=True)


with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.map(work, range(6000), 6000)
