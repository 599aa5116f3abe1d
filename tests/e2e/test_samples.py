"""Stopping where a worker fails or makes bad data, and knowing its sample."""

import re

import pytest
from harness import EXAMPLES, PROGRAMS, RequestError, both_backends, line_of
from harness.stages import copy, edit, position, restart


def test_a_ragged_sample_is_named_under_lightning(debug):
    job = debug.launch(EXAMPLES / "ragged_sample.py")
    for epoch in range(2):
        stop = job.next_stop()
        message = r"At \['image'\], sample 17 has shape \(3, 9\), but sample \d+ has shape \(3, 8\)"
        assert re.search(message, stop.event["text"])
        assert re.search(message, job.request("exceptionInfo", threadId=stop.thread)["description"])
        assert stop.event["description"] == ("Later failure" if epoch else "First failure")
        assert ("comes after the job's first: " in job.console) == bool(epoch)
        assert stop.thread_name.startswith("DataLoader worker")
        assert stop.evaluate("pipeline.stage, pipeline.epoch") == f"('collate', {epoch})"
        if epoch == 0:
            stop.evaluate("pipeline.fetch_again()")
            stop.resume()
            stop = job.next_stop()
        stop.evaluate("pipeline.leave_out()")
        stop.resume()
    assert (job.finish(), job.stdout) == (0, "trained for 18 steps\n")


@both_backends
def test_dataloader_cases(debug):
    cases = ["nested", "spawned", "stream", "handled", "start", "autograd", "reraised"]
    only = "pipeline.rank == 1 and pipeline.epoch == 1 and pipeline.sample == 4"
    log = {"at": "stream", "condition": "pipeline.item == 5", "logMessage": "item {pipeline.item}"}
    job = debug.launch(
        "loader_cases.py", args=cases, break_at=[{"at": "number", "condition": only}, log]
    )
    stop = job.next_stop()
    assert stop.thread_name == "rank 1 · DataLoader worker 1"
    known = position(stop)
    assert (known["sampler_index"], known["samples"], known["worker"]) == ("2", "[4, 3]", "1")
    assert stop.evaluate("pipeline.dataset is self") == "True"
    assert f"loader_cases.py:{line_of(job.program, 'nested-loader')}" in known["loader"]
    stop.resume()

    stop = job.next_stop()
    assert (stop.mark, stop.locals["index"], position(stop)["sample"]) == ("rebinds", "0", "3")
    with pytest.raises(RequestError, match=r"in this batch once: \[0, 1, 2, 3, 4\]"):
        stop.evaluate("pipeline.leave_out(7)")
    stop.evaluate("pipeline.leave_out()")
    stop.resume()

    stop = job.next_stop()
    assert "Item 4 has shape (2,), but item 3 has shape (1,)." in stop.event["text"]
    assert "[DataLoader worker 0] item 5\n" in job.console
    with pytest.raises(RequestError, match="cannot go back"):
        stop.evaluate("pipeline.fetch_again()")
    stop.evaluate("pipeline.leave_out()")
    stop.resume()

    seen = [(stop.mark, stop.evaluate("pipeline.stage")) for stop in job.stops()]
    stages = {"start": "start", "backward": "backward", "hook": "backward", "rebinds": "fetch"}
    assert seen == [(mark, repr(stage)) for mark, stage in stages.items()]
    assert job.finish() == 1
    assert job.stdout.splitlines() == [
        *["[[9, 8], [104, 103]]"] * 2,
        *["[[-2, -3, -6, 6], [3, 2, 1, 1, 1]]", "[3, 2]", "handled", "did not start"],
        *["no gradient"] * 2,
    ]
    assert "dapdbg" not in job.stderr.replace(str(PROGRAMS), "").replace(".cache/dapdbg", "")


def test_bad_data_stops_and_a_replay_draws_the_same_numbers(debug):
    filters = {"nonFinite": "", "shapeChange": "", "slowSample": "2000"}
    job = debug.launch(EXAMPLES / "bad_data.py", filters=filters)
    stop = job.next_stop()
    assert stop.event["text"] == "BadData: result['values'] holds NaN\n(fetch, sample 2)"
    assert stop.function == "__getitem__"
    drawn = stop.evaluate("float(__exception__.value['values'][0])")
    stop = restart(stop).step()
    assert (stop.mark, stop.evaluate("float(values[0])")) == ("drawn", drawn)
    stop = restart(stop).step()
    assert stop.evaluate("float(values[0])") == drawn
    stop.evaluate("index = 0")
    stop.resume()

    stop = job.next_stop()
    assert "has dtype torch.float64, but the first had dtype torch.float32" in stop.event["text"]
    stop.resume()

    stop = job.next_stop()
    assert stop.event["text"] == "the sample has run for more than 2000 ms (sample 6)"
    assert job.request("exceptionInfo", threadId=stop.thread)["details"]["typeName"] == "SlowSample"
    stop.evaluate("is_ready = True")
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "saw 8 samples\n")


def test_a_killed_worker_is_named_with_its_sample(debug):
    job = debug.launch(EXAMPLES / "killed_worker.py", filters=[])
    assert job.finish() == 1
    report = r"DataLoader worker 1 \(pid \d+\) was killed by SIGKILL. It was loading sample 5\."
    assert len(re.findall(report, job.console)) == job.console.count("killed") == 1


