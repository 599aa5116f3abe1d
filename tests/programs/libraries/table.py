"""A job for each row of the table of libraries in docs/pipelines.md. Each fails on the number 5.

The first argument lists the modules to import once. Each other names a job, which gets a fork.
"""

import contextlib
import functools
import importlib
import io
import json
import os
import sys
import tarfile
import tempfile

#: Given to every library that has a time-out.
TIMEOUT = 3


def check(number):
    return 12 // (number - 5)  # @fails


def check_row(row):
    return {"n": check(row["n"])}


class Numbers:
    def __len__(self):
        return 8

    def __getitem__(self, index):
        return check(index)


def loader():
    from torch.utils.data import DataLoader

    list(DataLoader(Numbers(), 2, num_workers=1, timeout=TIMEOUT))


def iterable_loader():
    from torch.utils.data import DataLoader, IterableDataset

    class Stream(IterableDataset):
        def __iter__(self):
            for number in range(8):
                yield check(number)

    list(DataLoader(Stream(), 2, num_workers=1))


def worker_init():
    from torch.utils.data import DataLoader

    list(DataLoader(range(2), num_workers=1, worker_init_fn=lambda _: check(5)))


def backward():
    import torch

    value = torch.ones(1, requires_grad=True)
    value.register_hook(lambda _: check(5))
    value.sum().backward()


def accelerated():
    from accelerate import Accelerator
    from torch.utils.data import DataLoader

    list(Accelerator(cpu=True).prepare(DataLoader(Numbers(), 2, num_workers=1, timeout=TIMEOUT)))


def trainer():
    import torch
    import transformers

    class Model(torch.nn.Linear):
        def forward(self, numbers):
            return {"loss": super().forward(numbers).sum()}

    def collate(numbers):
        return {"numbers": torch.tensor(numbers).float()[:, None]}

    options = {"dataloader_num_workers": 1, "use_cpu": True, "disable_tqdm": True}
    arguments = transformers.TrainingArguments("out", remove_unused_columns=False, **options)
    transformers.Trainer(Model(1, 1), arguments, collate, Numbers()).train()


def stateful_loader():
    from torchdata.stateful_dataloader import StatefulDataLoader

    list(StatefulDataLoader(Numbers(), 2, num_workers=1, timeout=TIMEOUT))


def nodes(method="process"):
    from torchdata import nodes

    numbers = nodes.IterableWrapper(range(8))
    list(nodes.Loader(nodes.ParallelMapper(numbers, check, 1, method=method)))


def copied_loader():
    """As a framework that has its own worker loop, and sets `get_worker_info()` for datasets."""
    import multiprocessing

    from torch.utils.data._utils import worker

    def work():
        worker._worker_info = worker.WorkerInfo(id=0, num_workers=1, seed=7, dataset=Numbers())
        worker._worker_info.dataset[5]

    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()


def write_shard(path, numbers):
    with tarfile.open(path, "w") as shard:
        for number in numbers:
            member = tarfile.TarInfo(f"{number:04}.cls")
            member.size = len(text := str(number).encode())
            shard.addfile(member, io.BytesIO(text))


def webdataset():
    import webdataset as wds
    from torch.utils.data import DataLoader

    write_shard("shard-0.tar", range(4))
    write_shard("shard-1.tar", range(4, 8))
    records = wds.WebDataset("shard-{0..1}.tar", shardshuffle=False).decode().to_tuple("cls")
    list(DataLoader(records.shuffle(8).map_tuple(check), 2, num_workers=1))


def datasets_map():
    import datasets

    datasets.Dataset.from_dict({"n": range(8)}).map(check_row, num_proc=2)


def datasets_stream():
    import datasets

    for shard in range(2):
        with open(f"part-{shard}.jsonl", "w") as file:
            file.writelines(json.dumps({"n": 4 * shard + n}) + "\n" for n in range(4))
    rows = datasets.load_dataset("json", data_files="part-*.jsonl", split="train", streaming=True)
    list(rows.map(check_row))


def py_function():
    import tensorflow as tf

    def call(number):
        return tf.py_function(lambda each: check(int(each)), [number], tf.int64)

    list(tf.data.Dataset.range(6).map(call, num_parallel_calls=2))


