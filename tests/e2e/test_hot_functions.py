"""A breakpoint in a function that has been called often, which 3.11 runs from a probed copy."""

from harness import both_backends

PROGRAM = "hot_function.py"


@both_backends
def test_a_line_that_seldom_runs_stops_and_the_output_is_unchanged(debug):
    job = debug.launch(PROGRAM, break_at=["rare", {"at": "hot", "condition": "i == -7"}])
    assert [(stop.mark, stop.locals["doubled"]) for stop in job.stops()] == [("rare", "1800")]
    plain = debug.plain(PROGRAM)
    assert (plain.finish(), plain.out) == (job.finish(), job.stdout)


@both_backends
def test_a_stop_there_can_be_stepped_changed_and_jumped_from(debug):
    job = debug.launch(PROGRAM, break_at={"at": "hot", "condition": "i == 500"})
    stop = job.next_stop()
    first_line = stop.line
    stop = stop.step()
    assert (stop.mark, stop.locals["total"]) == ("next", "1001")
    stop.evaluate("doubled = 0")
    job.break_at()
    (target,) = job.request("gotoTargets", source={"path": stop.path}, line=first_line)["targets"]
    stop = stop.step("goto", targetId=target["id"]).step()
    assert (stop.mark, stop.locals["total"]) == ("next", "1")
    stop.resume()
    assert job.finish() == 0
    assert f"\n{sum(i * 2 + 2 for i in range(1000)) - 1000}\n" in job.stdout


@both_backends
def test_a_breakpoint_added_there_fires_in_the_same_call(debug):
    job = debug.launch(PROGRAM, break_at="rare")
    stop = job.next_stop()
    job.break_at("next")
    stop.resume()
    stop = job.next_stop()
    assert (stop.mark, stop.locals["i"]) == ("next", "900")


@both_backends
def test_a_profiler_sees_the_functions_own_code(debug):
    job = debug.launch(PROGRAM, args=["profile"], break_at={"at": "frame", "condition": "False"})
    assert job.finish() == 0
    assert job.stdout.endswith("\nTrue\n")
