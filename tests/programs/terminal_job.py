import multiprocessing
import sys

import helpers


class Hostile:
    def __repr__(self):
        return "\x1b]0;owned\x07\x9b2J"


def decode(index):
    size = 40 + index
    hostile = Hostile()
    size += 1  # @decode
    return size  # @decoded


def work(shard):
    rows = {"shard": shard, "names": ["a" * 50, "b" * 50]}
    print("worked on", shard)  # @work


if __name__ == "__main__":
    helpers.call_on_one_thread(decode)
    worker = multiprocessing.get_context("fork").Process(target=work, args=(7,))
    worker.start()
    worker.join()  # @join
    sys.exit(3)
