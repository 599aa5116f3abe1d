import os
import socket

import pytest
from harness import PROGRAMS, RequestError


def run(debug, *words):
    process = debug.start(*debug.command, *words)
    return process.finish(), process.out + process.err


def test_help_and_version(debug):
    status, text = run(debug, "--help")
    assert status == 0 and all(
        flag in text for flag in ("--listen", "--stdio", "--log-to", "--python")
    )
    status, text = run(debug, "--version")
    assert status == 0 and text.startswith("dapdbg 0.")


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["--listen", "0", "missing.py"], 1, "cannot run missing.py: no such file"),
        (["--listen", "port"], 2, "not `port`"),
        (["--listen", "70000"], 2, "up to 65535"),
        (["--listen", "0", "-m"], 2, "-m needs a value"),
        (["--listen", "0", "--frobnicate"], 2, "--frobnicate"),
        (["--listen", "0", "--python", "/no/python", "-c", "1"], 1, "/no/python"),
        (["--stdio", "--log-to", "/no/such/log"], 1, "cannot write the log to /no/such/log"),
    ],
)
def test_a_bad_command_line_names_its_cause(debug, words, status, cause):
    got, text = run(debug, *words)
    assert got == status and cause in text


def test_a_port_in_use_names_its_holder(debug):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, text = run(debug, "--listen", taken.getsockname()[1], PROGRAMS / "counting.py")
    assert status == 1 and f"in use by pid {os.getpid()}" in text and "counted" not in text


def test_log_to_writes_the_traffic(debug):
    job = debug.adapter("--log-to", debug.folder / "adapter.log")
    job.request("disconnect")
    job.process.wait()
    assert '"command":"initialize"' in (debug.folder / "adapter.log").read_text()


def test_bad_requests_get_errors_and_the_session_goes_on(debug):
    job = debug.launch("counting.py", break_at="square")
    old = job.next_stop()
    stale_frame, stale_scope = old.frames[0]["id"], old.scope()["variablesReference"]
    old.resume()
    stop = job.next_stop()
    for command, arguments, cause in [
        ("frobnicate", {}, "no request `frobnicate`"),
        ("dapdbg/frobnicate", {}, "no request `dapdbg/frobnicate`"),
        ("stackTrace", {}, "`threadId` is missing"),
        ("stackTrace", {"threadId": "main"}, "`threadId` must be a whole number"),
        ("stackTrace", {"threadId": 2**40}, "32 bits"),
        ("continue", {"threadId": 999}, "no thread 999"),
        ("scopes", {"frameId": stale_frame}, "no frame"),
        ("variables", {"variablesReference": stale_scope}, "no variable"),
        ("setBreakpoints", {"source": {}, "breakpoints": []}, "`source.path` is missing"),
        (
            "setBreakpoints",
            {"source": {"path": "a"}, "breakpoints": [{}]},
            r"`breakpoints\[0\].line`",
        ),
        ("launch", {"code": "1"}, "has a job already"),
    ]:
        with pytest.raises(RequestError, match=cause):
            job.response(job.send_unchecked(command, **arguments))

    for body, cause in [
        (b"{oops", "not valid JSON"),
        (b"[]", "not a JSON object"),
        (b'{"type":"request"}', "`seq` is missing"),
    ]:
        job.send_bytes(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        job.wait_for_output(cause)
    assert stop.locals["i"] == "1"


def test_requests_out_of_order_say_what_comes_first(debug):
    job = debug.connect(debug.listen().port)
    with pytest.raises(RequestError, match="`initialize` must come first"):
        job.request("threads")
    job.initialize()
    with pytest.raises(RequestError, match="send `launch` or `attach` first"):
        job.request("threads")
