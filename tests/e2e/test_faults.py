"""Whatever happens to the client, the adapter or the link, the job ends with its own result."""

import contextlib
import os
import re
import signal

import pytest
from harness import PROGRAMS
from harness.faults import Relay, adapter_pid, go_deaf

PROGRAM = "steady_job.py"
IMPATIENT = {"DAPDBG_LINK_TIMEOUT": "3"}

#: The two backends take turns.
every_moment = pytest.mark.parametrize(
    ("moment", "python"),
    [("stop", "3.11"), ("step", "3.12"), ("evaluation", "3.11"), ("workers", "3.12")],
)


@pytest.fixture
def relay_to():
    with contextlib.ExitStack() as stack:
        yield lambda port: stack.enter_context(contextlib.closing(Relay(port)))


@contextlib.contextmanager
def at(moment, debug, job):
    """Runs its body at that moment of the job, then waits for the job to reach its last gate."""
    job.configure(break_at="square" if moment == "workers" else "first")
    if moment == "workers":
        debug.gate.open()
    stop = job.next_stop()
    if moment == "step":
        job.request("next", threadId=stop.thread)
        debug.gate.await_arrival()
    elif moment == "evaluation":
        job.send("evaluate", expression="never_return()", frameId=stop.frames[0]["id"])
        debug.gate.open()
    yield
    if moment != "workers":
        debug.gate.open()
    debug.gate.await_arrival()


def attach_through(debug, port):
    job = debug.connect(port)
    job.program = PROGRAM
    job.initialize()
    job.request("attach")
    return job


def check_result(debug, process):
    debug.gate.open()
    assert (process.finish(), process.out, process.err) == (0, "30\n", "")


def check_last_line_stops(debug, job, process):
    debug.gate.open()
    assert [stop.locals["total"] for stop in job.stops() if stop.mark == "last"] == ["14"]
    assert (process.finish(), process.out, process.err) == (0, "30\n", "")


@every_moment
def test_the_client_vanishes_and_another_attaches(debug, moment):
    process = debug.listen(PROGRAM)
    job = attach_through(debug, process.port)
    with at(moment, debug, job):
        job.close()
    check_last_line_stops(debug, debug.attach(process, break_at="last"), process)


@every_moment
def test_the_client_stops_reading(debug, relay_to, moment):
    process = debug.listen(PROGRAM, env=IMPATIENT)
    relay = relay_to(process.port)
    job = attach_through(debug, relay.port)
    with at(moment, debug, job):
        relay.downstream.clear()
        job.send_unchecked("x" * 300_000)  # The refusal repeats it, and fills every buffer.
    check_last_line_stops(debug, debug.attach(process, break_at="last"), process)


def test_the_clients_host_dies_without_a_word(debug, relay_to):
    process = debug.listen(PROGRAM, env=IMPATIENT)
    relay = relay_to(process.port)
    with at("stop", debug, attach_through(debug, relay.port)):
        go_deaf(relay.outgoing[0])
    check_last_line_stops(debug, debug.attach(process, break_at="last"), process)


@every_moment
def test_the_adapter_is_killed(debug, moment):
    process = debug.listen(PROGRAM)
    with at(moment, debug, attach_through(debug, process.port)):
        os.kill(adapter_pid(debug), signal.SIGKILL)
    check_result(debug, process)


@every_moment
def test_the_adapter_freezes(debug, moment):
    process = debug.listen(PROGRAM, env=IMPATIENT)
    adapter = adapter_pid(debug)
    try:
        with at(moment, debug, attach_through(debug, process.port)):
            os.kill(adapter, signal.SIGSTOP)
        check_result(debug, process)
    finally:
        os.kill(adapter, signal.SIGCONT)


def test_a_process_joins_again_when_a_frozen_adapter_thaws(debug):
    process = debug.listen(PROGRAM, env=IMPATIENT)
    job = attach_through(debug, process.port)
    with at("stop", debug, job):
        job.break_at("first", "last")
        os.kill(adapter_pid(debug), signal.SIGSTOP)
    os.kill(adapter_pid(debug), signal.SIGCONT)
    job.wait(lambda: [each["reason"] for each in job.events("thread")].count("started") == 2)
    job.break_at("last")
    check_last_line_stops(debug, job, process)


def link_through(debug, relay_to):
    job = debug.adapter()
    job.program = PROGRAM
    attach = job.send("attach", listen={"host": "localhost", "port": 0})
    relay = relay_to(int(job.wait(lambda: re.search(r"localhost:(\d+)", job.console))[1]))
    words = ["--connect", relay.port, "--wait-for-client", PROGRAMS / PROGRAM]
    process = debug.start(*debug.command, *words, env=IMPATIENT)
    job.response(attach)
    return job, relay, process


@every_moment
def test_the_link_to_another_host_goes_silent(debug, relay_to, moment):
    job, relay, process = link_through(debug, relay_to)
    with at(moment, debug, job):
        relay.silence()
    check_result(debug, process)


def test_a_process_joins_again_when_a_silent_link_comes_back(debug, relay_to):
    job, relay, process = link_through(debug, relay_to)
    with at("stop", debug, job):
        relay.silence()
    relay.resume()
    job.wait(lambda: [each["reason"] for each in job.events("thread")].count("started") == 2)
    job.break_at("last")
    check_last_line_stops(debug, job, process)


def test_a_step_on_a_blocked_thread_does_not_leave_the_job_paused_with_no_stop(debug):
    job = debug.launch(PROGRAM)
    debug.gate.await_arrival()
    job.request("pause", threadId=min(job.threads()))
    again = job.next_stop().step()
    assert (again.reason, again.function) == ("pause", "wait_at_gate")
