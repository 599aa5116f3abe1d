import multiprocessing
import sys

import helpers

LIMIT = 3


class Images:
    def load(self, index):
        while index < 2:
            index += 1
        return index


def count(_index):
    label = "sample"
    for i in range(10):
        square = i * i  # @square
    Images().load(0)
    Images().load(5)
    print("counted")


def count_in_workers():
    workers = [
        multiprocessing.get_context("fork").Process(target=count, args=(0,)) for _ in range(3)
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


if sys.argv[1:] == ["workers"]:
    count_in_workers()
else:
    helpers.run_in_place(count)
