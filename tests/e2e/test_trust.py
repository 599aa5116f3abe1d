"""Who gets in, and what it costs the adapter to turn the others away."""

import contextlib
import json
import re
import socket
import struct
from pathlib import Path

import pytest
from harness import RequestError
from harness.faults import adapter_pid, call_as_stranger, read_to_end

PROGRAM = "hard_lives.py"
TOKEN = "c0rrect-h0rse"


def listen(debug, **options):
    return debug.listen(PROGRAM, "one_visit", **options)


def check_the_owner_still_debugs(debug, process):
    assert [stop.mark for stop in debug.attach(process, break_at="visit").stops()] == ["visit"]
    assert process.finish() == 0


def stranger(debug, port):
    job = debug.adopt(call_as_stranger(debug, port)[0])
    job.program = PROGRAM
    job.initialize()
    return job


def framed(command, **arguments):
    body = json.dumps({"seq": 1, "type": "request", "command": command, "arguments": arguments})
    return f"Content-Length: {len(body)}\r\n\r\n{body}".encode()


def reply_to(connection, data):
    with contextlib.suppress(ConnectionError):
        connection.sendall(data)
    return read_to_end(connection)


def hello(token):
    """The first frame of a link."""
    body = struct.pack(">BiI", 0, 1, len(token)) + token.encode() + bytes(20)
    return struct.pack(">I", len(body)) + body


def link_of(process):
    environment = Path(f"/proc/{process.pid}/environ")
    while not (found := re.search(r"DAPDBG_LINK=([^\0]+)", environment.read_text())):
        assert process.poll() is None  # It has yet to exec Python.
    return found[1]


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def test_the_port_is_on_loopback_and_any_other_address_needs_a_token(debug):
    server = debug.start(*debug.command, "--listen", "0")
    assert server.read_until(r"listening on (.+):", server.stderr)[1] == "127.0.0.1"
    refused = debug.start(*debug.command, "--listen", "0.0.0.0:0")
    assert (refused.finish(), "without a token" in refused.err) == (1, True)


def test_another_user_is_refused_as_a_client_and_as_a_process(debug):
    process = listen(debug)
    job = stranger(debug, process.port)
    with pytest.raises(RequestError, match="no job yet"):
        job.request("evaluate", expression="open('ran', 'w')")
    with pytest.raises(RequestError, match="only the user who opened it"):
        job.request("attach", token="anything")
    job.wait_until_closed()
    for address in (process.port, link_of(process)):
        (call,) = call_as_stranger(debug, address)
        assert b"only the user who opened it" in reply_to(call, hello(""))
    check_the_owner_still_debugs(debug, process)
    assert list(debug.folder.iterdir()) == []


def test_a_token_lets_another_user_in_and_shows_in_no_log_or_process_list(debug):
    log = debug.folder / "logs"
    process = listen(debug, env={"DAPDBG_TOKEN": TOKEN}, flags=["--log-to", log])
    for guess, why in (("", "needs a token"), (TOKEN[:-1], "is wrong"), (TOKEN * 2, "is wrong")):
        with pytest.raises(RequestError, match=why):
            stranger(debug, process.port).request("attach", token=guess)
        assert why.encode() in reply_to(call_as_stranger(debug, process.port)[0], hello(guess))

    job = stranger(debug, process.port)
    job.request("attach", token=TOKEN)
    stop = job.configure(break_at="visit").next_stop()
    assert stop.evaluate(f"len('{'x' * 100_000}')") == "100000"
    commands = [Path(f"/proc/{pid}/cmdline").read_text() for pid in debug.living_processes()]
    logged = "".join(path.read_text() for path in debug.folder.rglob("*") if path.is_file())
    assert '"attach"' in logged
    assert TOKEN not in logged + "".join(commands) + str(job.messages)


def test_a_connection_gets_one_guess_and_little_room(debug):
    process = listen(debug, env={"DAPDBG_TOKEN": TOKEN})
    guesser, talker = call_as_stranger(debug, process.port, 2)
    guesses = framed("initialize") + framed("attach", token="no") + framed("attach", token=TOKEN)
    assert reply_to(guesser, guesses).count(b'"type":"response"') == 2
    assert b"65536 bytes before its token" in reply_to(talker, framed("x" * 66_000))
    check_the_owner_still_debugs(debug, process)


def test_http_a_scan_and_silence_run_nothing_and_take_nobodys_place(debug):
    process = listen(debug)
    address = ("127.0.0.1", process.port)
    body = framed("initialize") + framed("attach") + framed("configurationDone")
    post = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body)
    for probe in (post + body, b"\x16\x03\x01\x02\x00\x01\n", b"\0\0\0\1\xff"):
        assert b'"response"' not in reply_to(socket.create_connection(address), probe)
    socket.create_connection(address).close()

    with contextlib.ExitStack() as stack:
        on_port = [stack.enter_context(socket.create_connection(address)) for _ in range(65)]
        on_link = list(map(stack.enter_context, call_as_stranger(debug, link_of(process), 257)))
        for oldest in (on_port[0], on_link[0]):
            oldest.settimeout(25)  # Sooner than silence alone would end it.
            assert oldest.recv(1) == b""
        check_the_owner_still_debugs(debug, process)


def test_input_past_a_limit_is_refused_by_name_in_little_memory(debug):
    process = listen(debug)
    address = ("127.0.0.1", process.port)
    for data, why in (
        (b"A" * 5000, b"header is longer than 4096 bytes"),
        (b"Content-Length: 16777217\r\n\r\n", b"limit of 16777216 bytes"),
        (b"Content-Length: 99999999999999999999\r\n\r\n", b"not a number of bytes"),
        (b"Content-Length: 9000000\r\n\r\n" + b"[" * 9_000_000 + b"?\n", b"nested deeper than 64"),
    ):
        assert why in reply_to(socket.create_connection(address), data)

    job = debug.connect(process.port)
    long_list = job.send_unchecked("initialize", unused=[{}] * 100_000, text="[" * 100 + '\\"{')
    assert job.response(long_list)["supportsLogPoints"]
    assert peak_megabytes(adapter_pid(debug)) < 150
    check_the_owner_still_debugs(debug, process)
