"""Profiles a slow job of each library of docs/pipelines.md. `make test-profiles` runs these."""

from typing import NamedTuple

import pytest
from harness import line_of
from harness.network import go_offline
from harness.profiles import Server


class Row(NamedTuple):
    #: The start of the loader's name.
    loader: str
    #: What the slowest sample is called.
    sample: object = 5
    has_consumer: bool = True


#: By the modules that are imported once, and then by the job of table.py.
ROWS = {
    "torch torchdata.nodes torchdata.stateful_dataloader webdataset": {
        "loader": Row("DataLoader of Numbers"),
        "iterable_loader": Row("DataLoader of Stream"),
        "stateful_loader": Row("StatefulDataLoader of Numbers"),
        "nodes": Row("torchdata.nodes"),
        "webdataset": Row("DataLoader of WebDataset", "0005"),
    },
    "accelerate transformers.trainer": {
        "accelerated": Row("DataLoader"),
        "trainer": Row("DataLoader"),
    },
    "datasets": {
        "datasets_map": Row("datasets.map"),
        "datasets_stream": Row("datasets stream"),
    },
    "tensorflow keras": {
        "py_function": Row("tf.data", "task"),
        "from_generator": Row("tf.data", "task"),
        "py_dataset": Row("Keras PyDataset"),
        "py_dataset_workers": Row("Keras PyDataset"),
    },
    "joblib": {
        "thread_executor": Row("concurrent.futures"),
        "pool": Row("multiprocessing.Pool"),
        "joblib_loky": Row("joblib"),
        "joblib_threading": Row("joblib"),
        "joblib_multiprocessing": Row("joblib"),
        "search": Row("joblib", "task"),
        "polars": Row("Polars"),
        "duckdb": Row("DuckDB", has_consumer=False),
        "grain": Row("Grain"),
        "own_framework": Row("decode stage", has_consumer=False),
    },
    "distributed": {"dask_local": Row("Dask"), "dask_distributed": Row("Dask")},
    "ray.data": {"ray_task": Row("Ray"), "ray_data": Row("Ray Data", "task")},
}


@pytest.mark.parametrize("modules", ROWS, ids=lambda modules: modules.split()[0])
def test_each_librarys_wait_slow_line_and_slowest_sample(debug, modules):
    server = Server(debug, *modules.split(), env=go_offline(debug) | debug.installed)
    slow_line = line_of("libraries/slow.py", "slow")
    seen = {}
    for job, row in ROWS[modules].items():
        profile = server.profile("libraries.slow", "run", job)
        print(profile.text)
        loader = next(it for it in profile.loaders if it["name"].startswith(row.loader))
        assert loader["steps"][0]["hottest"]["frame"]["line"] == slow_line, job
        assert "leak" not in [finding["cause"] for finding in profile.findings], job
        sample = loader["slowestSamples"][0]["sample"]
        seen[job] = Row(row.loader, sample, loader["totalWaitShare"] is not None)
        assert ("run in the graph unseen" in profile.text) == ("tensorflow" in modules), job
    assert seen == ROWS[modules]
