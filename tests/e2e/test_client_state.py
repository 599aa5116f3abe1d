"""What an editor is told, so that what it shows is true."""

import socket

import pytest
from harness import EXAMPLES, PROGRAMS, RequestError, both_backends
from harness.stages import restart


def launch_as(debug, client, program, break_at=(), **attributes):
    job = debug.adapter(clientID=client)
    job.program = program
    job.request("launch", program=str(PROGRAMS / program), **attributes)
    return job.configure(break_at)


def test_a_restart_ends_every_stop_of_the_old_run(debug):
    job = debug.launch("counting.py", args=["workers"], break_at="square")
    old = job.next_stop()
    while sum(name.endswith("(waiting)") for name in job.threads().values()) < 2:
        pass
    job.request("restart")
    new = job.next_stop()
    told = [each for each in job.messages if each.get("event") in ("stopped", "continued")]
    assert [(each["event"], each["body"]["threadId"]) for each in told] == [
        ("stopped", old.thread),
        ("continued", old.thread),
        ("stopped", new.thread),
    ]


def test_vs_code_is_prompted_to_list_the_workers_that_wait(debug):
    job = launch_as(debug, "vscode", "counting.py", "square", args=["workers"])
    stop = job.next_stop()
    assert stop.event["description"] == "Breakpoint"

    def announced_twice():
        started = [each["threadId"] for each in job.events("thread")]
        return {thread for thread in started if started.count(thread) == 2}

    job.wait(lambda: len(announced_twice()) == 2)
    marked = {id for id, name in job.threads().items() if name.startswith("❚❚ ForkProcess-")}
    assert marked == announced_twice()
    assert stop.step().event["description"] == "Paused"


@both_backends
def test_only_the_frames_of_a_stage_offer_a_restart(debug):
    path = debug.write(
        "pool.py",
        "from concurrent.futures import ThreadPoolExecutor\n"
        "def inner():\n"
        "    return 1  # @inner\n"
        "def task():\n"
        "    return inner()\n"
        "task()\n"
        "ThreadPoolExecutor().submit(task).result()\n",
    )
    job = debug.launch(path, break_at="inner")
    outside = job.next_stop()
    assert [frame["canRestart"] for frame in outside.frames] == [False, False, False]
    outside.resume()

    inside = job.next_stop()
    offered = [frame["canRestart"] for frame in inside.frames]
    assert offered[:2] == [True, True]
    with pytest.raises(RequestError, match="only a pipeline stage"):
        restart(inside, offered.index(False))
    assert restart(inside, offered.count(True) - 1).function == "task"


@pytest.mark.parametrize(("client", "stops"), [("neovim", 2), ("vscode", 1)])
def test_only_neovim_hears_of_a_stop_again_after_a_refusal(debug, client, stops):
    job = launch_as(debug, client, "counting.py", "square")
    stop = job.next_stop()
    with pytest.raises(RequestError):
        restart(stop)
    assert stop.locals["i"] == "0"
    assert job.events("stopped") == [stop.event] * stops


def test_a_breakpoint_that_cannot_fire_is_marked_until_it_does(debug):
    job = debug.launch("counting.py", break_at="square")
    stop = job.next_stop()
    (placed,) = job.breakpoints
    for _ in range(2):
        runtime = "sys.modules['dapdbg._runtime']"
        stop.evaluate(f"{runtime}.refuse_breakpoint({placed['id']}, 'it is compiled')")
    refused = {"verified": False, "reason": "failed", "message": "Cannot fire: it is compiled"}
    assert job.events("breakpoint") == [{"reason": "changed", "breakpoint": placed | refused}]
    assert job.console.count(f"counting.py:{stop.line} cannot fire: it is compiled\n") == 1
    assert job.break_at("square") == [placed | refused]

    stop.resume()
    job.next_stop()
    assert job.events("breakpoint")[1:] == [{"reason": "changed", "breakpoint": placed}]


def test_a_restart_of_an_attached_job_says_what_to_do(debug):
    job = debug.attach(debug.listen("counting.py"), break_at="square")
    stop = job.next_stop()
    job.request("restart")
    assert "end the job, run it again and attach" in job.output("important")
    assert stop.locals["i"] == "0"


def test_attaching_where_nothing_listens_says_what_to_do(debug):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        with pytest.raises(RequestError, match=f"nothing listens there.*`dapdbg --listen {port} "):
            debug.adapter().request("attach", connect={"host": "127.0.0.1", "port": port})
        process = debug.start(*debug.command, "--connect", port, PROGRAMS / "counting.py")
        assert process.finish() == 1
        assert "Connection refused. Start the editor's session first" in process.err


def test_the_parts_of_the_job_wide_requests_can_be_asked_alone(debug):
    job = debug.launch(EXAMPLES / "pool_failure.py")
    stop = job.next_stop()
    here = job.request("dapdbg/evaluateHere", threadId=stop.thread, expression="text")
    assert (sorted(here), here["value"]) == (["digest", "name", "value"], "'two'")
    failed = job.request("dapdbg/evaluateHere", expression="1 / 0")
    assert failed == {"name": "MainThread", "error": "ZeroDivisionError: division by zero"}
    threads = job.request("dapdbg/activity")["threads"]
    assert {"thread": job.events("process")[0]["systemProcessId"], "name": "MainThread"} in threads
    assert job.request("dapdbg/reloadEdits") == {}
    assert job.request("dapdbg/prepareReplay", frameId=stop.frames[0]["id"]) == {"stops": True}
