"""Checks each cell of the table of libraries in docs/pipelines.md against the library itself."""

import re
import time
from typing import NamedTuple

import pytest
from harness.client import RequestError
from harness.network import go_offline
from harness.places import CACHE, ROOT
from harness.stages import position, restart

PROGRAM = "libraries/table.py"
#: Longer than the program's `TIMEOUT`.
PAST_THE_TIMEOUT = 3.5
FIELDS = ("worker", "epoch", "batch", "sample", "item", "task", "source", "transform")

#: What the tests of `make test-old-libraries` cover.
ON_THE_OLDEST = {"loader", "iterable_loader", "worker_init", "backward", "datasets_map"}
ON_THE_OLDEST |= {"py_function", "from_generator"}


class Job(NamedTuple):
    function: str
    #: Whose version the row gives.
    package: str = ""
    #: What the Pipeline scope must say.
    values: dict = {}  # noqa: RUF012
    has_timeout: bool = False
    #: Whether the library lets the failure end the program.
    fails: bool = True


SAMPLE = {"sample": "5", "batch": "2", "worker": "0", "epoch": "0"}
TASK = {"task": "'check'"}
#: By the modules that are imported once, and then by the row's first cell.
JOBS = {
    "torch torchdata.nodes torchdata.stateful_dataloader webdataset": {
        "PyTorch `DataLoader`": Job("loader", "torch", SAMPLE, has_timeout=True),
        "PyTorch `IterableDataset`": Job("iterable_loader", "torch", {"item": "5"}),
        "PyTorch `worker_init_fn`": Job("worker_init", "torch", {"stage": "'start'"}),
        "PyTorch backward function or hook": Job("backward", "torch", {"stage": "'backward'"}),
        "Another copy of PyTorch's loader": Job(
            "copied_loader", "torch", {"worker": "0", "seed": "7"}, fails=False
        ),
        "torchdata `StatefulDataLoader`": Job(
            "stateful_loader", "torchdata", SAMPLE, has_timeout=True
        ),
        "torchdata `ParallelMapper`": Job("nodes", "torchdata", {"item": "5", "worker": "0"}),
        "webdataset": Job("webdataset", "webdataset", {"source": "'shard-1.tar: key 0005'"}),
    },
    "accelerate transformers.trainer": {
        "accelerate": Job("accelerated", "accelerate", SAMPLE, has_timeout=True),
        "Hugging Face `Trainer`": Job("trainer", "transformers", {"sample": "5", "epoch": "0"}),
    },
    "datasets": {
        "datasets `map`": Job("datasets_map", "datasets", {"sample": "5", "source": "'row 5'"}),
        "datasets streaming": Job(
            "datasets_stream", "datasets", {"source": "'part-1.jsonl: row 1'"}
        ),
    },
    "tensorflow keras": {
        "`tf.py_function`, `tf.numpy_function`": Job("py_function", "tensorflow_cpu"),
        "tf.data `from_generator`": Job(
            "from_generator", "tensorflow_cpu", {"stage": "'generator'"}
        ),
        "Keras `PyDataset`": Job("py_dataset", "keras", {"batch": "5"}),
        "Keras `PyDataset(workers=…)`": Job("py_dataset_workers", "keras", {"batch": "5"}),
    },
    "joblib": {
        "`concurrent.futures` task": Job("thread_executor", "", TASK),
        "`concurrent.futures` initializer": Job("initializer", fails=False),
        "`multiprocessing.Pool`": Job("pool", "", TASK),
        "joblib `loky`": Job("joblib_loky", "joblib", TASK, has_timeout=True),
        "joblib `threading`": Job("joblib_threading", "joblib", TASK, has_timeout=True),
        "joblib `multiprocessing`": Job("joblib_multiprocessing", "joblib", TASK, has_timeout=True),
        "scikit-learn search, cross-validation": Job(
            "search", "scikit_learn", {"task": "'_fit_and_score'"}, fails=False
        ),
        "Polars function": Job("polars", "polars", {**TASK, "source": "\"column 'n'\""}),
        "DuckDB function": Job("duckdb", "duckdb", {"task": "'check, as checked()'"}),
        "Grain": Job("grain", "grain", {"sample": "5", "worker": "0", "transform": "'check'"}),
        "Your own `dapdbg.stage`": Job(
            "own_framework", "", {"sample": "5", "source": "'5.jpg'"}, fails=False
        ),
    },
    "distributed": {
        "Dask's own schedulers": Job("dask_local", "dask", {"task": "'check-5'"}),
        "`dask.distributed`": Job("dask_distributed", "distributed", {"task": "'check-5'"}),
    },
    "ray.data": {
        "Ray task or actor": Job("ray_task", "ray", TASK),
        "Ray Data": Job("ray_data", "ray", {"task": "'Map(check_row)'"}),
    },
}


