"""A little real work for the libraries that dapdbg adapts, by the name of the integration.

Each returns the objects that it has made. One with no exercise is still imported and looked at.
"""

import concurrent.futures
import contextlib
import multiprocessing
import os
import sys
import tempfile
import threading
import types

EXERCISES = {}


def exercises(*names):
    def register(function):
        EXERCISES.update(dict.fromkeys(names, function))
        return function

    return register


def invert(number):
    return 12 // number


def failure_of(call):
    try:
        call()
    except Exception as error:
        print(type(error).__name__)
        return error


class Inverses:
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return invert(index - 3)


@exercises("importlib", "os.fork")
def fork_and_import():
    import colorsys

    if (child := os.fork()) == 0:
        os._exit(len(colorsys.__all__))
    print(os.waitpid(child, 0)[1])


@exercises("threading", "sys.excepthook")
def failing_thread():
    thread = threading.Thread(target=invert, args=[0])
    thread.start()
    thread.join()
    return [thread]


@exercises("multiprocessing.Process", "multiprocessing.popen_fork", "traceback")
def failing_process():
    process = multiprocessing.get_context("fork").Process(target=invert, args=[0])
    process.start()
    process.join()
    print(process.exitcode)
    return [process]


@exercises("multiprocessing.Queue", "multiprocessing.reduction")
def dropped_item():
    queue = multiprocessing.get_context("fork").Queue()
    queue.put(threading.Lock())
    queue.put("next")
    print(queue.get(timeout=1))
    return [queue]


@exercises("asyncio")
def unwatched_task():
    import asyncio

    async def fail():
        invert(0)

    async def main():
        await asyncio.wait([asyncio.create_task(fail())])

    asyncio.run(main())


@exercises("sys.exit")
def handled_exit():
    with contextlib.suppress(SystemExit):
        try:
            invert(0)
        except ZeroDivisionError:
            sys.exit(1)


@exercises("click")
def command():
    import click

    command = click.command()(lambda: print(invert(3)))
    command([], standalone_mode=False)
    return [command]


@exercises("multiprocessing.Pool")
def pool():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.map_async(invert, [1, 2]).get(5))
        return [pool, failure_of(lambda: pool.apply_async(invert, [0]).get(5))]


def executor(pool):
    with pool:
        print(list(pool.map(invert, [1, 2], timeout=5)))
        return [pool, failure_of(lambda: pool.submit(invert, 0).result(5))]


@exercises("ThreadPoolExecutor", "concurrent.futures")
def thread_executor():
    return executor(concurrent.futures.ThreadPoolExecutor(1))


@exercises("ProcessPoolExecutor")
def process_executor():
    return executor(concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("fork")))


@exercises("torch.utils.data", "DataLoader(timeout=)")
@exercises("DataLoader's lost batches", "DataLoader's duplicates")
def loaders():
    from torch.utils.data import DataLoader, Subset, _utils

    _utils.MP_STATUS_CHECK_INTERVAL = 0.05  # How long a broken loader waits to end each worker.
    made = []
    for workers in (0, 1):
        loader = DataLoader(
            Subset(Inverses(), range(4)), 2, num_workers=workers, timeout=60 * workers
        )
        batches = iter(loader)
        print(next(batches))
        made += [loader, batches, failure_of(batches.__next__), *getattr(batches, "_workers", ())]
    return made


@exercises("webdataset")
def records():
    import webdataset

    source = [{"__key__": str(n), "__url__": "shard", "n": n} for n in (1, 2, 0)]
    stages = webdataset.to_tuple("n"), webdataset.map_tuple(invert), webdataset.batched(1)
    pipeline = webdataset.DataPipeline(source, *stages)
    print(next(batches := iter(pipeline)))
    return [failure_of(lambda: list(batches))]


@exercises("torch.autograd")
def backward():
    import torch

    value = torch.ones(1, requires_grad=True)
    (value * 3).backward()
    print(value.grad)


@exercises("torch.distributed")
def process_group():
    import torch.distributed as dist

    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    dist.barrier()
    dist.destroy_process_group()
    print("met")


@exercises("tf.py_function", "tf.data", "tf.data ops")
def callbacks():
    import tensorflow as tf

    numbers = tf.data.Dataset.range(1, 3).map(lambda x: tf.numpy_function(invert, [x], tf.int64))
    print(list(map(int, numbers)))
    return [numbers]


@exercises("datasets.map", "datasets' cache")
def rows():
    import datasets

    rows = datasets.Dataset.from_dict({"n": [1, 2]}).map(lambda row: {"n": invert(row["n"])})
    print(list(rows["n"]), rows._fingerprint)
    return [rows]


@exercises("datasets' streams")
def stream():
    import datasets

    rows = datasets.Dataset.from_dict({"n": [1, 2]}).to_iterable_dataset()
    print(list(rows.map(lambda row: {"n": invert(row["n"])})))


@exercises("joblib.Memory")
def memory():
    import joblib

    with tempfile.TemporaryDirectory() as folder:
        cached = joblib.Memory(folder, verbose=0).cache(invert)
        print(cached(3), cached(3), cached._get_args_id(3))
    return [cached]


@exercises("joblib.Parallel")
def parallel():
    from joblib import Parallel, delayed

    run = Parallel(2, backend="threading", timeout=20)
    print(run(delayed(invert)(number) for number in (1, 2)))
    return [failure_of(lambda: Parallel(1)([delayed(invert)(0)]))]


@exercises("polars")
def polars_functions():
    import polars

    print(polars.Series([1, 2]).map_elements(lambda n: invert(n), polars.Int64).to_list())


@exercises("duckdb")
def duckdb_function():
    import duckdb

    with duckdb.connect(config={"threads": 1}) as connection:
        connection.create_function("invert", invert, ["BIGINT"], "BIGINT")
        print(connection.sql("SELECT invert(3)").fetchall())


@exercises("grain")
def grain_datasets():
    import grain

    numbers = grain.MapDataset.source([0, 1, 2]).map(invert)
    print(numbers[1])
    return [numbers, failure_of(lambda: numbers[0])]


@exercises("dask.local")
def dask_tasks():
    import dask

    print(dask.delayed(invert)(3).compute(scheduler="sync"))
    return [failure_of(lambda: dask.delayed(invert)(0).compute(scheduler="sync"))]


@exercises("dask.distributed")
def dask_worker():
    from distributed import worker

    print(worker._run_task_simple(invert, 3, 0)["result"])


@exercises("ray")
def ray_look_up():
    """What a worker does before each task. A real cluster takes too long to start this often."""
    from ray._private import function_manager

    manager = function_manager.FunctionActorManager(types.SimpleNamespace(load_code_from_local=1))
    manager._function_execution_info[1] = function_manager.FunctionExecutionInfo(invert, "f", 0)
    print(manager.get_execution_info(None, types.SimpleNamespace(function_id=1))[0](3))


@exercises("cloudpickle")
def by_value():
    import cloudpickle

    print(cloudpickle.loads(cloudpickle.dumps(lambda: 7))())


@exercises("tblib")
def rebuilt_traceback():
    import tblib

    print(tblib.Traceback(failure_of(lambda: invert(0)).__traceback__).as_traceback().tb_lineno)


def run(name):
    """A library that the test has broken may fail, but must do so as it would without dapdbg."""
    made = []
    failure_of(lambda: made.extend(EXERCISES.get(name, list)() or ()))
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    return made
