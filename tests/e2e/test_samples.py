"""Stopping where a worker fails, knowing its sample, and replaying it."""

import re

import pytest
from harness import EXAMPLES, PROGRAMS, RequestError, both_backends, every_python, line_of


def copy(debug, path):
    return debug.write(path.name, path.read_bytes())


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def restart(stop, depth=0):
    stop.job.request("restartFrame", frameId=stop.frames[depth]["id"])
    return stop.job.next_stop()


def position(stop):
    return {name: each["value"] for name, each in stop.variables("Pipeline").items()}


def below(stop, heading):
    """The row of the stack that follows a heading."""
    return stop.frames[[each["name"] for each in stop.frames].index(heading) + 1]


@both_backends
def test_a_bad_sample_is_fixed_without_restarting_the_job(debug):
    program = copy(debug, EXAMPLES / "bad_sample.py")
    job = debug.launch(program)
    stop = job.next_stop()
    assert (stop.mark, stop.locals["index"], stop.locals["distance"]) == ("divide", "23", "0")
    assert stop.thread_name == "DataLoader worker 1"
    assert stop.event["text"] == "ZeroDivisionError: division by zero\n(fetch, sample 23)"
    assert stop.event["description"] == "The job's first failure"
    known = position(stop)
    assert (known["batch"], known["samples"], known["epoch"]) == ("5", "[20, 21, 22, 23]", "0")
    assert known["seed"] == stop.evaluate("torch.initial_seed()")
    assert below(stop, "DataLoader built at")["line"] == line_of(program, "loader")

    edit(program, "1 / distance)", "1 / distance")
    with pytest.raises(RequestError, match=r"bad_sample.py:\d+ does not compile"):
        restart(stop)
    edit(program, "1 / distance", "1 / max(distance, math.e))")
    edit(program, "import torch", "import math, torch")
    stop = restart(stop)
    assert (stop.reason, stop.mark, stop.locals["index"]) == ("restart", "entry", "23")
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "epoch 0 saw 32 samples\nepoch 1 saw 32 samples\n")


@both_backends
def test_a_replayed_sample_draws_the_same_random_numbers(debug):
    job = debug.launch("random_samples.py", break_at="drawn")
    for _ in range(9):
        stop = job.next_stop()
        drawn = stop.locals["value"]
        restart(stop).resume()
        stop = job.next_stop()
        assert stop.locals["value"] == drawn
        stop.resume()
    plain = debug.plain("random_samples.py")
    assert (job.finish(), job.stdout) == (plain.finish(), plain.out)


def test_a_ragged_sample_is_named_under_lightning(debug):
    job = debug.launch(EXAMPLES / "ragged_sample.py")
    for epoch in range(2):
        stop = job.next_stop()
        message = r"At \['image'\], sample 17 has shape \(3, 9\), but sample \d+ has shape \(3, 8\)"
        assert re.search(message, stop.event["text"])
        assert re.search(message, job.request("exceptionInfo", threadId=stop.thread)["description"])
        assert stop.event["description"].startswith("Later" if epoch else "The job's first")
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
    report = r"DataLoader worker 1 \(pid \d+\) was killed by SIGKILL. The last .* was sample 5\."
    assert len(re.findall(report, job.console)) == job.console.count("killed") == 1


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


@every_python
@pytest.mark.parametrize("pool", ["threads", "pool"])
def test_a_task_is_replayed_with_its_first_arguments_and_new_code(debug, pool):
    program = copy(debug, PROGRAMS / "pool_cases.py")
    job = debug.launch(program, args=[pool, "invert"])
    stop = job.next_stop()
    edit(program, "12 // number", "12 // (number or 1)")
    stop = restart(stop)
    assert (stop.reason, stop.step().locals["number"]) == ("restart", "2")
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "[-6, -12, 12, 12]\n")