@pytest.mark.old_libraries
def test_a_breakpoint_in_compiled_code_says_that_this_pytorch_is_too_old(debug):
    job = debug.launch("loader_cases.py", args=["compiled"], break_at="inlined")
    assert job.finish() == 0
    assert job.console.count("Before PyTorch 2.7, run the job with TORCHDYNAMO_DISABLE=1") == 1


@pytest.mark.new_libraries
@both_backends
def test_a_breakpoint_in_compiled_code_stops(debug):
    job = debug.launch("loader_cases.py", args=["compiled"], break_at=["inlined", "compiled"])
    seen = []
    # In from the first call, then out, then back in once the graph has been cached.
    for marks in (None, ["compiled"], ["inlined", "compiled"], None, ["compiled"], None):
        stop = job.next_stop()
        seen.append(stop.mark)
        if marks:
            job.break_at(*marks)
        stop.resume()
    assert seen == ["inlined", "compiled", "compiled", "inlined", "compiled", "compiled"]
    assert (job.finish(), job.stdout) == (0, "2 0\n4 1\n6 1\n8 2\n")
    assert job.console.count("run eagerly") == 1


def test_a_failure_that_nobody_asks_for_stops(debug):
    job = debug.launch(EXAMPLES / "pool_failure.py")
    seen = [(stop.mark, stop.locals["text"], position(stop)) for stop in job.stops()]
    assert seen == [
        ("parse", "'two'", {"stage": "'task'", "task": "'parse'", "worker": "'parser_0'"})
    ]
    assert (job.finish(), job.stdout) == (0, "parsed 1\nparsed 3\n")


@pytest.mark.parametrize("pool", ["threads", "processes", "pool", "thread-pool"])
def test_a_task_stops_once_and_not_again_in_the_parent(debug, pool):
    job = debug.launch("pool_cases.py", args=[pool, "invert"])
    assert [(stop.mark, stop.locals["number"]) for stop in job.stops()] == [("invert", "0")]
    assert job.finish() == 1


def test_a_pool_worker_that_crashes_is_reported(debug):
    job = debug.launch("pool_cases.py", args=["processes", "die"], filters=[])
    assert job.finish() == 1
    assert re.search(r"Process-\d \(pid \d+\) was killed by SIGSEGV", job.console)


def test_datasets_map_stops_on_its_row(debug):
    program = copy(debug, PROGRAMS / "datasets_map.py")
    job = debug.launch(program, env={"HF_HUB_OFFLINE": "1", "HF_HOME": str(debug.folder)})
    stop = job.next_stop()
    assert (stop.mark, position(stop)["sample"]) == ("invert", "6")
    edit(program, "- 6)", "- 6 or 1)")
    restart(stop).resume()
    assert (job.finish(), job.stdout) == (0, "[-2, -3, -3, -4, -6, -12, 12, 12]\n")


@pytest.mark.new_libraries
def test_failures_that_are_only_logged_or_handed_on_stop(debug):
    job = debug.launch("swallowed.py")
    seen = [(stop.mark, stop.locals["where"].strip("'")) for stop in job.stops()]
    assert seen == [("fail", where) for where in ("initializer", "initializer", "callback", "dask")]
    assert job.finish() == 0


def test_a_collate_fn_that_pads_is_not_blamed_for_ragged_samples(debug):
    job = debug.launch("odd_batches.py", args=["padded"])
    assert [stop.event["text"].split("\n")[-1] for stop in job.stops()] == [
        "(collate, sample 3) At ['y'], sample 3 has shape (1,), but sample 0 has shape (2,).",
        "(collate, sample 4) At ['y'], sample 4 has shape (1,), but sample 0 has shape (2,).",
        "(collate, sample 2) At ['y'], sample 2 has nothing, but sample 0 has shape (2,).",
        "(collate, batch 0)",
        "(collate, sample 0) At ['debug'], sample 0 has a number, but sample 1 has nothing.",
    ]


def test_bad_data_is_found_in_dataclasses_and_images(debug):
    job = debug.launch("odd_batches.py", args=["records"], filters=["nonFinite", "shapeChange"])
    assert [stop.event["text"].split("\n")[0] for stop in job.stops()] == [
        "BadData: result.value holds NaN",
        "BadData: result.value has mode L, but the first had mode RGB",
    ]


def test_a_datasets_own_getattr_is_not_asked_for_our_names(debug):
    job = debug.launch("odd_batches.py", args=["columns"])
    assert [position(stop)["sample"] for stop in job.stops()] == ["1"]
    assert job.console.startswith("ZeroDivisionError") and len(job.console.splitlines()) == 3


@pytest.mark.parametrize("pool", ["threads", "processes", "pool"])
def test_a_stop_leaves_no_mark_on_the_exception(debug, pool):
    job = debug.launch("pool_cases.py", args=[pool, "invert", "inspect"])
    assert [stop.mark for stop in job.stops()] == ["invert"]
    assert (job.finish(), job.stdout) == (1, "{}\n")
