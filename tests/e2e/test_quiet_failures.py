"""Failures that a library turns into an exit, a hang or a short epoch."""

import pytest
from harness import both_backends, line_of
from harness.stages import position

PROGRAM = "quiet_failures.py"


@pytest.mark.parametrize(
    ("python", "runner", "error"),
    [
        ("3.12", "hydra", "ZeroDivisionError"),
        ("3.11", "absl", "UsageError"),
        ("3.11", "click", "EOFError"),
        ("3.12", "typer", "BadParameter"),
    ],
)
def test_an_error_that_a_runner_turns_into_an_exit(debug, runner, error):
    job = debug.launch(PROGRAM, args=[f"{runner}_error"], cwd=str(debug.folder))
    stop = job.next_stop()
    assert (stop.mark, stop.event["text"].partition(":")[0]) == (runner, error)
    assert runner != "hydra" or stop.locals["rows"] == "0"
    stop.resume()
    assert job.finish() == (2 if runner == "typer" else 1)


@both_backends
def test_what_the_program_does_on_purpose_does_not_stop(debug):
    job = debug.launch(PROGRAM, args=["exits_on_purpose", "refused_by_executor", "terminated_pool"])
    assert job.finish() == 0
    assert job.stdout.split() == ["1", "3", "2", "2", "1", "1", "TypeError"]


@both_backends
@pytest.mark.parametrize("case", ["pool_exit", "thread_pool_exit"])
def test_an_exit_in_a_pool(debug, case):
    stop = debug.launch(PROGRAM, args=[case]).next_stop()
    assert (stop.mark, stop.evaluate("pipeline.task")) == ("exit", "'convert'")
    assert "the pool waits for its result for ever" in stop.event["text"]


@pytest.mark.parametrize(
    ("condition", "statuses"), [("", ["4"]), ("!SystemExit", []), ("OSError", [])]
)
def test_an_exit_in_an_executor_stops_if_it_is_a_failure(debug, condition, statuses):
    job = debug.launch(PROGRAM, args=["executor_exit"], filters={"worker": condition})
    assert [stop.locals["status"] for stop in job.stops()] == statuses
    assert (job.finish(), job.stdout) == (0, "[0, 4]\n")


@both_backends
def test_a_dropped_item_and_unwatched_tasks(debug):
    job = debug.launch(PROGRAM, args=["dropped_item", "unwatched_tasks"])
    stop = job.next_stop()
    assert "Pickle refused `Reader.lock`. The queue drops the item" in stop.event["text"]
    stop.resume()
    seen = [(stop.mark, stop.locals["name"]) for stop in job.stops()]
    assert seen == [("task", "'dropped'"), ("task", "'kept'")]
    assert (job.finish(), job.stdout) == (0, "next\n")
    assert job.stderr.count("Task exception was never retrieved") == 2


def test_a_failed_task_is_named_while_the_program_hangs(debug):
    job = debug.launch(PROGRAM, args=["starved_consumer"])
    line = line_of(PROGRAM, "task")
    job.wait_for_output(f"{PROGRAM}:{line}, and nothing has awaited it yet: LookupError: no rows")
    assert "the asyncio task 'producer' failed" in job.console


@both_backends
def test_a_dataloader_that_ends_early_or_cannot_start(debug):
    job = debug.launch(PROGRAM, args=["short_epochs", "loader_exit", "spawned_dataset"])
    for is_worker in (False, True):
        stop = job.next_stop()
        assert (stop.mark, position(stop)["sample"]) == ("exhausted", "5")
        assert stop.thread_name.startswith("DataLoader worker") == is_worker
        assert "takes this for the end of the epoch" in stop.event["text"]
        stop.resume()
    stop = job.next_stop()
    assert (stop.mark, position(stop)["sample"]) == ("exit", "5")
    stop.resume()
    stop = job.next_stop()
    assert "Pickle refused `dataset.reader.lock`." in stop.event["text"]
    stop.resume()
    assert (job.finish(), job.stdout) == (1, "2\n2\n")


@pytest.mark.parametrize(
    ("python", "case", "part"),
    [("3.12", "unsent_batch", "type `LazyImage`"), ("3.11", "unsent_lock", "`Reader.lock`")],
)
def test_a_batch_that_cannot_be_pickled(debug, case, part):
    stop = debug.launch(PROGRAM, args=[case]).next_stop()
    known = position(stop)
    assert (known["stage"], known["batch"], known["sample"]) == ("'send'", "2", "5")
    assert f"{part}. The queue drops the item" in stop.event["text"]
    assert case != "unsent_batch" or stop.mark == "unsent"