def from_generator():
    import tensorflow as tf

    def numbers():
        for number in range(8):
            yield check(number)

    spec = tf.TensorSpec((), tf.int64)
    list(tf.data.Dataset.from_generator(numbers, output_signature=spec).prefetch(1))


def py_dataset(**options):
    import keras
    import numpy as np

    class Batches(keras.utils.PyDataset):
        def __len__(self):
            return 6

        def __getitem__(self, index):
            return np.full((1, 1), check(index), "float32")

    keras.Sequential([keras.layers.Identity()]).predict(Batches(**options), verbose=0)


py_dataset_workers = functools.partial(py_dataset, workers=2)


def thread_executor():
    from concurrent.futures import ThreadPoolExecutor

    list(ThreadPoolExecutor(1).map(check, range(8)))


def initializer():
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1, initializer=check, initargs=[5]) as pool:
        pool.submit(int).exception()  # It only says that the pool is broken.


def pool():
    import multiprocessing

    with multiprocessing.Pool(1) as pool:
        pool.map(check, range(8))


def joblib(backend):
    from joblib import Parallel, delayed

    with Parallel(2, backend=backend) as parallel:
        parallel(delayed(check)(number) for number in range(4))  # The workers have started.
        parallel.timeout = TIMEOUT
        parallel(delayed(check)(number) for number in range(8))


joblib_loky = functools.partial(joblib, "loky")
joblib_threading = functools.partial(joblib, "threading")
joblib_multiprocessing = functools.partial(joblib, "multiprocessing")


def search():
    from sklearn.base import BaseEstimator
    from sklearn.model_selection import GridSearchCV

    class Model(BaseEstimator):
        def __init__(self, number=0):
            self.number = number

        def fit(self, *_data):
            self.score_ = check(self.number)
            return self

        def score(self, *_data):
            return self.score_

    GridSearchCV(Model(), {"number": [4, 5]}, cv=[([0], [1])], n_jobs=2).fit([[0], [1]])


def polars():
    import polars as pl

    pl.LazyFrame({"n": range(8)}).select(pl.col("n").map_elements(check, pl.Int64)).collect()


def duckdb():
    import duckdb

    connection = duckdb.connect(config={"threads": 1})
    connection.create_function("checked", check, ["BIGINT"], "BIGINT")
    connection.sql("SELECT checked(range) FROM range(8)").fetchall()


def grain():
    import grain

    numbers = grain.MapDataset.source(list(range(8))).shuffle(seed=1).map(check)
    list(numbers.to_iter_dataset().mp_prefetch(grain.MultiprocessingOptions(num_workers=1)))


def dask_local():
    import dask

    dask.delayed(check)(5, dask_key_name="check-5").compute(scheduler="threads")


def dask_distributed():
    from distributed import Client

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=1, **options) as client:
        client.submit(check, 5, key="check-5").result()


@contextlib.contextmanager
def ray_cluster():
    import ray

    with tempfile.TemporaryDirectory() as short_folder:  # It holds Unix sockets.
        options = {"include_dashboard": False, "object_store_memory": 80 << 20}
        with ray.init(num_cpus=1, _temp_dir=short_folder, **options):
            yield ray


def ray_task():
    with ray_cluster() as ray:
        ray.get(ray.remote(check).remote(5))


def ray_data():
    with ray_cluster() as ray:
        ray.data.from_items([{"n": n} for n in range(8)], override_num_blocks=1).map(
            check_row
        ).take_all()


def own_framework():
    import threading

    import dapdbg

    @dapdbg.stage("decode", sample="index", source="paths[index]", worker="worker")
    def decode(worker, paths, index):
        return check(index)

    def work():
        with contextlib.suppress(Exception):
            decode(0, [f"{number}.jpg" for number in range(8)], 5)

    thread = threading.Thread(target=work, name="decoder")
    thread.start()
    thread.join()


if __name__ == "__main__":
    for module in sys.argv[1].split():
        importlib.import_module(module)
    for name in sys.argv[2:]:
        if (child := os.fork()) == 0:
            globals()[name]()
            sys.exit()
        print(f"{name} has ended with {os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}")
        sys.stdout.flush()
        breakpoint()  # @between
