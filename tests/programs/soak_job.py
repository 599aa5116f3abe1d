"""8 processes of 8 threads work until a file named `enough` appears. A killed one is replaced.

It prints how many tasks it did, and the sum of their results.
"""

import multiprocessing
import multiprocessing.connection
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

PROCESSES = THREADS = 8


def scramble(value):
    value = value * 31 + 7  # @multiply
    return value % 1_000_003  # @reduce


def digits(value):
    while value:
        yield value % 10  # @yield
        value //= 10


def part(seed):
    value = seed  # @start
    for _ in range(3):
        time.sleep(0.01)
        value = scramble(value)  # @call
    try:
        value += 100 // (value % 3)  # @divide
    except ZeroDivisionError:
        value += sum(digits(value))  # @handle
    return value  # @return


def serve(pipe):
    with ThreadPoolExecutor(THREADS) as pool:
        while (task := pipe.recv()) is not None:
            pipe.send(sum(pool.map(part, range(task * THREADS, (task + 1) * THREADS))))


def hire(busy, workers, task):
    ours, theirs = multiprocessing.Pipe()
    context = multiprocessing.get_context("spawn" if task % 8 == 7 else "fork")
    workers[ours] = context.Process(target=serve, args=(theirs,))
    workers[ours].start()
    theirs.close()
    give(busy, ours, task)


def give(busy, pipe, task):
    busy[pipe] = task
    try:
        pipe.send(task)
    except ConnectionError:
        pass  # The next read finds that it has died.


def main():
    busy, workers, checksum = {}, {}, 0
    for task in range(PROCESSES):
        hire(busy, workers, task)
    tasks = PROCESSES
    while busy:
        for pipe in multiprocessing.connection.wait(list(busy)):
            task = busy.pop(pipe)
            try:
                checksum += pipe.recv()
            except (EOFError, ConnectionError):
                workers[pipe].join()
                if (status := workers.pop(pipe).exitcode) != -9:
                    sys.exit(f"a worker ended with status {status}")
                hire(busy, workers, task)
                continue
            if not os.path.exists("enough"):
                give(busy, pipe, tasks)
                tasks += 1
    for pipe, worker in workers.items():
        give(busy, pipe, None)
        worker.join()
    print(tasks, checksum)


if __name__ == "__main__":
    if sys.argv[1:]:
        time.sleep = lambda _seconds: None
        print(sys.argv[1], sum(map(part, range(int(sys.argv[1]) * THREADS))))
    else:
        main()
