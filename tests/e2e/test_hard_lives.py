"""Processes that die, fork, daemonize or take signals while they are being debugged."""

import os
import signal
from collections import Counter

import pytest
from harness import RequestError, both_backends, every_python

PROGRAM = "hard_lives.py"


def launch(debug, case, break_at="visit", **attributes):
    folder = str(debug.folder)
    return debug.launch(PROGRAM, break_at=break_at, args=[case], cwd=folder, **attributes)


def visitors(job):
    return [stop.locals["who"].strip("'") for stop in job.stops()]


@pytest.mark.parametrize(
    ("death", "status"),
    [
        ("os.kill(os.getpid(), 9)", -9),
        ("os._exit(4)", 4),
        ("os.execv('/bin/sh', ['sh', '-c', 'exit 5'])", 5),
        ("segfault()", -11),
    ],
)
def test_a_worker_dies_in_a_request_and_the_other_stop_goes_on(debug, death, status):
    job = launch(debug, "two_workers", stopOnCrash=False)
    first = job.next_stop()
    with pytest.raises(RequestError, match=r"process \d+ has ended"):
        first.evaluate(death)
    second = job.next_stop()
    assert first.thread not in job.threads()
    second.resume()
    assert (job.finish(), job.stdout) == (0, f"{sorted([0, status])}\n")


def test_a_parked_worker_is_killed(debug):
    job = launch(debug, "two_workers")
    os.kill(int(job.next_stop().evaluate("os.getpid()")), signal.SIGKILL)
    assert len(visitors(job)) == 1
    assert (job.finish(), job.stdout) == (0, "[-9, 0]\n")


def test_an_orphan_stays_in_view_and_is_released_with_the_client(debug):
    process = debug.listen(PROGRAM, "two_workers")
    job = debug.attach(process, break_at="visit")
    stop = job.next_stop()
    process.kill()
    process.wait()
    assert stop.thread in job.threads()
    assert stop.evaluate("os.getppid()") != str(process.pid)
    job.close()
    assert process.finish() == -9  # Its pipes close only when the orphans have ended.


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.14t"])
def test_any_thread_forks_while_others_are_parked(debug):
    job = launch(debug, "fork_from_busy_threads")
    seen = Counter(stop.evaluate("who") for stop in job.stops())
    assert seen == {"'thread'": 40, "'child'": 40}
    assert (job.finish(), job.stdout) == (0, "40\n")


@every_python
def test_a_child_forked_from_a_thread_ends_with_its_last_thread(debug):
    job = launch(debug, "fork_and_return")
    assert visitors(job) == ["last"]
    assert (job.finish(), job.stdout) == (0, "last\n0\n")


def test_a_pool_replaces_its_worker_after_each_task(debug):
    job = launch(debug, "pool_of_one_task_each")
    assert sorted(map(int, visitors(job))) == list(range(20))
    assert (job.finish(), job.stdout, job.stderr) == (0, "190\n", "")


@both_backends
def test_a_daemon_stays_in_the_session(debug):
    process = debug.listen(PROGRAM, "daemonize")
    job = debug.attach(process)
    assert process.finish() == 0
    debug.gate.await_arrival()
    while not any(job.break_at("visit")[0]["verified"] and job.threads() for _ in range(2)):
        pass
    debug.gate.open()
    assert visitors(job) == ["[0, 1, 2]"]


@both_backends
def test_a_process_joins_again_after_closing_its_link_and_its_files_stay_its_own(debug):
    job = launch(debug, "reuse_every_descriptor")
    assert visitors(job) == ["reused", "closed"]
    assert (job.finish(), job.stdout, job.stderr) == (0, "0\n", "")


def test_with_the_environment_cleared_forks_are_followed_and_other_children_run(debug):
    job = launch(debug, "clear_environment")
    assert sorted(visitors(job)) == ["0", "1"]
    assert (job.finish(), job.stdout, job.stderr) == (0, "[0, 0]\nchild\n", "")


def test_children_inherit_no_descriptor_or_signal_state_of_ours(debug):
    plain = debug.plain(PROGRAM, "other_children")
    process = debug.listen(PROGRAM, "other_children")
    assert visitors(debug.attach(process, break_at="visit")) == ["only"]
    assert (process.finish(), process.out, process.err) == (plain.finish(), plain.out, plain.err)


@every_python
def test_the_interpreter_exits_under_parked_daemons_and_native_callbacks(debug):
    process = debug.listen(PROGRAM, "exit_under_threads")
    job = debug.attach(process, break_at="visit")
    assert job.next_stop().function == "visit"
    debug.gate.open()
    assert (process.finish(), process.err) == (3, "")
    assert job.next_event("exited") == {"exitCode": 3}


@both_backends
@pytest.mark.parametrize(
    ("number", "status", "output"),
    [
        (signal.SIGINT, -signal.SIGINT, "cleaned up\n"),
        (signal.SIGTERM, -signal.SIGTERM, ""),
        (signal.SIGUSR1, 5, "cleaned up\n"),
    ],
)
def test_a_signal_ends_a_job_at_a_stop_and_nothing_is_left(debug, number, status, output):
    process = debug.listen(PROGRAM, "handle_signals", env={"TMPDIR": str(debug.folder)})
    job = debug.attach(process, break_at="visit")
    job.next_stop()
    os.killpg(process.pid, number)
    assert (process.finish(), process.out) == (status, output)
    job.next_event("terminated")
    assert list(debug.folder.iterdir()) == []


@both_backends
@pytest.mark.parametrize("inside", ["condition", "logMessage", "evaluation"])
def test_what_a_signal_handler_raises_inside_our_code_reaches_the_program(debug, inside):
    text = "{signal_self()}" if inside == "logMessage" else "signal_self()"
    fields = {} if inside == "evaluation" else {inside: text}
    job = launch(debug, "handle_signals", break_at={"at": "visit", **fields})
    if inside == "evaluation":
        stop = job.next_stop()
        with pytest.raises(RequestError, match="signal handler: TimeoutError"):
            stop.evaluate(text)
        stop.resume()
    assert (job.finish(), job.stdout) == (0, "timed out\ncleaned up\n")


@every_python
def test_the_program_exits_while_a_thread_is_joining(debug):
    process = debug.plain("joining_at_exit.py", env=debug.installed)
    assert (process.finish(), process.err) == (7, "")
