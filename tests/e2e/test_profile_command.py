"""`dapdbg profile` itself: what it can be pointed at, and how a profile can end."""

import re
import shlex
import signal

import pytest
from harness import PROGRAMS, every_python, line_of
from harness.profiles import Profile

PROGRAM = PROGRAMS / "profiled_threads.py"
DOWNLOAD = line_of(PROGRAM, "download")


def start(debug, *words):
    return Profile(debug, *words, env=debug.installed)


def hottest_line(thread):
    return thread["hottest"][0]["frame"]["line"]


def test_a_job_with_no_loader_gets_a_profile_of_its_threads(debug):
    profile = start(debug, PROGRAM, "threads").finish()
    assert "No loader that dapdbg knows ran" in profile.text
    assert "has client: False" in profile.text
    assert (profile.loaders, profile.findings) == ([], [])
    counter, main = profile.report["threads"]
    assert (counter["name"], main["name"]) == ("counter \x1b[2J", "main thread")
    assert "\x1b" not in profile.text
    assert hottest_line(main) == DOWNLOAD
    assert main["split"]["io"] > 0.4
    assert counter["split"]["cpu"] + counter["split"]["noCore"] > 0.3


@every_python
def test_a_pools_steps_and_slowest_task(debug):
    profile = start(debug, PROGRAM, "pool").finish()
    (pool,) = profile.loaders
    assert (pool["name"], pool["samples"]) == ("concurrent.futures", 20)
    assert pool["steps"][0]["name"] == "STEPS[1] Decode"
    assert pool["steps"][0]["hottest"]["frame"]["line"] == DOWNLOAD
    slowest = pool["slowestSamples"][0]
    assert slowest["sample"] == 5
    assert slowest["breakpoint"].endswith(", number == 5")


def test_a_stack_that_is_cut_off_stays_with_its_pool(debug):
    (pool,) = start(debug, PROGRAM, "deep_pool").finish().loaders
    assert (pool["name"], pool["samples"]) == ("concurrent.futures", 20)


def test_the_flag_that_the_report_gives_stops_on_the_slowest_sample(debug):
    profile = start(debug, PROGRAM, "pool").finish()
    flag = shlex.split(re.search("To stop on one: dapdbg (.*) …", profile.text)[1])
    process = debug.start(*debug.command, *flag, PROGRAM, "pool", env=debug.installed)
    assert "5005" in process.communicate("p number * 1001\nc\n")[0]
    assert process.returncode == 0


def test_a_command_behind_a_wrapper_is_ended_at_the_limit(debug):
    script = debug.write("run it.sh", f"{debug.python} {PROGRAM} endless\n")
    profile = start(debug, "--batches", 8, "--", "sh", script).finish()
    assert profile.loaders[0]["samples"] >= 8


def test_ctrl_c_gives_the_report_and_then_reaches_the_program(debug):
    profile = start(debug, PROGRAM, "endless")
    profile.process.read_until("running")
    profile.interrupt(128 + signal.SIGINT)
    assert profile.loaders[0]["slowestSamples"][0]["sample"] == 5
    assert "Where a sample's time goes" in profile.text
    assert "KeyboardInterrupt" in profile.process.err


@pytest.mark.parametrize(
    ("end", "status"), [("raises", 1), ("crashes", 128 + signal.SIGSEGV), ("leaves", 3)]
)
def test_a_program_that_fails_still_gets_its_report(debug, end, status):
    profile = start(debug, PROGRAM, end).finish(status)
    assert hottest_line(profile.report["threads"][0]) == DOWNLOAD
    assert profile.report["exitStatus"] == status
    assert f"ended with status {status}" in profile.text


def test_a_running_job_is_profiled_beside_its_editor_and_runs_on(debug):
    job = debug.launch(PROGRAM, args=["endless"], env=debug.installed)
    job.wait_for_output("running\n")
    pid = job.events("process")[0]["systemProcessId"]
    profiles = [start(debug, "--pid", pid, "--seconds", 0.5).finish() for _ in range(2)]
    assert [each.loaders[0]["steps"][0]["name"] for each in profiles] == ["STEPS[1] Decode"] * 2
    job.break_at("download")
    assert job.next_stop().mark == "download"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "give one thing to profile"),
        (["--pid", "1", "5678"], "give one thing to profile"),
        (["--seconds", "0", "a.py"], "expected a number above 0, not '0'"),
        (["--json", "train.py"], "not the program 'train.py'"),
        (["--json", "missing/out.json", "a.py"], "there is no folder"),
        (["missing.py"], "missing.py"),
    ],
)
def test_bad_input_is_named(debug, words, complaint):
    process = debug.start(*debug.command, "profile", *words)
    assert process.finish() != 0
    assert complaint in process.err and "Traceback" not in process.err
