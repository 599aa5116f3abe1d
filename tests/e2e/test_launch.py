import os

import pytest
from harness import PROGRAMS, RequestError, both_backends, every_python, interpreter

SCRIPT = PROGRAMS / "about_itself.py"
WAYS = {
    "program": ({"program": str(SCRIPT)}, [SCRIPT]),
    "module": ({"module": "about_itself"}, ["-m", "about_itself"]),
    "code": ({"code": SCRIPT.read_text()}, ["-c", SCRIPT.read_text()]),
}


@every_python
@pytest.mark.parametrize("way", WAYS)
def test_the_program_sees_what_it_would_without_us(debug, way):
    attributes, words = WAYS[way]
    for arguments in (["two words", "--flag"], ["fail"]):
        plain = debug.start(debug.python, *words, *arguments, cwd=PROGRAMS)
        job = debug.launch(args=arguments, cwd=str(PROGRAMS), filters=[], **attributes)
        assert (job.finish(), job.stdout, job.stderr) == (plain.finish(), plain.out, plain.err)

    run = debug.start(*debug.command, "--listen", "0", *words, *arguments, cwd=PROGRAMS)
    assert (run.finish(), run.out, run.err.partition("\n")[2]) == (1, plain.out, plain.err)


@both_backends
@pytest.mark.parametrize("way", WAYS)
def test_stop_on_entry(debug, way):
    stop = debug.launch(cwd=str(PROGRAMS), stopOnEntry=True, **WAYS[way][0]).next_stop()
    assert (stop.reason, stop.line, stop.evaluate("__name__")) == ("entry", 1, "'__main__'")


def test_no_debug_runs_without_the_runtime(debug):
    job = debug.launch(
        debug.write("main.py", "import sys\nprint('dapdbg' in sys.modules)\n"),
        break_at=2,
        noDebug=True,
    )
    assert (job.finish(), job.stdout, job.breakpoints[0]["verified"]) == (0, "False\n", False)


@both_backends
def test_cwd_env_env_file_and_args_as_one_string(debug):
    debug.write(
        "settings/.env", '\ufeff# comment\r\nexport A=file\r\nB="two ${A}" # note\r\nC=lost\r\n'
    )
    job = debug.launch(
        code="import os, sys\n"
        "print(os.getcwd(), [*map(os.getenv, [*'ABC', 'HOME'])], sys.argv[1:])",
        cwd=str(debug.folder / "settings"),
        envFile=".env",
        env={"C": "env", "HOME": None},
        args="--name 'a b'",
    )
    assert job.finish() == 0
    assert (
        job.stdout
        == f"{debug.folder}/settings ['file', 'two file', 'env', None] ['--name', 'a b']\n"
    )


def test_python_names_another_interpreter_and_its_arguments(debug):
    code = (
        "from sys import *; print(version_info[:2], flags.optimize, flags.dev_mode); breakpoint()"
    )
    job = debug.launch(code=code, python=[interpreter("3.10"), "-O"], pythonArgs=["-X", "dev"])
    assert len(list(job.stops())) == 1
    assert (job.stdout, job.stderr) == ("(3, 10) 1 True\n", "")


@both_backends
def test_output_is_whole_and_in_order_and_includes_c_code(debug):
    program = debug.write(
        "noisy.py",
        "import ctypes, os\n"
        "for n in range(20000): print(n, 'é€')\n"
        "for byte in '😀'.encode() + b'\\xff': os.write(2, bytes([byte]))\n"
        "libc = ctypes.CDLL(None); libc.puts(b'from C'); libc.fflush(None)\n"
        "pass\n",
    )
    job = debug.launch(program, break_at=5)
    job.next_stop()
    assert job.stdout == "".join(f"{n} é€\n" for n in range(20000)) + "from C\n"
    assert job.stderr == "😀\ufffd"


