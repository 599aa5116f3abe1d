"""A breakpoint in a function that has been called often, run from a probed copy before 3.12."""

import pytest
from harness import PROGRAMS, every_python

PROGRAM = "hot_function.py"

with_and_without_probes = pytest.mark.parametrize("python", ["3.10", "3.11", "3.12"])


@with_and_without_probes
def test_a_line_that_seldom_runs_stops_and_the_output_is_unchanged(debug):
    job = debug.launch(PROGRAM, break_at=["rare", {"at": "hot", "condition": "i == -7"}])
    assert [(stop.mark, stop.locals["doubled"]) for stop in job.stops()] == [("rare", "1800")]
    plain = debug.plain(PROGRAM)
    assert (plain.finish(), plain.out) == (job.finish(), job.stdout)


@with_and_without_probes
def test_a_hot_generator_stops_steps_and_looks_as_it_does_plainly(debug):
    places = ["rare-record", {"at": "yield", "condition": "i == 500"}]
    job = debug.launch(PROGRAM, args=["streaming"], break_at=places)
    stop = job.next_stop()
    assert (stop.mark, stop.locals["i"]) == ("yield", "500")
    stop.resume()
    stop = job.next_stop()
    assert (stop.mark, stop.locals["i"]) == ("rare-record", "900")
    stop = stop.step().step()
    assert stop.mark == "yield"
    stop.resume()
    plain = debug.plain(PROGRAM, "streaming")
    assert (plain.finish(), plain.out) == (job.finish(), job.stdout)


@with_and_without_probes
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


@with_and_without_probes
def test_a_breakpoint_added_there_fires_in_the_same_call(debug):
    job = debug.launch(PROGRAM, break_at="rare")
    stop = job.next_stop()
    job.break_at("next")
    stop.resume()
    stop = job.next_stop()
    assert (stop.mark, stop.locals["i"]) == ("next", "900")


@with_and_without_probes
def test_code_that_looks_at_its_frame_and_a_profiler_see_the_functions_own_code(debug):
    never = [{"at": mark, "condition": "False"} for mark in ("helper", "itself")]
    job = debug.launch(PROGRAM, args=["identity"], break_at=never)
    assert (job.finish(), job.stdout) == (0, "True\nTrue\n")


@with_and_without_probes
def test_the_first_hit_may_be_at_the_recursion_limit(debug):
    job = debug.launch(PROGRAM, args=["recursion"], break_at=["deep", "shallow"])
    assert [stop.mark for stop in job.stops()] == ["deep", "shallow"]


@with_and_without_probes
def test_a_function_may_drop_its_code_during_a_call(debug):
    job = debug.adapter()
    job.program = "self_replacing.py"
    program = str(PROGRAMS / PROGRAM)
    job.request("launch", program=program, args=["replaced"], env={"PYTHONMALLOC": "debug"})
    assert job.configure("never", ["userUnhandled"]).finish() == 0


@every_python
def test_a_filter_turned_on_during_a_call_sees_its_failure(debug):
    path = debug.write(
        "task.py",
        "from concurrent.futures import ThreadPoolExecutor\n"
        "def pause():\n"
        "    pass\n"
        "def task(number):\n"
        "    if number: pause(); raise KeyError\n"
        "with ThreadPoolExecutor(1) as pool: pool.map(task, [0, 0, 1])\n",
    )
    job = debug.launch(path, break_at=3, filters=[])
    stop = job.next_stop()
    job.request("setExceptionBreakpoints", filters=["userUnhandled"])
    stop.resume()
    assert [(stop.reason, stop.function) for stop in job.stops()] == [("exception", "task")]
