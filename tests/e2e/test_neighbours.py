"""Hits in odd places, and tools that share the interpreter: each gives what it gives without us."""

import pytest
from harness import both_backends, every_python

PROGRAM = "neighbours.py"


def stops_of_unharmed_run(debug, case, break_at="visit"):
    plain = debug.plain(PROGRAM, case)
    job = debug.launch(PROGRAM, break_at=break_at, args=[case], cwd=str(debug.folder))
    seen = [job.request("evaluate", expression="who", frameId=top(stop)) for stop in job.stops()]
    assert plain.finish() == 0, plain.err
    assert (job.finish(), job.stdout, job.stderr, job.console) == (0, plain.out, plain.err, "")
    return [each["result"].strip("'") for each in seen]


def top(stop):
    return stop.job.request("stackTrace", threadId=stop.thread, levels=1)["stackFrames"][0]["id"]


@every_python
def test_hits_in_an_import_a_finalizer_a_signal_handler_and_at_the_recursion_limit(debug):
    debug.write("imported.py", "import __main__\n__main__.visit('import')\n")
    assert stops_of_unharmed_run(debug, "odd_places") == ["import", "del", "handler", "deepest"]


@both_backends
def test_a_breakpoint_inside_an_evaluation_is_passed_over(debug):
    job = debug.launch("hard_lives.py", break_at="visit", args=["one_visit"])
    assert [stop.evaluate("visit(6) * 7") for stop in job.stops()] == ["42"]


@both_backends
def test_deep_recursion_works_also_on_a_small_stack(debug):
    job = debug.launch(PROGRAM, break_at="visit", args=["recurse"])
    assert len(list(job.stops())) == 2
    assert (job.finish(), job.stdout) == (0, "90000\n50000\n")


@both_backends
def test_cprofile_and_coverage_report_what_they_do_without_us(debug):
    cores = ["ctrace", "pytrace"] + ["sysmon"] * (debug.version == "3.12")
    assert stops_of_unharmed_run(debug, "profile_and_cover") == ["profiled", *cores]


@both_backends
def test_gevent_switches_at_any_depth_and_a_resumed_frame_stops(debug):
    job = debug.launch(PROGRAM, break_at=["visit", "resumed"], args=["switch_greenlets"])
    stopped = [stop.event["hitBreakpointIds"][0] for stop in job.stops()]
    assert stopped == [each["id"] for each in job.breakpoints] * 2
    assert (job.finish(), job.stdout, job.stderr) == (0, "shallow\ndeep\n", "")


@every_python
def test_subinterpreters_run_undebugged(debug):
    assert stops_of_unharmed_run(debug, "subinterpreters") == ["main"]


@pytest.mark.parametrize(
    ("python", "news"),
    [("3.11", "removed dapdbg's frame evaluator"), ("3.12", "taken dapdbg's id of sys.monitoring")],
)
def test_the_user_is_told_when_our_hook_is_taken(debug, news):
    job = debug.launch(PROGRAM, break_at="visit", args=["take_the_hook"])
    job.wait_for_output(news)
    debug.gate.open()
    assert (job.finish(), job.console.count(news)) == (0, 1)


@pytest.mark.parametrize(
    ("python", "order"), [("3.11", "tensorflow torch"), ("3.12", "torch tensorflow")]
)
def test_both_frameworks_their_profilers_and_torch_compile(debug, order):
    job = debug.launch(PROGRAM, break_at="visit", args=["frameworks", *order.split()])
    seen = [stop.evaluate("who").strip("'") for stop in job.stops()]
    assert (job.finish(), job.stdout) == (0, "[0]\nTrue True\nTrue\n[3.0, 3.0] 2\n"), job.stderr
    assert seen == ["tensorflow", "profiled", "lightning", "compiled", "compiled", "after"]
    assert "another tool" not in job.console