@both_backends
@pytest.mark.parametrize(
    ("console", "kind"), [("integratedTerminal", "integrated"), ("externalTerminal", "external")]
)
def test_a_terminal_console_has_working_input(debug, console, kind):
    job = debug.adapter(supportsRunInTerminalRequest=True)
    job.program = debug.write(
        "ask.py", "name = input()\nprint('hello', name)\nraise SystemExit(4)\n"
    )
    launch = job.send("launch", program=str(job.program), console=console, redirectOutput=True)
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", 0) as keys, open(terminal) as typed:
        process = debug.run_in_terminal(job, stdin=typed)
        assert process.kind == kind
        job.response(launch)
        job.configure(break_at=2)
        keys.write(b"Ada\n")
        assert [stop.locals["name"] for stop in job.stops()] == ["'Ada'"]
    assert (job.finish(), job.stdout) == (4, "hello Ada\n")
    assert (process.finish(), process.out) == (4, "hello Ada\n")


@both_backends
def test_restart_runs_the_program_again_with_the_same_breakpoints(debug):
    job = debug.launch(
        "counting.py", args=["worker"], break_at={"at": "square", "hitCondition": "3"}
    )
    first_pid = job.next_stop().evaluate("multiprocessing.current_process().pid")
    job.request("restart")
    stop = job.next_stop()
    assert (
        stop.locals["i"] == "2"
        and stop.evaluate("multiprocessing.current_process().pid") != first_pid
    )
    stop.resume()
    assert job.finish() == 0


@both_backends
@pytest.mark.parametrize(("handler", "status"), [("signal.SIG_DFL", 143), ("signal.SIG_IGN", 137)])
def test_terminate_asks_and_then_insists(debug, handler, status):
    job = debug.launch(
        code=f"import signal; signal.signal(15, {handler}); breakpoint(); signal.pause()"
    )
    job.next_stop()
    job.request("terminate")
    assert job.finish() == status


@pytest.mark.parametrize("ends", [True, False])
def test_disconnect_ends_a_launched_job_unless_told_not_to(debug, ends):
    job = debug.launch(
        code="import time; breakpoint(); time.sleep(0.2)\n"
        "print('x' * 10**6); open('finished', 'w')",
        cwd=str(debug.folder),
    )
    job.next_stop()
    job.request("disconnect", **({} if ends else {"terminateDebuggee": False}))
    assert job.process.wait() == 0
    assert (debug.folder / "finished").exists() != ends


@both_backends
@pytest.mark.parametrize("more", [[], ["-n", "2"]], ids=["plain", "xdist"])
def test_pytest_stops_in_tests_with_rewritten_assertions(debug, more):
    job = debug.adapter()
    job.program = debug.write(
        "test_sums.py",
        "import pytest\n@pytest.mark.parametrize('n', [1, 2])\n"
        "def test_sum(n):\n    total = n + 1\n    assert total == 2\n",
    )
    job.request(
        "launch",
        module="pytest",
        args=["-q", *more],
        cwd=str(debug.folder),
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "xdist.plugin"},
    )
    seen = [stop.locals for stop in job.configure(break_at=5).stops()]
    assert sorted(seen, key=str) == [{"n": "1", "total": "2"}, {"n": "2", "total": "3"}]
    assert job.finish() == 1 and "assert 3 == 2" in job.stdout


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"program": "/no/such.py"}, "/no/such.py: no such file"),
        ({}, "exactly one of"),
        ({"code": "1", "cwd": "/no/such"}, "/no/such: no such folder"),
        ({"code": "1", "python": "/no/python"}, "/no/python: no such executable"),
        ({"code": "1", "python": "/bin/true"}, "must be CPython 3.10 to 3.15"),
        ({"code": "1", "args": {"a": 1}}, "`args` must be a list of strings"),
        ({"code": "1", "console": "tty"}, "`console` must be"),
    ],
)
def test_a_bad_launch_names_its_cause_and_can_be_tried_again(debug, attributes, cause):
    job = debug.adapter()
    with pytest.raises(RequestError, match=cause):
        job.request("launch", **attributes)
    job.request("launch", code="print('second try')")
    assert (job.configure().finish(), job.stdout) == (0, "second try\n")


def test_an_unsupported_python_is_named(debug):
    with pytest.raises(RequestError, match=r"is not supported: it is Python 3\.9"):
        debug.launch(code="print('ran')", python=interpreter("3.9"))
