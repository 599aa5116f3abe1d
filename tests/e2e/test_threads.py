from collections import Counter

import pytest
from harness import EXAMPLES, PROGRAMS, both_backends, every_python


@every_python
def test_five_callbacks_on_five_new_threads_give_five_stops(debug):
    job = debug.launch("native_callbacks.py", break_at="second")
    seen = [(stop.thread, stop.reason, stop.mark, stop.locals["size"]) for stop in job.stops()]
    assert [each[1:] for each in seen] == [("breakpoint", "second", str(40 + n)) for n in range(5)]
    assert len({each[0] for each in seen}) == 5
    assert job.finish() == 0
    assert f"GIL: {debug.version != '3.14t'}" in job.stdout
    assert job.stderr == ""


@every_python
def test_attaching_stops_and_steps_in_a_native_threads_endless_loop(debug):
    process = debug.listen("endless_native_loop.py", wait=False)
    process.read_until("spinning")
    job = debug.attach(process, break_at="loop")
    stop = job.next_stop()
    assert stop.mark == "loop"
    job.break_at()
    count = int(stop.locals["count"])

    route = []
    for command in ("stepIn", "next", "stepOut", "next"):
        stop = stop.step(command)
        route.append((stop.reason, stop.mark))
    assert route == [("step", mark) for mark in ("advance", "advanced", "loop", "after")]
    assert stop.locals["count"] == str(count + 1)

    stop.evaluate("global done; done = True")
    stop.resume()
    assert (job.finish(), process.finish(), process.out) == (0, 0, "done\n")


@every_python
def test_builtin_breakpoint_stops_a_native_thread_and_leaves_sigint_alone(debug):
    job = debug.launch("native_callbacks.py", args=["call"])
    assert [(stop.mark, stop.locals["index"]) for stop in job.stops()] == [
        ("call", "0"),
        ("call", "1"),
    ]
    assert "same handler: True" in job.stdout


@every_python
def test_breakpoint_fires_in_a_getitem_that_is_already_hot(debug):
    job = debug.launch("hot_getitem.py", args=["3"])
    debug.gate.await_arrival()
    job.break_at("getitem")
    debug.gate.open()
    assert [stop.locals["index"] for stop in job.stops()] == ["10000", "10001", "10002"]


@pytest.mark.parametrize("python", ["system", "3.11", "3.12"])
def test_no_hit_is_lost_as_a_getitem_gets_hot(debug):
    job = debug.launch(
        "hot_getitem.py", args=["1"], break_at={"at": "getitem", "hitCondition": "10001"}
    )
    debug.gate.open()
    assert [stop.locals["index"] for stop in job.stops()] == ["10000"]


@both_backends
def test_a_native_thread_keeps_its_id_across_callbacks(debug):
    job = debug.launch("native_callbacks.py", args=["one-thread"], break_at="first")
    threads = [(stop.thread, stop.thread_name) for stop in job.stops()]
    assert len(threads) == 3 and len(set(threads)) == 1
    assert threads[0][1].startswith("native thread")


@both_backends
@pytest.mark.parametrize("command", ["next", "stepOut"])
def test_stepping_off_a_native_callback_lets_it_run(debug, command):
    job = debug.launch("native_callbacks.py", break_at="last")
    stop = job.next_stop()
    job.request(command, threadId=stop.thread)
    assert job.next_event("continued")["threadId"] == stop.thread
    assert [stop.locals["index"] for stop in job.stops()] == ["1", "2", "3", "4"]


@every_python
def test_every_kind_of_python_thread_stops(debug):
    job = debug.launch("thread_kinds.py", break_at="visit")
    seen = {stop.evaluate("kind").strip("'"): stop.thread_name for stop in job.stops()}
    assert list(seen) == ["threading", "_thread", "executor", "asyncio", "to_thread"]
    assert (seen["threading"], seen["asyncio"]) == ("loader", "MainThread")


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.14t"])
def test_sixteen_threads_give_48_stops_fifty_runs_in_a_row(debug):
    expected = Counter(str(worker * 10 + turn) for worker in range(16) for turn in range(3))
    for _run in range(50):
        job = debug.launch("many_threads.py", break_at="work")
        assert Counter(stop.locals["ticket"] for stop in job.stops()) == expected
        assert {each["reason"] for each in job.events("stopped")} == {"breakpoint"}
        assert (job.finish(), job.stdout) == (0, "done\n")
        job.close()


@both_backends
def test_other_hits_wait_their_turn_and_are_released_with_their_breakpoint(debug):
    job = debug.launch("many_threads.py", break_at="work")
    stop = job.next_stop()
    while sum(name.endswith("(waiting)") for name in job.threads().values()) < 15:
        pass
    stepped = stop.step()
    assert (stepped.thread, stepped.reason, stepped.mark) == (stop.thread, "step", "next")
    job.break_at()
    stepped.resume()
    assert job.finish() == 0
    assert len(job.events("stopped")) == 2


def test_a_threads_start_and_end_are_announced(debug):
    job = debug.launch("thread_kinds.py", break_at="visit")
    first = job.next_stop()
    assert {"reason": "started", "threadId": first.thread} in job.events("thread")
    first.resume()
    job.next_stop()
    job.wait(lambda: {"reason": "exited", "threadId": first.thread} in job.events("thread"))


@pytest.mark.parametrize(
    ("example", "line", "variable", "values"),
    [
        ("thread_pool.py", 7, "sentence", ["'A b'", "'C d'", "'E f'", "'G h'"]),
        ("native_callback.py", 10, "size", ["41", "42", "43"]),
    ],
)
def test_example(debug, example, line, variable, values):
    job = debug.launch(EXAMPLES / example, break_at=line)
    assert sorted(stop.evaluate(variable) for stop in job.stops()) == values
    assert job.finish() == 0


@pytest.mark.parametrize("python", ["3.12", "3.14t"])
def test_threads_that_race_to_a_functions_first_call_all_hit(debug):
    source = "functions = []\n" + "@functions.append\ndef work():\n    return 1\n" * 300
    path = debug.write("many.py", source)
    job = debug.adapter()
    job.request("launch", program=str(PROGRAMS / "first_calls.py"), args=[str(path)])
    job.program = path
    job.configure([{"at": 4 + 3 * number, "logMessage": "hit"} for number in range(300)])
    assert (job.finish(), job.console.count("hit")) == (0, 8 * 300)


@every_python
def test_looking_at_a_running_frame_does_not_keep_its_locals_alive(debug):
    job = debug.launch("freed_on_return.py")
    debug.gate.await_arrival()
    job.break_at("unused")
    job.threads()
    debug.gate.open()
    assert (job.finish(), job.stdout) == (0, "freed: True\n")
