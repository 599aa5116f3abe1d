import re

import pytest
from harness import PROGRAMS, RequestError, both_backends, interpreter


@both_backends
@pytest.mark.parametrize("leave", ["disconnect", "vanish"])
def test_a_client_may_leave_and_come_back(debug, leave):
    process = debug.listen("hot_getitem.py", "1")
    first = debug.attach(process, break_at="getitem")
    assert first.next_stop().locals["index"] == "0"
    if leave == "disconnect":
        first.request("disconnect")
    first.close()

    debug.gate.await_arrival()
    second = debug.attach(process, break_at="getitem")
    debug.gate.open()
    assert [stop.locals["index"] for stop in second.stops()] == ["10000"]
    assert (second.finish(), process.finish(), process.out) == (0, 0, "20000\n")


def test_a_second_client_is_refused_and_the_first_goes_on(debug):
    process = debug.listen("counting.py")
    stop = debug.attach(process, break_at="square").next_stop()
    with pytest.raises(RequestError, match="another client is attached"):
        debug.attach(process)
    assert stop.step().reason == "step"


def test_disconnect_can_end_an_attached_job(debug):
    process = debug.listen("endless_native_loop.py")
    job = debug.attach(process, break_at="loop")
    job.next_stop()
    job.request("disconnect", terminateDebuggee=True)
    assert process.finish() == -15


def test_a_server_takes_one_launch_after_another(debug):
    server = debug.listen()
    for number in ("1", "2"):
        job = debug.connect(server.port)
        job.initialize()
        job.request("launch", code=f"number = {number}; breakpoint()")
        assert [stop.locals["number"] for stop in job.configure().stops()] == [number]
        job.request("disconnect")
    server.terminate()
    assert server.finish() == 0


def test_an_editors_own_adapter_relays_attach_with_connect(debug):
    process = debug.listen("counting.py")
    job = debug.adapter()
    job.program = process.program
    job.request("attach", connect={"port": process.port})
    assert len(list(job.configure(break_at="square").stops())) == 10


@both_backends
def test_connect_reaches_an_adapter_that_attaches_with_listen(debug):
    job = debug.adapter()
    job.program = "counting.py"
    attach = job.send("attach", listen={"host": "localhost", "port": 0})
    port = job.wait(lambda: re.search(r"--connect localhost:(\d+)", job.console))[1]
    process = debug.start(
        *debug.command, "--connect", port, "--wait-for-client", PROGRAMS / job.program, "worker"
    )
    job.response(attach)
    assert len(list(job.configure(break_at="square").stops())) == 10
    assert (job.finish(), process.finish(), process.out) == (0, 0, "counted\n")


def test_python_dash_m_runs_the_program_in_that_interpreter_or_the_one_named(debug):
    for flags, version in (([], "(3, 13)"), (["--python", interpreter("3.10")], "(3, 10)")):
        words = [
            "-m",
            "dapdbg",
            *flags,
            "--listen",
            "0",
            "-c",
            "import sys; print(sys.version_info[:2])",
        ]
        process = debug.start(interpreter("3.13"), *words, env=debug.installed)
        assert (process.finish(), process.out) == (0, version + "\n")


@both_backends
def test_redirect_output_copies_an_attached_jobs_output(debug):
    process = debug.listen("counting.py", "worker")
    job = debug.attach(process, redirectOutput=True)
    assert (job.finish(), job.stdout, process.finish(), process.out) == (
        0,
        "counted\n",
        0,
        "counted\n",
    )


def test_debugpys_call_for_native_threads_is_harmless(debug):
    job = debug.launch(code="import dapdbg; print(dapdbg.debug_this_thread())")
    assert (job.finish(), job.stdout) == (0, "None\n")


def test_a_plain_attach_needs_no_arguments(debug):
    """As from PyCharm's "Attach to DAP", which has no field for a token."""
    process = debug.listen("counting.py", "worker")
    job = debug.connect(process.port)
    job.program = process.program
    job.initialize()
    job.request("attach")
    assert len(list(job.configure(break_at="square").stops())) == 10
    assert process.finish() == 0