@both_backends
def test_a_replay_from_a_breakpoint_survives_a_bare_except(debug):
    at = {"at": "swallowed", "condition": "number == 2"}
    job = debug.launch("pool_cases.py", args=["processes", "swallows"], break_at=[at, "map"])
    stop = job.next_stop()
    with pytest.raises(RequestError, match="only a pipeline stage"):
        restart(stop)
    job.break_at(at)
    stop.resume()
    stop = restart(job.next_stop())
    assert (stop.reason, stop.locals["number"]) == ("restart", "1")
    job.break_at()
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "[1, 2, 3, 4]\n")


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


def test_tf_data_failures(debug):
    program = copy(debug, PROGRAMS / "tf_failures.py")
    job = debug.launch(program, break_at="parse", filters=["uncaught", "worker", "nonFinite"])
    stop = job.next_stop()
    assert (stop.mark, stop.evaluate("int(x)")) == ("invert", "1")
    assert re.fullmatch(r"tf\.data \d+", stop.thread_name)
    assert below(stop, "Dataset built at")["line"] == line_of(program, "built")
    edit(program, "- 1)", "- 1 or 1)")
    restart(stop).resume()

    stop = job.next_stop()
    assert stop.mark == "generate"
    with pytest.raises(RequestError, match="a generator cannot be replayed"):
        restart(stop)
    stop.resume()

    stop = job.next_stop()
    assert (stop.mark, position(stop)["stage"]) == ("parse", "'trace'")
    assert job.console.count("symbolic") == 1
    stop.resume()

    stop = job.next_stop()
    assert (
        f"StringToNumber was made at {program}:{line_of(program, 'parse')}." in stop.event["text"]
    )
    stop.resume()

    for kind, mark in (("Batch", "batch"), ("PaddedBatch", "padded"), ("TFRecord", "records")):
        stop = job.next_stop()
        place = f"{program}:{line_of(program, mark)}"
        assert f"The {kind}Dataset was made at {place}." in stop.event["text"]
        stop.resume()

    stop = job.next_stop()
    assert "result holds inf" in stop.event["text"]
    assert stop.evaluate("float(__exception__.value)") == "inf"
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "[-12.0, 12.0, 12.0]\n[-0.5, -1.0, inf]\n")


@pytest.mark.parametrize("way", ["attribute", "flag"])
def test_eager_tf_data_stops_for_each_element(debug, way):
    program, marks = EXAMPLES / "tf_data_graph.py", ["filter", "interleave", "map"]
    if way == "flag":
        job = debug.attach(debug.listen(program, flags=["--eager-tf-data"]), break_at=marks)
    else:
        job = debug.launch(program, break_at=marks, eagerTfData=True)
    seen = dict.fromkeys(marks, "")
    for stop in job.stops():
        seen[stop.mark] += stop.evaluate("int(x)")
    assert seen == {"filter": "0123", "interleave": "13", "map": "1133"}
    assert job.finish() == 0
    assert job.console.count("turns off its parallelism") == 1


@pytest.mark.parametrize(
    ("mode", "marks"), [("eager", ["inner", "outer", "outer"]), ("debug-mode", ["outer", "inner"])]
)
def test_a_tf_function_in_an_eager_dataset_is_not_passed_over(debug, mode, marks):
    attributes = {"args": [mode], "eagerTfData": mode == "eager"}
    job = debug.launch("tf_function_map.py", break_at=["inner", "outer"], **attributes)
    assert [stop.mark for stop in job.stops() if stop.frames] == marks
    assert (job.finish(), job.stdout) == (0, "[2, 4]\n")
    assert job.console.count("run_functions_eagerly") == 1


def test_failures_that_are_only_logged_or_handed_on_stop(debug):
    job = debug.launch("swallowed.py")
    seen = [(stop.mark, stop.locals["where"].strip("'")) for stop in job.stops()]
    assert seen == [("fail", where) for where in ("initializer", "initializer", "callback", "dask")]
    assert job.finish() == 0


def test_the_terminal_replays_a_task(debug):
    process = debug.start(*debug.command, EXAMPLES / "pool_failure.py")
    output, _ = process.communicate("c\nreplay\n!text = '2'\nc\n")
    assert re.findall(r"parsed (\d)", output) == ["1", "2", "3"]
