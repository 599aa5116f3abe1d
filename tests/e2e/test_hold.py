"""`--hold`: a failed job waits for a client that was not there when it failed."""

import os
import signal

import pytest
from harness import PROGRAMS, both_backends, line_of
from harness.stages import copy, edit, restart
from harness.terminal import Terminal

PROGRAM = "brittle_jobs.py"
MEND = "60 // (number - 5)", "60 // (number - 5 or 1)"


def hold(debug, kind, *flags, minutes=5):
    """Returns the job's process once it says that it is held, and the pid to attach to."""
    words = ["record", "--to", "night", "--hold", minutes, *flags, PROGRAM, kind]
    copy(debug, PROGRAMS / PROGRAM)
    process = debug.start(*debug.command, *words)
    return process, await_hold(process)


def await_hold(process):
    return int(process.read_until(r"debug it with: dapdbg attach --pid (\d+)", process.stderr)[1])


def attach_editor(debug, pid):
    job = debug.adapter()
    job.request("attach", processId=pid)
    return job.configure()


def test_a_late_client_mends_a_loaders_sample_and_the_job_finishes(debug):
    process, pid = hold(debug, "loader")
    terminal = Terminal(debug, "attach", "--pid", pid)
    shown = terminal.expect()
    assert "ZeroDivisionError" in shown
    assert f"{PROGRAM}:{line_of(PROGRAM, 'scale')} in scale" in shown
    assert terminal.run("p number, pipeline.sample, pipeline.worker") == "(5, 5, 0)"
    edit(debug.folder / PROGRAM, *MEND)
    terminal.run("replay")
    terminal.type("detach\n")
    assert terminal.finish() == 0
    assert (process.finish(), process.out) == (0, "finished with 26\n")
    assert "the job survived 1 failure" in process.err


@both_backends
@pytest.mark.parametrize("kind", ["pool", "threads"])
def test_an_editor_mends_a_task(debug, kind):
    process, pid = hold(debug, kind)
    job = attach_editor(debug, pid)
    stop = job.next_stop()
    assert (stop.reason, stop.mark, stop.locals["number"]) == ("exception", "scale", "5")
    edit(debug.folder / PROGRAM, *MEND)
    restart(stop).resume()
    assert job.finish() == 0
    assert (process.finish(), process.out) == (0, "finished with 13\n")


def test_with_no_client_the_job_meets_its_fate_after_one_hold(debug):
    process, _ = hold(debug, "pool", minutes=0.002)
    assert process.finish() == 1
    assert "nobody has attached, so the job goes on" in process.err
    assert "holding the job" not in process.err
    assert "recorded. Read it with" in process.err


def test_a_client_that_leaves_lets_the_failure_go_on(debug):
    process, pid = hold(debug, "pool")
    job = attach_editor(debug, pid)
    job.next_stop()
    job.request("disconnect")
    assert process.finish() == 1
    assert "ZeroDivisionError" in process.err
    assert "holding the job" not in process.err


@pytest.mark.parametrize(
    ("kind", "mark", "status"), [("main", "scale", 1), ("crash", "crash", -signal.SIGSEGV)]
)
def test_a_failure_that_ends_the_job_is_held_with_its_recording_written(debug, kind, mark, status):
    process, pid = hold(debug, kind)
    assert len(list((debug.folder / "night").glob("*.dapdbg"))) == 1
    stop = attach_editor(debug, pid).next_stop()
    depth = [frame["name"] for frame in stop.frames].index("scale")
    assert stop.frames[depth]["line"] == line_of(PROGRAM, mark)
    assert stop.variables(depth=depth)["number"]["value"] == "5"
    stop.resume()
    assert process.finish() == status


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_held_job_can_be_ended(debug, number):
    """Ctrl-C goes to every process, and `kill` only to the first."""
    process, _ = hold(debug, "pool")
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    assert process.finish() == -number


def test_a_batch_script_needs_only_variables(debug):
    variables = {"DAPDBG_RECORD": "night", "DAPDBG_HOLD": "5", **debug.installed}
    code = "import dapdbg; dapdbg.record('night'); number = 0; 1 / number"
    process = debug.start(debug.python, "-c", code, env=variables)
    stop = attach_editor(debug, await_hold(process)).next_stop()
    assert stop.evaluate("number") == "0"
    stop.resume()
    assert process.finish() == 1


def test_a_job_that_listens_is_held_too(debug):
    flags = ["--record", "night", "--hold", "5"]
    process = debug.listen(PROGRAM, "threads", wait=False, flags=flags)
    await_hold(process)
    stop = debug.attach(process, filters=[]).next_stop()
    assert stop.mark == "scale"
    stop.resume()
    assert process.finish() == 1
