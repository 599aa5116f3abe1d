"""A breakpoint fires or says why not, and its stop shows the place that matters."""

import re

import pytest
from harness import EXAMPLES, PROGRAMS, RequestError, both_backends, every_python, line_of
from harness.places import CACHE
from harness.stages import copy, edit, restart

PROGRAM = "hard_stops.py"


def rows(stop):
    return [(each["name"], each.get("presentationHint", "")) for each in stop.frames]


@every_python
def test_a_stop_works_whatever_the_program_restores_or_mocks(debug):
    job = debug.launch(PROGRAM, args=["restored"], break_at="load")
    seen = []
    for stop in job.stops():
        scope = stop.scope()
        job.request("setExceptionBreakpoints", filters=[])  # Every process takes a new config.
        seen.append((job.variables(scope)["index"]["value"], stop.thread_name))
    assert (seen, job.finish()) == ([("1", "MainThread"), ("2", "MainThread")], 0)


@every_python
def test_the_librarys_frames_that_raised_can_be_reached(debug):
    job = debug.launch(PROGRAM, args=["below"])
    stop = job.next_stop()
    assert rows(stop) == [
        *[(name, "") for name in ("parse", "below", "<module>")],
        ("Raised in", "label"),
        *[(name, "subtle") for name in ("raw_decode", "decode", "loads")],
    ]
    assert stop.evaluate("s", depth=4) == "'{'"
    trace = job.request("exceptionInfo", threadId=stop.thread)["details"]["stackTrace"]
    assert ", in parse\n    return json.loads(text)" in trace


@both_backends
def test_a_cython_frame_is_never_selected(debug):
    stop = debug.launch(PROGRAM, args=["crop"]).next_stop()
    assert (stop.mark, stop.locals["width"]) == ("crop", "20")
    assert rows(stop)[-1][1] == "subtle" and "randint" in rows(stop)[-1][0]


@both_backends
def test_a_stop_needs_no_free_descriptor(debug):
    job = debug.launch(PROGRAM, args=["no_descriptors"])
    stop = job.next_stop()
    assert (stop.mark, stop.thread_name) == ("open", "DataLoader worker 0")
    assert stop.locals["index"] == stop.evaluate("pipeline.sample")
    assert "Too many" in job.request("exceptionInfo", threadId=stop.thread)["description"]


@both_backends
def test_a_stop_works_when_memory_has_run_out(debug):
    stop = debug.launch(PROGRAM, args=["little_memory"]).next_stop()
    assert (stop.mark, stop.event["text"]) == ("hoard", "MemoryError")
    assert "hoard" in stop.locals and stop.evaluate("len(hoard) < 5") == "True"


@both_backends
def test_a_workers_failure_says_what_to_do_and_a_step_goes_to_the_users_next_line(debug):
    job = debug.launch(PROGRAM, args=["wrapped"])
    stop = job.next_stop()
    assert [name for name, hint in rows(stop) if hint != "subtle"] == [
        *("parse", "__getitem__", "Raised in", "DataLoader built at", "wrapped", "<module>"),
        *("Started from", "wrapped", "<module>"),
    ]
    assert not any(
        "multiprocessing" in each.get("source", {}).get("path", "") for each in stop.frames
    )
    assert re.search(r"JSONDecodeError.*\n\(fetch, sample 0\)\n.*Restart Frame", job.console)
    assert "`pipeline.fetch_again()`" in job.console
    assert stop.step().mark == "entry"


def test_a_failure_with_no_frame_of_the_users_selects_the_one_that_raised(debug):
    job = debug.launch("odd_batches.py", args=["ragged"])
    stop = job.next_stop()
    assert rows(stop)[0] == ("collate_tensor_fn", "") and stop.frames[0]["canRestart"]
    assert "batch" in stop.locals and "`pipeline.leave_out()`" in job.console


