"""The libraries that run the user's code as a pipeline, as their frames show them."""

from __future__ import annotations

import functools
from typing import NamedTuple


class Library(NamedTuple):
    name: str
    #: Parts of the paths of its files.
    paths: tuple[str, ...]
    #: Its functions in which a consumer waits for results.
    waits: tuple[str, ...] = ()
    #: Whether such a wait does the reading itself, with no worker.
    reads_in_wait: bool = False
    #: Whether it is a dataset that another library's workers may read.
    is_dataset: bool = False
    #: How to give it that many workers, or "" if that is not the user's to choose.
    more_workers: str = "Use {} workers."


_NUM_WORKERS = "Pass num_workers={}."
_IN_A_LOADER = "Read it through a DataLoader with num_workers={}."

TORCH = Library(
    "PyTorch", ("/torch/utils/data/", "/torchdata/stateful_dataloader/"), more_workers=_NUM_WORKERS
)
TF_DATA = Library(
    "tf.data",
    ("/tensorflow/python/data/", "/tensorflow/python/ops/script_ops.py"),
    ("__next__", "get_next"),
    more_workers="Do it in a `map` with num_parallel_calls={}.",
)
KERAS = Library(
    "Keras PyDataset",
    ("/keras/src/trainers/data_adapters/py_dataset_adapter.py",),
    ("_get_iterator", "_finite_generator", "_infinite_generator", "get"),
    more_workers="Pass workers={}.",
)
#: Other libraries are built on these.
POOLS = (
    Library(
        "concurrent.futures",
        ("/concurrent/futures/",),
        ("result", "as_completed", "wait", "shutdown"),
        more_workers="Pass max_workers={}.",
    ),
    Library(
        "multiprocessing.Pool",
        ("/multiprocessing/pool.py", "/multiprocess/pool.py"),
        ("get", "next", "wait", "join"),
        more_workers="Pass processes={}.",
    ),
)
#: The first whose path fits is a file's library.
LIBRARIES = (
    TORCH,
    TF_DATA,
    Library("torchdata.nodes", ("/torchdata/nodes/",), ("__next__",), more_workers=_NUM_WORKERS),
    Library("webdataset", ("/webdataset/",), ("iterator",), True, True, _IN_A_LOADER),
    Library(
        "datasets stream",
        ("/datasets/iterable_dataset.py",),
        ("__iter__",),
        True,
        True,
        _IN_A_LOADER,
    ),
    Library(
        "datasets.map",
        ("/datasets/arrow_dataset.py", "/datasets/utils/py_utils.py"),
        ("map", "filter"),
        is_dataset=True,
        more_workers="Pass num_proc={}.",
    ),
    KERAS,
    Library("Grain", ("/grain/_src/",), ("__next__",), is_dataset=True),
    Library(
        "joblib",
        ("/joblib/parallel.py", "/joblib/_utils.py"),
        ("__call__", "_retrieve"),
        more_workers="Pass n_jobs={}.",
    ),
    Library(
        "Dask",
        (
            "/dask/local.py",
            "/dask/_task_spec.py",
            "/distributed/worker.py",
            "/distributed/client.py",
        ),
        ("get_async", "result", "gather", "get", "wait", "__next__"),
    ),
    Library(
        "Ray Data",
        ("/ray/data/",),
        ("get_next", "__next__", "_create_iterator", "_wrapped_iterator", "materialize"),
    ),
    Library(
        "Ray", ("/ray/_private/worker.py", "/ray/_private/function_manager.py"), ("get", "wait")
    ),
    Library("Polars", ("/polars/",), ("collect", "map_elements"), more_workers=""),
    *POOLS,
)


@functools.lru_cache(maxsize=4096)
def library_of(path: str) -> Library | None:
    return next((each for each in LIBRARIES if any(part in path for part in each.paths)), None)


def library_named(name: str) -> Library:
    """A stage that the user has declared is a library of its own."""
    return next((each for each in LIBRARIES if each.name == name), Library(name, ()))
