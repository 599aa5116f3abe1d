import multiprocessing
import os
import random
import signal
import sys
from concurrent import futures
from multiprocessing.pool import ThreadPool


def invert(number):
    try:
        number -= 2  # @entry
        return 12 // number  # @invert
    finally:
        pass  # @finally


def swallows(number):
    try:
        number += 1  # @swallows
        return number  # @swallowed
    except:  # noqa: E722
        return random.random()


def die(_number):
    os.kill(os.getpid(), signal.SIGSEGV)


POOLS = {
    "threads": futures.ThreadPoolExecutor,
    "processes": futures.ProcessPoolExecutor,
    "pool": multiprocessing.Pool,
    "thread-pool": ThreadPool,
}

if __name__ == "__main__":
    kind, function = sys.argv[1:3]
    if sys.argv[3:]:
        sys.excepthook = lambda _kind, error, _traceback: print(vars(error))
    with POOLS[kind](2) as pool:
        print(list(pool.map(globals()[function], range(4))))  # @map
