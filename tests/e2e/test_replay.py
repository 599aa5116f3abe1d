"""Running a sample or a task again, with the edits that were made meanwhile."""

import re

import pytest
from harness import EXAMPLES, PROGRAMS, RequestError, both_backends, every_python, line_of
from harness.stages import below, copy, edit, position, restart


@both_backends
def test_a_bad_sample_is_fixed_without_restarting_the_job(debug):
    program = copy(debug, EXAMPLES / "bad_sample.py")
    job = debug.launch(program)
    stop = job.next_stop()
    assert (stop.mark, stop.locals["index"], stop.locals["distance"]) == ("divide", "23", "0")
    assert stop.thread_name == "DataLoader worker 1"
    assert stop.event["text"] == "ZeroDivisionError: division by zero\n(fetch, sample 23)"
    assert stop.event["description"] == "First failure"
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


def test_the_terminal_replays_a_task(debug):
    process = debug.start(*debug.command, EXAMPLES / "pool_failure.py")
    output, _ = process.communicate("c\nreplay\n!text = '2'\nc\n")
    assert re.findall(r"parsed (\d)", output) == ["1", "2", "3"]


@every_python
def test_breakpoints_follow_an_edit_in_the_calls_that_are_under_way(debug):
    program = copy(debug, PROGRAMS / "edited.py")
    job = debug.launch(program)
    stop = job.next_stop()
    edit(program, "12 // number]", "12 // (number or 1)]")
    edit(program, "def task(number):\n", "def task(number):\n    assert number < 9\n    pass\n")
    edit(program, "OFFSET = 0", "OFFSET = 1")
    edit(program, '"end"', '"finish"')
    job.break_at("yield", "print", "over")
    restart(stop).resume()
    marks = [stop.mark for stop in job.stops()]
    assert marks == ["print", "yield", "print", "yield", "print", "over"]
    assert (job.finish(), job.stdout) == (0, "12\n12\n6\nend\nover\n")
    assert sorted(
        re.findall(r"edited.py:(\d+) is not taken(:| by the call of \w+)", job.console)
    ) == [
        ("22", " by the call of main"),
        ("3", ":"),
    ]


def not_taken(job):
    return [line for line in job.console.splitlines() if re.search("not taken|keeps its", line)]


@every_python
def test_lines_may_be_added_around_a_breakpoint_and_lambdas_edited_twice(debug):
    program = copy(debug, PROGRAMS / "edited.py")
    job = debug.launch(program)
    stop = job.next_stop()
    edit(program, "# @over\n", "# @over\ndef unused(): pass\n")
    edit(program, "12 // number]", "12 // (number or 0)]")
    restart(stop).resume()
    stop = job.next_stop()
    assert not_taken(job) == []
    edit(program, "or 0)]", "or 1)]")
    edit(
        program,
        "print(result)  # @print",
        "pass; id(1)\n        print(result)  # @print\n        id(2)",
    )
    job.break_at("print")
    restart(stop).resume()
    assert [stop.mark for stop in job.stops()] == ["print"] * 3
    assert (job.finish(), job.stdout) == (0, "12\n12\n6\nend\nover\n")


@every_python
def test_a_lambda_that_has_moved_keeps_its_own_body(debug):
    program = copy(debug, PROGRAMS / "edited.py")
    job = debug.launch(program)
    stop = job.next_stop()
    edit(program, ", key=lambda name: name.lower())", ")")
    edit(program, "def task(", "safe = lambda number: number or 1\ndef task(")
    edit(program, "steps[0](number)", "steps[0](safe(number))")
    restart(stop).resume()
    assert (job.finish(), job.stdout) == (0, "12\n12\n6\nend\nover\n")
    assert [line.partition(" is not")[0] for line in not_taken(job)] == [
        f"The change at {program}:4"
    ]


def test_a_replay_runs_no_statement_that_the_program_has_yet_to_reach(debug):
    program = debug.write(
        "later.py",
        "from concurrent.futures import ThreadPoolExecutor\n"
        "def invert(number): return 1 // number\n"
        "print(ThreadPoolExecutor().submit(invert, 0).result())\n"
        "class Later: print('defined')\n",
    )
    job = debug.launch(program)
    stop = job.next_stop()
    edit(program, "// number", "// (number or 1)")
    restart(stop).resume()
    assert (job.finish(), job.stdout) == (0, "1\ndefined\n")
