"""What a program can ask for, through `import dapdbg` and through pdb."""

import socket

import pytest
from harness import both_backends, every_place

CASES = "python_api_cases.py"


def check_python_api(job, process):
    assert [(stop.mark, stop.locals.get("connected")) for stop in job.stops()] == [
        ("call", "True"),
        ("child", None),
    ]
    assert (job.finish(), process.finish(), process.err) == (0, 0, "")


@pytest.mark.parametrize("python", ["3.10", "3.11", "3.12", "3.14t", "3.15"])
def test_it_listens_from_any_thread(debug):
    process = debug.plain("python_api.py", env=debug.installed)
    process.read_until("before: False")
    process.port = int(process.read_until(r"port (\d+)")[1])
    check_python_api(debug.attach(process, break_at="child"), process)


@both_backends
def test_it_connects_to_a_client_that_listens(debug):
    with socket.create_server(("127.0.0.1", 0)) as server:
        process = debug.plain("python_api.py", server.getsockname()[1], env=debug.installed)
        job = debug.adopt(server.accept()[0])
    job.program = process.program
    job.initialize()
    job.request("attach")
    check_python_api(job.configure(break_at="child"), process)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("listen('5678')", "expected a port"),
        ("wait_for_client()", "before wait_for_client"),
        ("listen(PORT)", "in use"),
        ("trigger_exception_handler(KeyError)", "expected an exception"),
        ("configure(subprocess=False)", "there is no property 'subprocess', only subProcess"),
        ("configure({'subProcess': 'no'})", "subProcess must be a bool"),
        ("log_to('/no/such/log'); dapdbg.listen(0)", "cannot write the log to /no/such/log"),
    ],
)
def test_it_names_the_cause(debug, call, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code = f"import dapdbg; PORT = {taken.getsockname()[1]}; dapdbg.{call}"
        process = debug.start(debug.python, "-c", code, env=debug.installed)
        assert process.finish() == 1 and cause in process.err


def test_it_takes_debugpys_options(debug):
    process = debug.plain(CASES, "main", "options", debug.folder, env=debug.installed)
    process.port = int(process.read_until(r"gave up on port (\d+)")[1])
    job = debug.attach(process, break_at="child")
    assert [stop.locals["name"] for stop in job.stops()] == ["'followed'"]
    assert (process.finish(), process.out) == (0, "forked\nspawned\nfollowed\n")
    (log,) = debug.folder.glob("dapdbg-*.log")
    assert "setBreakpoints" in log.read_text()


def test_it_logs_to_a_stream_even_if_that_is_a_socket(debug):
    code = "import dapdbg, sys; dapdbg.log_to(sys.stderr); print(dapdbg.listen(0)[1], flush=True)"
    ours, theirs = socket.socketpair()
    with ours, theirs, ours.makefile() as log:
        command = [debug.python, "-c", code + "; input()"]
        process = debug.start(*command, env=debug.installed, stderr=theirs)
        debug.connect(int(process.stdout.readline())).initialize()
        assert process.read_until("initialize", log)


def test_it_keeps_the_stream_that_it_logs_to_open(debug):
    code = (
        "import dapdbg; dapdbg.log_to(open('log', 'w')); out = open('out', 'w'); dapdbg.listen(0)"
    )
    assert debug.start(debug.python, "-c", code, env=debug.installed).finish() == 0
    assert "joined" in (debug.folder / "log").read_text()
    assert (debug.folder / "out").read_text() == ""


@both_backends
@every_place
def test_a_thread_can_pass_breakpoints_for_a_while(debug, place):
    job = debug.launch(CASES, args=[place, "tracing"], break_at="visit")
    assert [stop.locals["name"] for stop in job.stops()] == [
        "'other'",
        "'forked'",
        "'on'",
        "'again'",
    ]


@both_backends
@every_place
@pytest.mark.parametrize("filters", [["uncaught"], []], ids=["filter", "no-filter"])
def test_a_caught_exception_is_shown_where_it_was_raised(debug, place, filters):
    job = debug.launch(CASES, args=[place, "caught"], filters=filters)
    seen = [(stop.mark, stop.locals["name"], stop.event["text"]) for stop in job.stops()]
    names = ["filtered"] * len(filters) + ["forced", "handled", "traceback"]
    assert seen[:-2] == [("raise", repr(name), f"KeyError: {name!r}") for name in names]
    assert [each[:2] for each in seen[-2:]] == [("raise", "'kept'")] * 2
    assert (job.finish(), job.stdout) == (0, "None {}\n")
