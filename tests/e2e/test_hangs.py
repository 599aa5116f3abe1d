import json
import os
import signal

import pytest
from harness import EXAMPLES, RequestError, both_backends, every_python, line_of

SLEEP = line_of(EXAMPLES / "gil_held.py", "sleep")
NAMES = ["MainThread", "Thread-1 (report_progress)", "Thread-2 (report_progress)"]


def dump_until(job, is_ready):
    """Asks for the job's stacks until some thread is as wanted, and returns its process."""
    while True:
        assert not job.events("terminated"), job.output()
        for process in job.request("dapdbg/stacks")["processes"]:
            if any(map(is_ready, process.get("threads", ()))):
                return process


def is_stuck(thread):
    is_there = top(thread) == "decode" and thread["frames"][0]["line"] == SLEEP
    return thread["state"] == "holdsGil" and is_there


def top(thread):
    return thread["frames"][0]["function"] if thread["frames"] else ""


def run(debug, *words):
    command = debug.start(*debug.command, *words)
    assert command.finish() == 0, command.err
    return command.out


@every_python
def test_stacks_are_read_while_a_native_call_holds_the_gil(debug, python):
    path = debug.write("é 漢/gil_held.py", (EXAMPLES / "gil_held.py").read_bytes())
    job = debug.launch(path, env={"PYTHON_GIL": "1"} if python == "3.14t" else {})
    dump_until(job, is_stuck)  # The other threads may have been asleep until now.
    threads = dump_until(job, is_stuck)["threads"]
    assert [each["state"] for each in threads] == ["holdsGil", "awaitsGil", "awaitsGil"]
    assert [each["name"] for each in threads] == NAMES
    assert [each["function"] for each in threads[0]["frames"]] == ["decode", "<module>"]
    assert threads[0]["frames"][0] == {
        "function": "decode",
        "path": str(path),
        "line": line_of(path, "sleep"),
        "callee": "" if python == "3.10" else "libc.sleep",
    }


@both_backends
def test_a_stuck_worker_and_its_threads_keep_their_names(debug):
    program = """import ctypes, multiprocessing, threading
def hold():
    ctypes.PyDLL(None).sleep(600)
def work():
    idle = threading.Thread(target=threading.Event().wait)
    idle.start()
    vars(idle)  # Its attributes are stored in another way from now on.
    idle.name = "lecteur é 漢"
    hold()
multiprocessing.get_context("fork").Process(target=work, name="Shard").start()
"""
    job = debug.launch(debug.write("stuck.py", program))
    worker = dump_until(job, lambda thread: top(thread) == "hold" and thread["state"] == "holdsGil")
    names = [f"Shard (pid {worker['pid']})", f"Shard (pid {worker['pid']}) · lecteur é 漢"]
    assert [each["name"] for each in worker["threads"]] == names
    assert list(job.threads().values()) == ["MainThread", *names]


def test_pause_shows_a_thread_that_holds_the_gil_and_parks_it_afterwards(debug):
    job = debug.launch(EXAMPLES / "gil_held.py")
    pid = dump_until(job, is_stuck)["pid"]
    printed = debug.start(*debug.command, "stacks", "--pid", pid)

    threads = job.threads()
    assert sorted(threads.values()) == NAMES
    job.request("pause", threadId=min(threads))
    stop = job.next_stop()
    assert (stop.reason, stop.function, stop.mark) == ("pause", "decode", "sleep")
    with pytest.raises(RequestError, match=r"holding the GIL in native code, in libc.sleep\(\)"):
        stop.evaluate("seconds")

    assert printed.finish() == 0
    holder, waiters = printed.out.strip().split("\n\n")
    assert "holds the GIL" in holder and "→ libc.sleep()" in holder
    assert (waiters.count("waits for the GIL"), waiters.count("    report_progress")) == (2, 1)

    os.kill(pid, signal.SIGUSR1)
    stop = job.next_stop()
    depth = [frame["name"] for frame in stop.frames].index("decode")  # The handler may be on top.
    assert stop.evaluate("seconds", depth=depth) == "600"
    stop.resume()
    assert (job.finish(), job.stdout) == (0, "decoded\n")


def test_a_worker_that_hangs_on_an_inherited_lock_shows_its_line_locals_and_sample(debug):
    program = debug.listen(EXAMPLES / "fork_lock.py")
    job = debug.attach(program)
    wait = "awaits batch 2 from worker 0, which is on sample 5"
    dump_until(job, lambda thread: thread.get("awaits") == wait)
    printed = run(debug, "stacks", program.port)
    assert wait in printed and "→ cache_lock.acquire()" in printed

    (worker,) = [id for id, name in job.threads().items() if name == "DataLoader worker 0"]
    job.request("pause", threadId=worker)
    stop = job.next_stop()
    assert (stop.mark, stop.locals["name"]) == ("acquire", "'5.png'")
    assert stop.variables("Pipeline")["sample"]["value"] == "5"
    assert f"MainThread ({wait})" in job.threads().values()
    assert stop.thread_name == "⚠ DataLoader worker 0 (awaited, on sample 5)"


def test_top_names_the_thread_and_line_that_take_the_gil(debug):
    path = EXAMPLES / "gil_hog.py"
    program = debug.listen(path, wait=False)
    program.read_until("one step")
    report = json.loads(run(debug, "top", program.port, "--seconds", 2, "--json"))
    threads = {each["name"]: each for each in report["threads"]}
    assert threads["pin_memory"]["holdsGil"] > 0.2
    assert threads["MainThread"]["awaitsGil"] > 0.1
    hottest = {(each["path"], each["line"]) for each in threads["pin_memory"]["lines"]}
    assert hottest & {(str(path), line_of(path, mark)) for mark in ("test", "walk")}

    live = debug.start(*debug.command, "top", program.port)
    live.read_until(r"\d+% +\d+% +\d+%  pin_memory")
    program.kill()
    assert live.finish() == 0


def test_top_blames_the_download_that_a_worker_sleeps_in(debug):
    program = debug.listen("downloads.py", wait=False)
    program.read_until("loading")
    (loader,) = json.loads(run(debug, "top", program.port, "--seconds", 2, "--json"))["loaders"]
    assert 2 < loader["batchesPerSecond"] < 12
    assert loader["waitShare"] > 0.8
    assert [each["name"] for each in loader["workers"]] == [
        f"DataLoader worker {number}" for number in (0, 1)
    ]
    for worker in loader["workers"]:
        assert worker["split"]["io"] > 0.7 * sum(worker["split"].values())
        assert worker["hottest"]["frame"]["line"] == line_of("downloads.py", "download")
        assert worker["memory"]["bytes"] > 10e6

    live = debug.start(*debug.command, "top", program.port)
    live.read_until(r"batches/s, awaited \d+% of the time")
    live.read_until(r"MB  DataLoader worker 1  sample \d+ .*downloads.py:\d+ in time.sleep")


def test_stacks_says_why_it_cannot_reach_a_job(debug):
    command = debug.start(*debug.command, "stacks", "--pid", debug.start("cat").pid)
    assert command.finish() == 1
    assert "dapdbg did not start process" in command.err
