"""Four worker processes reach one line at the same moment, three times each."""

import multiprocessing
import os


def work(worker, barrier):
    for turn in range(3):
        barrier.wait()
        sample = 10 * worker + turn
        os.write(1, b"sample %d\n" % sample)  # @sample


if __name__ == "__main__":
    barrier = multiprocessing.Barrier(4)
    workers = [multiprocessing.Process(target=work, args=(n, barrier)) for n in range(4)]
    for process in workers:
        process.start()
    for process in workers:
        process.join()
