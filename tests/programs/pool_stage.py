"""One stage of a job that a launcher or a script starts. Its worker is a new interpreter."""

import multiprocessing
import os
import sys


def work(stage):
    rank = os.environ.get("RANK", "-")
    return f"{stage} {rank}"  # @work


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        os.write(1, pool.apply(work, [sys.argv[1]]).encode() + b"\n")
        pool.close()
        pool.join()