@both_backends
def test_a_nan_stops_once_and_shows_its_value(debug):
    job = debug.launch("odd_batches.py", args=["nan"], filters=["nonFinite"])
    stop = job.next_stop()
    assert (stop.function, stop.locals["result"], stop.locals["index"]) == (
        "__getitem__",
        "nan",
        "1",
    )
    assert stop.evaluate("result != result") == "True"
    assert job.request("exceptionInfo", threadId=stop.thread)["exceptionId"] == "BadData"
    stop.resume()
    # The second batch's NaN is made by `collate_fn` itself.
    assert [stop.event["text"].split("\n")[1] for stop in job.stops()] == ["(collate, batch 1)"]


def test_a_slow_sample_is_not_blamed_on_the_loop_that_waits_for_it(debug):
    job = debug.launch(PROGRAM, args=["slow"], filters={"slowSample": "200"})
    assert [stop.event["text"].split("\n")[0] for stop in job.stops()] == []
    assert re.search(r"item 0 is slow, at \S+threading.py", job.console)


@every_python
def test_pipeline_is_there_wherever_a_condition_can_use_it(debug):
    program = debug.write("top.py", "pass\ndef inner():\n    pass\ninner()\nprint(dir()[-2:])\n")
    places = [{"at": line, "condition": "pipeline.rank == 1"} for line in (1, 3)]
    job = debug.launch(program, break_at=places, env={"RANK": "1", "WORLD_SIZE": "2"})
    assert [stop.evaluate("kept = pipeline.rank; kept") for stop in job.stops()] == ["1", "1"]
    assert job.stdout == "['inner', 'kept']\n"
    assert debug.launch(program, break_at=3).next_stop().evaluate("pipeline.sample") == "None"


@both_backends
def test_an_edit_may_add_a_parameter_and_one_that_cannot_be_taken_is_refused_whole(debug):
    program = copy(debug, EXAMPLES / "pool_failure.py")
    job = debug.launch(program)
    stop = job.next_stop()
    edit(program, "def parse(text):", "def parse(text, base=30 + 6):")
    edit(program, "int(text)", "int(text, base)")
    restart(stop).resume()
    assert (job.finish(), job.stdout) == (0, "parsed 1\nparsed 38760\nparsed 3\n")
    assert "Took the edits" in job.console and "cannot" not in job.console

    program = debug.write(
        "nested.py",
        "from concurrent.futures import ThreadPoolExecutor\n"
        "def main(spare=1):\n"
        "    def invert(number): return 1 / number\n"
        "    ThreadPoolExecutor().submit(invert, 0).exception()\n"
        "main()\n",
    )
    job = debug.launch(program)
    stop = job.next_stop()
    edit(program, "1 / number", "1 / (number or spare)")
    with pytest.raises(RequestError, match=r"invert cannot take its edit: .* No edit was taken"):
        restart(stop)
    assert "Took" not in job.console


@both_backends
def test_breakpoint_stops_though_debugpy_has_taken_its_hook(debug):
    (debugpy,) = (CACHE / "tools").glob("lib/*/site-packages/debugpy")
    (debug.folder / "debugpy").symlink_to(debugpy)
    job = debug.launch(debug.write("main.py", "import debugpy.server\nbreakpoint()\npass\n"))
    assert ([stop.line for stop in job.stops()], job.finish()) == ([2], 0)


@both_backends
def test_a_breakpoint_in_compiled_code_says_why_it_cannot_fire(debug):
    job = debug.launch(PROGRAM, args=["compiled"], break_at=["numba", "triton", "load"])
    stop = job.next_stop()
    refused = {
        each["breakpoint"]["line"]: each["breakpoint"]["message"]
        for each in job.events("breakpoint")
        if not each["breakpoint"]["verified"]
    }
    assert "NUMBA_DISABLE_JIT=1" in refused[line_of(PROGRAMS / PROGRAM, "numba")]
    assert "TRITON_INTERPRET=1" in refused[line_of(PROGRAMS / PROGRAM, "triton")]
    assert (len(refused), stop.mark) == (2, "load")


@both_backends
def test_a_jax_breakpoint_stops_with_the_values_of_that_run(debug):
    job = debug.launch(PROGRAM, args=["traced"])
    seen = [(stop.mark, stop.function, stop.evaluate("int(doubled)")) for stop in job.stops()]
    assert (seen, job.finish(), job.stdout) == ([("jax", "scale", "42")], 0, "42\n")
