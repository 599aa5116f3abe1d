"""Failures in tf.data and Keras, and functions that would be traced into graphs."""

import re

import pytest
from harness import EXAMPLES, PROGRAMS, RequestError, line_of
from harness.stages import below, copy, edit, position, restart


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


def test_a_failure_under_keras_stops_once(debug):
    job = debug.launch("keras_batches.py", env={"KERAS_HOME": str(debug.folder)})
    assert [stop.mark for stop in job.stops()] == ["bad"]
    assert (job.finish(), job.stdout) == (0, "failed\n")
