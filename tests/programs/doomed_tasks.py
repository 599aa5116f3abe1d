"""A pool whose task 321 fails. The arguments say which pool, and what its tasks are given."""

import concurrent.futures
import dataclasses
import functools
import multiprocessing
import sys
import threading
from pathlib import Path

import doom

POOL, GIVEN = sys.argv[1:3]


@dataclasses.dataclass(frozen=True)
class Shard:
    number: int
    path: Path
    options: dict
    lock: object = None


def work(scale, shard):
    numbers = doom.draw()  # @task
    number = getattr(shard, "number", shard)
    doom.check((number, str(getattr(shard, "path", "")), scale, numbers), is_time=number == 321)
    return number


def sign_in_and_work(shard, password):
    return work(2, shard)


def main():
    shards, passwords = range(400), ["hunter2-of-the-task"] * 400
    if GIVEN == "records":
        lock = threading.Lock() if POOL == "threads" else None
        options = {"api_key": "hunter2-of-the-options"}
        shards = [Shard(each, Path(f"é/{each}.bin"), options, lock) for each in shards]
    task, forks = functools.partial(work, 2), multiprocessing.get_context("fork")
    if POOL == "pool":
        with forks.Pool(2) as pool:
            print(sum(pool.imap(task, shards, chunksize=7)))
    elif POOL == "threads":
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            print(sum(pool.map(task, shards)))
    elif POOL == "signed-in":
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            print(sum(pool.map(sign_in_and_work, shards, passwords)))
    else:
        with concurrent.futures.ProcessPoolExecutor(2, forks) as pool:
            print(sum(pool.map(task, shards)))


main()
