"""Attaching to a job that was started without dapdbg."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from harness import BUILD, RequestError, every_python
from harness.terminal import Terminal

PROGRAM = "already_running.py"
HELD = {"TEST_HELD_REGISTERS": str(BUILD / "tests" / "libheld_registers.so")}
STALLING = {"LD_PRELOAD": str(BUILD / "tests" / "libstalling_calloc.so")}


def running(debug, activity, ready="ready", **options):
    process = debug.plain(PROGRAM, activity, **options)
    process.read_until(ready)
    return process


def attach(debug, process, break_at=(), **attributes):
    job = debug.adapter()
    job.program = process.program
    job.request("attach", **{"processId": process.pid, **attributes})
    return job.configure(break_at)


def start_attaching(debug, pid):
    return debug.start(*debug.command, "--listen", "0", "--pid", pid)


def listen(debug, process):
    command = start_attaching(debug, process.pid)
    assert command.finish() == 0, command.err
    process.port = int(re.fullmatch(r"dapdbg: listening on [\d.]+:(\d+)\n", command.err)[1])


def press_enter(process):
    process.stdin.write("\n")
    process.stdin.flush()


def assert_unharmed(process, *lines):
    assert (process.finish(), process.err) == (0, "")
    assert process.out.splitlines() == [*lines, "total 40"]


@every_python
def test_a_busy_job_and_then_a_blocked_one(debug):
    process = running(debug, "busy")
    job = attach(debug, process, break_at="spin")
    stop = job.next_stop()
    stop.evaluate("running = False")
    job.request("disconnect")
    assert_unharmed(process)

    process = running(debug, "on_a_lock")
    job = attach(debug, process, break_at="finish", processId=str(process.pid))
    press_enter(process)
    assert [stop.locals["total"] for stop in job.stops()] == ["40"]
    assert_unharmed(process)


@pytest.mark.parametrize("activity", ["in_a_native_poll", "in_a_native_epoll"])
def test_a_wait_goes_on_through_two_sessions(debug, activity):
    process = running(debug, activity)
    first = attach(debug, process)
    with pytest.raises(RequestError, match="dapdbg is debugging it already"):
        attach(debug, process)
    first.request("disconnect")
    first.process.wait()

    job = attach(debug, process, break_at="finish")
    press_enter(process)
    assert [stop.mark for stop in job.stops()] == ["finish"]
    assert_unharmed(process, "poll gave 1")


def test_the_command_takes_in_children_and_grandchildren(debug):
    process = debug.plain(PROGRAM, "family")
    debug.gate.await_arrival()
    listen(debug, process)
    with pytest.raises(RequestError, match=f"debugging it already, on 127.0.0.1:{process.port}"):
        attach(debug, process)
    job = debug.attach(process, break_at="finish")
    debug.gate.open()
    assert [stop.locals["total"] for stop in job.stops()] == ["41", "42", "40"]
    assert_unharmed(process, "total 41", "total 42")


def test_children_can_be_left_alone(debug):
    process = debug.plain(PROGRAM, "family")
    debug.gate.await_arrival()
    job = attach(debug, process, break_at="finish", subProcess=False)
    debug.gate.open()
    assert [stop.locals["total"] for stop in job.stops()] == ["40"]


@pytest.mark.parametrize("python", ["3.11"])
def test_a_dataloader_worker_that_was_already_there(debug):
    process = debug.plain("running_loader.py")
    debug.gate.await_arrival(2)
    workers = [process.read_until(r"worker (\d+)")[1] for _ in range(2)]
    listen(debug, process)
    job = debug.attach(process, break_at={"at": "getitem", "condition": "index == 7"})
    debug.gate.open(2)
    stop = job.next_stop()
    assert stop.evaluate("os.getpid()") in workers
    job.request("disconnect")
    assert (process.finish(), process.out, process.err) == (0, "sum 2470\n", "")


def test_from_the_terminal_debugger(debug):
    process = running(debug, "busy")
    terminal = Terminal(debug, "--pid", process.pid)
    terminal.expect()
    assert "in busy" in terminal.run("pause")
    terminal.run("running = False")
    terminal.type("q\n")
    assert terminal.finish() == 0
    assert_unharmed(process)


@pytest.mark.parametrize("is_killed", [False, True], ids=["given back", "abandoned"])
def test_registers_survive_even_if_dapdbg_dies_halfway(debug, is_killed):
    process = running(debug, "holding_registers", "holding", env={**HELD, **STALLING})
    command = start_attaching(debug, process.pid)
    process.read_until("stalled")
    if is_killed:
        opened = [os.readlink(each) for each in Path(f"/proc/{command.pid}/fd").iterdir()]
        command.kill()
        command.wait()
        shutil.rmtree(min(path for path in opened if "dapdbg-attach-" in path))  # Its litter.
    press_enter(process)
    assert command.finish() == (-signal.SIGKILL if is_killed else 0)
    process.send_signal(signal.SIGUSR1)
    assert_unharmed(process, "changed 0")


def test_a_signal_that_comes_meanwhile_is_not_lost(debug):
    process = running(debug, "asleep", env=STALLING)
    command = start_attaching(debug, process.pid)
    process.read_until("stalled")
    process.send_signal(signal.SIGINT)
    press_enter(process)
    assert_unharmed(process, "interrupted")
    command.finish()


def test_a_job_that_cannot_answer_times_out_and_goes_on(debug):
    hold_the_gil = "ctypes.PyDLL(None).read(0, ctypes.create_string_buffer(1), 1)"
    code = f"import ctypes; ctypes.PyDLL(None).write(1, b'ready\\n', 6); print({hold_the_gil})"
    process = debug.start(debug.python, "-c", code)
    process.read_until("ready")
    with pytest.raises(RequestError, match="timed out waiting for the GIL"):
        attach(debug, process)
    press_enter(process)
    assert (process.finish(), process.out, process.err) == (0, "1\n", "")


@pytest.mark.parametrize("python", ["3.14"])
def test_a_job_that_opted_out_is_left_alone(debug):
    process = running(debug, "asleep", env={"PYTHON_DISABLE_REMOTE_DEBUG": "1"})
    with pytest.raises(RequestError, match="PYTHON_DISABLE_REMOTE_DEBUG"):
        attach(debug, process)


def test_what_cannot_be_attached_to(debug):
    ended = debug.start("true")
    ended.wait()
    other = debug.start("cat")
    suspended = running(debug, "asleep")
    suspended.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, suspended.pid, os.WSTOPPED)
    job = debug.adapter()
    for pid, complaint in [
        (ended.pid, "there is no such process"),
        (other.pid, "it is not a CPython process"),
        (suspended.pid, f"kill -CONT {suspended.pid}"),
        ("${command:pickProcess}", "`processId` must be the number of a process"),
    ]:
        with pytest.raises(RequestError, match=complaint):
            job.request("attach", processId=pid)
    assert other.poll() is None

    command = start_attaching(debug, other.pid)
    assert command.finish() == 1 and "not a CPython process" in command.err
