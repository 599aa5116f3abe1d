"""Failures that raise no exception for anybody to see. The arguments name the cases to run."""

import asyncio
import concurrent.futures
import contextlib
import multiprocessing
import multiprocessing.pool
import os
import signal
import sys
import threading

FORK = multiprocessing.get_context("fork")


def hydra_error():
    import hydra

    @hydra.main(version_base=None)
    def train(config):
        rows = 0
        return 1 / rows  # @hydra

    train()


def absl_error():
    from absl import app

    def main(argv):
        raise app.UsageError("no such split")  # @absl

    app.run(main)


def command(body):
    import click

    return click.command()(lambda: body(click))


def read_cut_short(click):
    raise EOFError("ran out of input")  # @click


def click_error():
    command(read_cut_short)()


def typer_error():
    import typer

    def main():
        raise typer.BadParameter("no such split")  # @typer

    typer.run(main)


def exits_on_purpose():
    import argparse

    from click.testing import CliRunner

    def abort(click):
        raise click.Abort

    def refuse_argument():
        parser = argparse.ArgumentParser()
        parser.add_argument("size", type=lambda text: int(text))
        parser.parse_args(["many"])

    def explain():
        try:
            int("many")
        except ValueError:
            argparse.ArgumentParser().error("not a number")

    asked = [command(abort), command(lambda click: click.get_current_context().exit(3))]
    for ends in (*asked, refuse_argument, explain):
        child = FORK.Process(target=ends)
        child.start()
        child.join()
        print(child.exitcode)
    print(CliRunner().invoke(command(read_cut_short)).exit_code)
    with contextlib.suppress(SystemExit):
        click_error()
    try:
        click_error()
    except SystemExit as error:
        print(error.code)


def convert(status):
    sys.exit(status)  # @exit


def pool_exit():
    FORK.Pool(1).map(convert, [1])


def thread_pool_exit():
    multiprocessing.pool.ThreadPool(1).apply(convert, [0])


def executor_exit():
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        print([pool.submit(convert, status).exception().code for status in (0, 4)])


def linger(started):
    os.write(started, b".")
    threading.Event().wait()


def terminated_pool():
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(1))
    reading, writing = os.pipe()
    with FORK.Pool(1) as pool:
        pool.apply_async(linger, [writing])
        os.read(reading, 1)


class Reader:
    def __init__(self):
        self.path, self.lock = "rows.db", threading.Lock()


def dropped_item():
    queue = FORK.Queue()
    queue.put({"readers": [Reader()]})
    queue.put("next")
    print(queue.get())


def refused_by_executor():
    with concurrent.futures.ProcessPoolExecutor(1, FORK) as pool:
        print(type(pool.submit(id, Reader()).exception()).__name__)


async def produce(name):
    raise LookupError(name)  # @task


kept = []


def unwatched_tasks():
    async def main():
        late = asyncio.create_task(produce("awaited"))
        asyncio.create_task(produce("dropped"))  # noqa: RUF006
        kept.append(asyncio.create_task(produce("kept")))
        await asyncio.sleep(0)
        with contextlib.suppress(LookupError):
            await late

    async def with_handler():
        asyncio.get_running_loop().set_exception_handler(lambda loop, context: None)
        asyncio.create_task(produce("logged"))  # noqa: RUF006
        await asyncio.sleep(0)

    asyncio.run(main())
    asyncio.run(with_handler())


def starved_consumer():
    async def main():
        producer = asyncio.create_task(produce("no rows"), name="producer")
        await asyncio.Queue().get()
        await producer

    asyncio.run(main())


class Rows:
    """Sample 5 goes wrong as `fault` says."""

    def __init__(self, fault):
        self.fault = fault

    def __len__(self):
        return 8

    def __getitem__(self, index):
        return self.fault() if index == 5 else index


def next_frame():
    return next(iter([]))  # @exhausted


class LazyImage:
    def __getstate__(self):
        raise OSError("cut short")  # @unsent


def loader(dataset, **settings):
    from torch.utils.data import DataLoader

    return DataLoader(dataset, 2, collate_fn=list, **settings)


def short_epochs():
    for workers in (0, 2):
        print(len(list(loader(Rows(next_frame), num_workers=workers))))


def loader_exit():
    with contextlib.suppress(RuntimeError):
        list(loader(Rows(lambda: convert(1)), num_workers=1))


def spawned_dataset():
    dataset = Rows(None)
    dataset.reader = Reader()
    list(loader(dataset, num_workers=1, multiprocessing_context="spawn"))


def unsent_batch():
    list(loader(Rows(LazyImage), num_workers=2))


def unsent_lock():
    list(loader(Rows(Reader), num_workers=1))


if __name__ == "__main__":
    cases, sys.argv[1:] = sys.argv[1:], []
    for case in cases:
        globals()[case]()