def documented():
    section = (ROOT / "docs" / "pipelines.md").read_text().partition("\n## Libraries\n")[2]
    table = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
    return {name: cells for name, *cells in rows[2:]}


def versions_of(job):
    if not (package := job.package):
        return "All"
    (installed,) = CACHE.glob(
        f"python/3.12/lib/python3.12/site-packages/{package}-[0-9]*.dist-info"
    )
    old = (ROOT / "scripts" / "requirements" / "old-frameworks.txt").read_text()
    oldest = re.findall(rf"^{package.replace('_', '-')}==(\d+\.\d+)", old, re.MULTILINE)
    return ", ".join(
        [
            *(oldest if job.function in ON_THE_OLDEST else ()),
            re.search(r"-(\d+\.\d+)", installed.name)[1],
        ]
    )


def observe(session, job):
    """Runs one job, and returns its row."""
    stop = session.next_stop()
    assert (stop.mark, stop.locals.get("number")) == ("fails", "5"), session.output()[-3000:]
    name = re.sub(r"^table\.py \(pid \d+\) · | \(pid \d+\)", "", stop.thread_name)
    name = re.sub(r"\d+", "N", name)
    scopes = session.request("scopes", frameId=stop.frames[0]["id"])["scopes"]
    known = position(stop) if any(each["name"] == "Pipeline" for each in scopes) else {}
    if "source" in known:
        known["source"] = re.sub("/.*/", "", known["source"])
    assert {field: known.get(field) for field in job.values} == job.values, known
    time.sleep(PAST_THE_TIMEOUT if job.has_timeout else 0.3)
    assert stop.evaluate("number") == "5"

    try:
        stop = restart(stop)
    except RequestError:
        replay = "No"
    else:
        replay = "Yes"
        assert stop.reason == "restart", job
        stop.resume()
        stop = session.next_stop()
        assert (stop.reason, stop.mark, stop.locals["number"]) == ("exception", "fails", "5"), job
    told = len(session.stderr)
    stop.resume()

    stops = 1
    while (stop := session.next_stop()).reason == "exception":
        stops += 1
        stop.resume()
    session.wait_for_output(f"{job.function} has ended with {int(job.fails)}\n")
    if job.fails:
        session.wait(lambda: "ZeroDivisionError" in session.stderr[told:], "the job's own failure")
    assert not re.search("TimeoutError|timed out", session.stderr[told:]), job
    stop.resume()
    return [
        versions_of(job),
        "The main thread" if name == "table.py" else f"`{name}`",
        ", ".join(f"`{field}`" for field in FIELDS if field in known) or "None",
        {1: "Once", 2: "Twice"}[stops],
        "Yes, with `timeout`" if job.has_timeout else "Yes",
        replay,
    ]


def test_each_row_has_a_job():
    assert sorted(documented()) == sorted(name for jobs in JOBS.values() for name in jobs)


@pytest.mark.parametrize("modules", JOBS, ids=lambda modules: modules.split()[0])
def test_the_table_says_what_each_library_does(debug, modules):
    offline = go_offline(debug)
    jobs = JOBS[modules]
    arguments = [modules, *(job.function for job in jobs.values())]
    session = debug.launch(PROGRAM, args=arguments, env=offline, cwd=str(debug.folder))
    seen = {name: observe(session, job) for name, job in jobs.items()}
    assert session.finish() == 0
    assert "It goes on without" not in session.console
    assert seen == {name: documented().get(name) for name in jobs}
