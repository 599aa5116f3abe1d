import pytest
from harness import PROGRAMS, RequestError, both_backends, every_place, every_python, line_of


def start(debug, function, mark, place="main", **attributes):
    job = debug.launch("stepping.py", args=[place, function], break_at=mark, **attributes)
    stop = job.next_stop()
    job.break_at()
    return stop


def route(stop, *commands):
    marks = []
    for command in commands:
        thread, stop = stop.thread, stop.step(command)
        assert (stop.thread, stop.reason) == (thread, "step")
        marks.append(stop.mark)
    return marks


@every_python
def test_next_passes_over_calls_and_comprehensions(debug):
    job = debug.launch("stepping.py", args=["main", "plain"], break_at=["plain", "comprehension"])
    stop = job.next_stop().step()
    assert (stop.reason, stop.mark, stop.locals["(return) add"]) == (
        "breakpoint",
        "comprehension",
        "3",
    )
    assert route(stop, "next", "next") == ["library", "nested-calls"]


@every_python
def test_steps_follow_generators(debug):
    stop = start(debug, "generators", "take-1")
    assert route(stop, "stepIn", "stepIn", "next", "stepIn") == [
        "yield-1",
        "take-1",
        "take-2",
        "yield-2",
    ]
    assert route(start(debug, "generators", "yield-1"), "next", "stepOut") == ["yield-2", "take-2"]


@every_python
def test_steps_follow_exceptions(debug):
    assert route(start(debug, "exceptions", "try"), "next", "next") == ["except", "handler"]
    assert route(start(debug, "exceptions", "raise"), "next") == ["except"]


@every_python
def test_next_over_an_await_stays_in_its_task(debug):
    job = debug.launch(
        "stepping.py",
        args=["main", "coroutines"],
        break_at={"at": "await", "condition": "name == 'quick'"},
    )
    stop = job.next_stop().step()
    assert (stop.mark, stop.locals["name"]) == ("awaited", "'quick'")


@both_backends
@every_place
def test_step_out_shows_the_return_value_at_the_call(debug, place):
    stop = start(debug, "plain", "add", place).step("stepOut")
    assert (stop.mark, stop.locals["(return) add"]) == ("plain", "3")
    assert route(stop, "next") == ["comprehension"]


@both_backends
@pytest.mark.parametrize(
    ("attributes", "lands_in"),
    [
        ({}, "plain"),
        ({"justMyCode": False}, "dumps"),
        ({"rules": [{"module": "json", "include": True}]}, "dumps"),
        ({"justMyCode": False, "rules": [{"path": "**/json/**", "include": False}]}, "plain"),
    ],
)
def test_just_my_code_and_its_rules_decide_what_is_entered(debug, attributes, lands_in):
    assert start(debug, "plain", "library", **attributes).step("stepIn").function == lands_in


@every_python
def test_step_in_targets_pick_one_call(debug):
    stop = start(debug, "plain", "nested-calls")
    targets = stop.job.request("stepInTargets", frameId=stop.frames[0]["id"])["targets"]
    by_label = {each["label"]: each["id"] for each in targets}
    assert list(by_label)[:3] == ["len(text)", "add(first, len(text))", "negate(1)"]
    assert stop.step("stepIn", targetId=by_label["negate(1)"]).mark == "negate"


def jump(stop, mark):
    source = {"path": str(PROGRAMS / "stepping.py")}
    (target,) = stop.job.request("gotoTargets", source=source, line=line_of("stepping.py", mark))[
        "targets"
    ]
    return stop.step("goto", targetId=target["id"])


@every_python
def test_goto_runs_a_line_again(debug):
    stop = start(debug, "forever", "forever-test")
    with pytest.raises(RequestError, match="cannot jump"):
        jump(stop, "add")
    stop.job.break_at("forever")
    stop = jump(stop, "forever")
    assert (stop.reason, stop.mark, stop.locals["turns"]) == ("goto", "forever", "1")
    stop.resume()
    assert [each.locals["turns"] for each in stop.job.stops()] == ["2"]
    assert stop.job.finish() == 0

    stop = jump(start(debug, "plain", "nested-calls"), "library")
    assert route(stop, "next") == ["nested-calls"]


@every_python
def test_pause_stops_a_running_loop_and_one_blocked_in_native_code(debug):
    job = debug.launch("endless_native_loop.py")
    job.wait_for_output("spinning")
    threads = {name.split()[0]: thread for thread, name in job.threads().items()}

    job.request("pause", threadId=threads["MainThread"])
    blocked = job.next_stop()
    assert (blocked.reason, blocked.function) == ("pause", "call_on_one_thread")
    assert blocked.event["allThreadsStopped"] and blocked.locals["count"] == "1"
    assert blocked.resume()["allThreadsContinued"]

    job.request("pause", threadId=threads["native"])
    stop = job.next_stop()
    assert (stop.thread, stop.reason) == (threads["native"], "pause")
    job.request("evaluate", expression="done = True")
    stop.resume()
    while job.next_message("stopped", "terminated")["event"] == "stopped":
        pass
    assert job.stdout.endswith("done\n")


@both_backends
def test_stop_all_threads_holds_the_others_at_a_breakpoint(debug):
    program = debug.write(
        "two.py",
        "import threading\n"
        "count, done, began = 0, False, threading.Event()\n"
        "def spin():\n"
        "    global count\n"
        "    while not done:\n"
        "        began.set(); count += 1\n"
        "threading.Thread(target=spin).start(); began.wait()\n"
        "done = True\n",
    )
    job = debug.adapter(supportsInvalidatedEvent=True)
    job.program = program
    job.request("launch", program=str(program), stopAllThreads=True)
    stop = job.configure(break_at=8).next_stop()
    assert stop.event["allThreadsStopped"]
    job.next_event("invalidated")
    assert stop.evaluate("before = count; threading.Event().wait(0.05); count - before") == "0"
    assert stop.resume()["allThreadsContinued"]
    assert job.finish() == 0
