from collections import Counter

import pytest
from harness import PROGRAMS, both_backends, every_place, every_python, line_of


def values(job, expression="i"):
    return [stop.evaluate(expression) for stop in job.stops()]


@every_python
def test_a_line_is_hit_when_it_starts_and_not_when_it_is_come_back_to(debug):
    expected = {
        "with": 1,
        "call": 1,
        "for": 4,
        "ternary": 3,
        "while": 4,
        "while-true": 3,
        "one-line-loop": 4,
        "finally": 3,
        "with-exception": 1,
    }
    job = debug.launch("line_shapes.py", break_at=list(expected))
    assert Counter(stop.mark for stop in job.stops()) == {
        mark: 2 * n for mark, n in expected.items()
    }


@both_backends
def test_a_breakpoint_on_a_comment_moves_and_says_so(debug):
    job = debug.launch("line_shapes.py", break_at=["comment", 9999])
    moved, beyond = job.breakpoints
    line = line_of("line_shapes.py", "after-comment")
    assert (moved["verified"], moved["line"]) == (True, line)
    assert f"Moved to line {line}" in moved["message"]
    assert not beyond["verified"] and "no code" in beyond["message"]
    assert [(stop.line, stop.event["hitBreakpointIds"]) for stop in job.stops()] == [
        (line, [moved["id"]])
    ] * 2


def test_a_file_that_is_missing_or_malformed_gives_an_unverified_breakpoint(debug):
    job = debug.launch("counting.py", stopOnEntry=True)
    stop = job.next_stop()
    (missing,) = job.break_at(1, file=debug.folder / "later.py")
    (malformed,) = job.break_at(1, file=debug.write("bad.py", "def ("))
    assert not missing["verified"] and "no file" in missing["message"]
    assert not malformed["verified"] and "cannot compile" in malformed["message"]

    debug.write("later.py", "value = 1\n")
    stop.evaluate(
        f"import atexit, runpy; atexit.register(runpy.run_path, '{debug.folder}/later.py')"
    )
    stop.resume()
    assert [each.path for each in job.stops()] == [str(debug.folder / "later.py")]
    assert job.events("breakpoint")[0]["breakpoint"]["verified"]


@both_backends
def test_breakpoint_locations_lists_the_lines_with_code(debug):
    job = debug.launch("line_shapes.py", stopOnEntry=True)
    first, last = (line_of("line_shapes.py", mark) for mark in ("with-exception", "after-comment"))
    source = {"path": str(PROGRAMS / "line_shapes.py")}
    found = job.request("breakpointLocations", source=source, line=first, endLine=last)
    assert [each["line"] for each in found["breakpoints"]] == [first, first + 1, last]


@both_backends
@every_place
def test_conditions_hit_conditions_and_logpoints(debug, place):
    job = debug.launch(
        "counting.py",
        args=[place],
        break_at=[
            {"at": "square", "condition": "i == 2"},
            {"at": "square", "condition": "any(i == LIMIT + n for n in (1,))"},
            {"at": "square", "condition": "i % 2", "hitCondition": "4"},
            {
                "at": "square",
                "condition": "i > 7",
                "logMessage": "{label} {i}: {i / 4:.1f} {{x}} {label!r}",
            },
        ],
    )
    assert values(job) == ["2", "4", "7"]
    assert job.console == "sample 8: 2.0 {x} 'sample'\nsample 9: 2.2 {x} 'sample'\n"


@every_python
def test_conditions_read_locals_on_every_interpreter(debug):
    conditions = ["i == 3", "i >= 9", "label != 'sample'", "i and square == 16", "i == 6.0"]
    job = debug.launch(
        "counting.py", break_at=[{"at": "square", "condition": text} for text in conditions]
    )
    assert values(job) == ["3", "5", "6", "9"]
    assert job.console == ""


@every_python
def test_a_comparison_with_a_constant_agrees_with_python(debug):
    numbers = [1, -(2**40), -3, -1, 0, 1, 3, 2**30, 2**40, 3.0, True]
    tests = [
        f"i {op} {to}" for op in ("<", "<=", "==", "!=", ">", ">=") for to in (-3, 0, 3, 2**30)
    ]
    path = debug.write("compared.py", f"def see(i):\n    pass\nfor i in {numbers}: see(i)\n")
    logpoints = [{"at": 2, "condition": test, "logMessage": f"{test}: {{i}}"} for test in tests]
    job = debug.launch(path, break_at=logpoints)
    assert job.finish() == 0
    held = [f"{test}: {i}" for i in numbers for test in tests if eval(test, {"i": i})]
    assert job.console.splitlines() == held


@both_backends
@pytest.mark.parametrize(
    ("condition", "hits"),
    [("5", ["4"]), (">8", ["8", "9"]), ("%4", ["3", "7"]), (" <= 2", ["0", "1"])],
)
def test_hit_condition_forms(debug, condition, hits):
    assert (
        values(debug.launch("counting.py", break_at={"at": "square", "hitCondition": condition}))
        == hits
    )


@both_backends
def test_hits_are_counted_over_the_whole_job(debug):
    job = debug.launch(
        "counting.py", args=["workers"], break_at={"at": "square", "hitCondition": ">27"}
    )
    assert len(values(job)) == 3


def test_a_malformed_hit_condition_is_refused(debug):
    job = debug.launch("counting.py", break_at={"at": "square", "hitCondition": "often"})
    assert not job.breakpoints[0]["verified"] and "`often`" in job.breakpoints[0]["message"]
    assert job.finish() == 0


@both_backends
@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [
        ("condition", "1 / 0", "ZeroDivisionError"),
        ("condition", "i ==", "SyntaxError"),
        ("logMessage", "{i", "never closed"),
    ],
)
def test_a_failing_expression_is_reported_once_for_the_job(debug, field, text, cause):
    job = debug.launch("counting.py", args=["workers"], break_at={"at": "square", field: text})
    assert (job.finish(), job.stdout.count("counted")) == (0, 3)
    (complaint,) = job.console.splitlines()
    assert text in complaint and cause in complaint


@pytest.mark.parametrize("python", ["3.10", "3.11", "3.12", "3.15"])
@every_place
def test_a_function_breakpoint_fires_once_for_each_call(debug, place):
    job = debug.launch("counting.py", args=[place], stopOnEntry=True)
    entry = job.next_stop()
    wanted = [
        {"name": "Images.load"},
        {"name": "counting.count", "condition": "_index == 0"},
        {"name": "oad"},
    ]
    job.request("setFunctionBreakpoints", breakpoints=wanted)
    entry.resume()
    seen = [(stop.reason, stop.function, stop.locals.get("index")) for stop in job.stops()]
    assert seen == [
        ("function breakpoint", *each) for each in [("count", None), ("load", "0"), ("load", "5")]
    ]


@every_python
def test_breakpoints_come_and_go_in_a_frame_that_is_running(debug):
    program = debug.write(
        "top.py",
        "import helpers\nfor turn in range(3):\n    helpers.wait_at_gate()\n    last = turn\n",
    )
    job = debug.launch(program, env={"PYTHONPATH": str(PROGRAMS)})
    debug.gate.open()
    debug.gate.await_arrival()
    job.break_at(4)
    debug.gate.open()
    stop = job.next_stop()
    assert stop.locals["turn"] == "1"
    stop.resume()
    debug.gate.await_arrival()
    job.break_at()
    debug.gate.open()
    assert job.finish() == 0
