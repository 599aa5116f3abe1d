"""Quick tasks in a process pool."""

import multiprocessing

from stopwatch import serve


def features(i: int) -> tuple[int, int]:
    return i, sum(range(i % 50))


def last() -> None:
    return  # @last


with multiprocessing.get_context("fork").Pool(2) as pool:
    serve(tasks=lambda: list(pool.imap(features, range(4000), chunksize=8)))
    last()
