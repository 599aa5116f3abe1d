import json
import socket

import pytest
from harness import PROGRAMS, both_backends, line_of
from harness.places import CACHE
from harness.pycharm import (
    BREAKPOINT,
    EXCEPTION,
    RAISED,
    RESUME,
    RETURNED,
    STEP_INTO,
    STEP_INTO_MY_CODE,
    STEP_OUT,
    STEP_OVER,
    PyCharm,
    RefusedError,
)
from pycharm_scenario import TOUR, Scenario, named

REAL_PYDEVD = CACHE / "pydevd-pycharm" / "pydevd.py"


@pytest.fixture
def ide(debug):
    server = PyCharm()
    yield server
    server.close()


def start(debug, ide, program, *arguments, break_at=(), **options):
    """Returns the process, which runs once the test has called `ide.run()`."""
    address = f"127.0.0.1:{ide.port}"
    process = debug.start(*debug.command, "--pydevd", address, program, *arguments, **options)
    assert ide.accept() == "@@BUILD_NUMBER@@"
    for mark in break_at:
        ide.set_breakpoint(program, line_of(program, mark))
    return process


def stop_in(debug, ide, source):
    """Runs a program to its line that is marked `here`."""
    process = start(debug, ide, debug.write("program.py", source), break_at=["here"])
    ide.run()
    return process, ide.next_stop()


def play_tour(debug, *debugger):
    ide = PyCharm()
    try:
        process = debug.start(
            *debugger, "--client", "127.0.0.1", "--port", ide.port, "--file", TOUR
        )
        seen = Scenario(ide).play()
    finally:
        ide.close()
    return {**seen, "exit": (process.finish(), process.out)}


@both_backends
def test_the_ide_reads_the_same_from_dapdbg_as_from_pydevd(debug):
    assert REAL_PYDEVD.exists(), f"{REAL_PYDEVD} is missing: run `make setup`"
    theirs = play_tour(debug, debug.python, REAL_PYDEVD)
    ours = play_tour(debug, *debug.command)
    assert theirs["exit"] == (1, "values: 32 eight\nwalked to 12\n")
    assert list(ours) == list(theirs)
    for point in theirs:
        assert ours[point] == theirs[point], point


def test_workers_share_the_connection_and_no_hit_is_lost_to_a_slow_resume(debug, ide):
    program = PROGRAMS / "pycharm_loader.py"
    process = start(debug, ide, program, break_at=["getitem", "batch"])
    ide.run()
    indices, workers = [], set()
    for _ in range(8):
        stop = ide.next_stop()
        assert (stop.thread.reason, stop.frame.name) == (BREAKPOINT, "__getitem__")
        indices.append(int(stop.evaluate("index").value))
        workers.add(stop.name)
        # The rest of one Resume arrives after the next worker's hit could have been shown.
        others = ide.alive - {stop.thread.id}
        ide.send(RESUME, stop.thread.id)
        ide.sync()
        for thread in others:
            ide.send(RESUME, thread)
    assert (sorted(indices), len(workers)) == (list(range(8)), 2)

    stop = ide.next_stop()
    batch = stop.evaluate("batch")
    assert (batch.type, batch.shape) == ("Tensor", "(8, 2, 2)")
    view = stop.array("batch.3")  # How the IDE spells a tensor's row.
    assert (view["slice"], view["cells"]) == ("batch[3]", [["3.00000"] * 2] * 2)
    assert stop.array("batch.bfloat16()")["slice"] == "batch.bfloat16()[0]"
    with pytest.raises(RefusedError, match="has no values to view: no data"):
        stop.array("batch.to('meta')")
    ide.resume()
    assert (process.finish(), process.out) == (0, "112.0\n")


def test_a_native_thread_stops_and_pause_shows_a_blocked_one(debug, ide):
    program = PROGRAMS / "pycharm_native.py"
    process = start(debug, ide, program, break_at=["callback"])
    ide.run()
    stop = ide.next_stop()
    assert (stop.frame.name, len(stop.thread.frames)) == ("callback", 1)
    assert stop.name != "MainThread"
    ide.resume()
    debug.gate.await_arrival()
    ide.wait_until(lambda: not ide.suspended)
    ide.pause()
    stacks = {stop.name: [frame.name for frame in stop.thread.frames] for stop in ide.all_stops(2)}
    assert stacks.pop("MainThread")[-1] == "<module>"
    assert [stack[-1] for stack in stacks.values()] == ["callback"]
    debug.gate.open()  # The blocked thread parks as soon as it can, and is shown anew.
    stop = ide.next_stop()
    assert named(stop.up(-1).variables(), "index").value == "0"
    ide.resume()
    assert process.finish() == 0


def test_only_step_into_enters_a_library(debug, ide):
    _, stop = stop_in(debug, ide, "import json\njson.dumps(1)  # @here\njson.dumps(2)\npass\n")
    stop = stop.step(STEP_INTO_MY_CODE)
    assert (stop.frame.name, stop.frame.line) == ("<module>", 3)
    stop = stop.step(STEP_INTO)
    assert stop.frame.name == "dumps"
    stop = stop.step(STEP_OVER).step(STEP_OUT)
    assert (stop.frame.name, stop.frame.line) == ("<module>", 3)


def test_the_nearest_exception_breakpoint_is_named_and_a_false_condition_keeps_a_step(debug, ide):
    source = """\
import json
def quiet():
    try:
        {}["absent"]
    except KeyError:
        pass
quiet()  # @here
json.loads("{")
"""
    process, stop = stop_in(debug, ide, source)
    ide.set_exception_breakpoint("builtins.KeyError", "__exception__[1].args == ()", on_raise=True)
    ide.set_exception_breakpoint("json.decoder.JSONDecodeError", on_raise=True, on_termination=True)
    ide.set_exception_breakpoint("BaseException", on_termination=True)
    stop = stop.step(STEP_OVER)
    assert (stop.thread.reason, stop.frame.line) == (STEP_OVER, 8)
    for reason in (RAISED, EXCEPTION):
        stop = stop.step(RESUME)
        assert (stop.thread.reason, stop.frame.line) == (reason, 8)
        assert stop.thread.message == "python-json.decoder.JSONDecodeError"
    ide.resume()
    assert process.finish() == 1


def test_values_are_reached_by_the_paths_and_expressions_that_the_ide_makes_up(debug, ide):
    source = """\
import collections
class Lazy:
    @property
    def costly(self):
        print("ran")
        return 7
def make():
    return [4, 5]
def main():
    ordered = collections.OrderedDict({"a.1": [1], (2, 3): "tuple key"})
    lazy, odd = Lazy(), "str: \\x00\\udc80%+"
    make()  # @here
    print(ordered["a.1"], sorted(locals()))
main()
"""
    process, stop = stop_in(debug, ide, source)
    assert stop.evaluate("odd").value == "str: \x00\\udc80%+"
    assert len(stop.evaluate("list(range(999))").value) >= 256  # Or the IDE offers no "View".
    entries = stop.children("ordered")
    assert [entry.label for entry in entries] == ["'a.1'", "(2, 3)", "__len__"]
    assert stop.assign(f"ordered.{entries[0].name}[0]", "9").value == "9"
    assert named(stop.children("lazy"), "costly").value == "<property>"
    assert ide.output["stdout"] == ""
    assert stop.children("lazy", "costly")[0].value == "7"
    watch = stop.keep("ordered")
    ide.show_return_values(True)
    stop = stop.step(STEP_OVER)
    assert [(v.name, v.value) for v in stop.variables(RETURNED)] == [("make", "[4, 5]")]
    assert stop.children("make")[1].value == "5"
    assert stop.evaluate('__pydevd_ret_val_dict["make"][0]').value == "4"
    assert "isErrorOnEval" in stop.evaluate(watch).flags
    ide.resume()
    assert (process.finish(), process.out) == (0, "ran\n[9] ['lazy', 'odd', 'ordered']\n")


def test_odd_arrays_are_viewed_and_a_huge_one_only_in_windows(debug, ide):
    _, stop = stop_in(debug, ide, "import numpy as np\npass  # @here\n")
    assert stop.array("np.ma.array([1, 2], mask=[0, 1])")["cells"] == [["1"], ["--"]]
    assert stop.array("np.array(3)")["cells"] == [["3"]]
    assert "cells" not in stop.array("np.zeros((0, 3))")
    view = stop.array("np.array([[np.nan, -np.inf, 2]])", format="%d")
    assert (view["cells"], view["min"], view["max"]) == ([["nan", "-inf", "2"]], "2.0", "2.0")
    huge = "np.eye(1001, dtype=int)"
    assert stop.array(huge, start=(1000, 999), size=(5, 5))["cells"] == [["0", "1"]]
    with pytest.raises(RefusedError, match="1001 by 1001 cells are over the limit of 1,000,000"):
        stop.array(huge)


def test_bad_requests_are_answered_and_the_session_goes_on(debug, ide):
    process, stop = stop_in(debug, ide, "x = 1\nprint(x)  # @here\n")
    scope = stop.thread.id, stop.frame.id, "FRAME"
    for request, complaint in [
        ((211, *scope, "x", "DF_INFO"), "does not support pydevd's command 211"),
        ((114, stop.thread.id), "the frame id is missing"),
        ((114, stop.thread.id, "999", "FRAME", 0), "there is no frame 999"),
        ((110, *scope, 0, "x", "y"), "y is no longer there"),
        ((115, *scope, "1 / 0", 1, ""), "ZeroDivisionError"),
        ((143, 0, 0, -1, -1, "%", *scope, 0, "x"), "int is not an array"),
        ((127, "nobody", 1, None), "not suspended"),
        ((124, "/absent.py"), "absent.py"),
    ]:
        with pytest.raises(RefusedError, match=complaint):
            ide.ask(*request)
    assert stop.console("raise SystemExit") == (False, True)
    ide.send(121, *scope, "print('looping')\nwhile True: pass")
    ide.wait_until(lambda: "looping" in ide.output["stdout"])
    ide.send(212)
    assert stop.evaluate("x").value == "1"

    ide.write(b"GET / HTTP/1.1\r\n")
    ide.wait_for_hangup()
    assert "dapdbg: not a line of pydevd's protocol" in ide.output["stderr"]
    assert (process.finish(), process.out) == (0, "1\n")


def test_paths_are_mapped_and_output_is_copied(debug, ide):
    source = (
        "\n\ndef f():\r\n\r\n    print('a+b', file=sys.stderr)\r\nimport sys\r\nf()\r\nprint('é')"
    )
    program = debug.write("née 100%+&/job.py", source)
    (debug.folder / "link").symlink_to(program.parent)
    mappings = json.dumps([["C:\\née 100%+&", str(debug.folder / "link")]])
    environment = {"PATHS_FROM_ECLIPSE_TO_PYTHON": mappings}
    process = start(debug, ide, program, env=environment)
    local = "C:\\née 100%+&\\job.py"
    ide.run()  # It may overtake the first breakpoints.
    ide.set_breakpoint(local, 4)
    stop = ide.next_stop()
    assert [(frame.file, frame.line) for frame in stop.thread.frames] == [(local, 4), (local, 7)]
    assert ide.source(local).splitlines()[2] == "def f():"
    ide.resume()
    ide.wait_for_hangup()
    assert ide.output == {"stdout": "é\n", "stderr": "a+b\n"}
    assert (process.finish(), process.out, process.err) == (0, "é\n", "a+b\n")


def test_the_program_runs_on_if_the_ide_leaves_before_run(debug, ide):
    debug.write("job.py", "import sys\nprint(sys.argv[1:])\nsys.exit(3)")
    flags = "--multiprocess", "--qt-support=auto", "--client", "127.0.0.1", "--port", ide.port
    process = debug.start(*debug.command, *flags, "--module", "--file", "job", "--port", "1")
    ide.accept()
    ide.disconnect()
    assert (process.finish(), process.out, process.err) == (3, "['--port', '1']\n", "")


def test_settrace_connects_suspends_and_connects_again(debug, ide):
    source = f"""\
import multiprocessing, sys
from dapdbg import pydevd
def work():
    pydevd.settrace(port=1)
pydevd.settrace("localhost", port={ide.port}, stdoutToServer=True)
print("out"), print("err", file=sys.stderr)
worker = multiprocessing.get_context("fork").Process(target=work)
worker.start(), worker.join()
pydevd.stoptrace()
pydevd.settrace(port="{ide.port}", suspend=False, patch_multiprocessing=True)
print("again")  # @again
"""
    program = debug.write("job.py", source)
    process = debug.plain(program, env=debug.installed)
    ide.accept()
    ide.run()
    assert ide.next_stop().frame.line == 5
    ide.resume()
    assert ide.next_stop().frame.name == "work"
    ide.resume()
    ide.wait_for_hangup()
    assert ide.output == {"stdout": "out\n", "stderr": ""}

    ide.disconnect()
    ide.accept()
    ide.set_breakpoint(program, line_of(program, "again"))
    ide.run()
    assert ide.next_stop().thread.reason == BREAKPOINT
    ide.disconnect()
    assert (process.finish(), process.out, process.err) == (0, "out\nagain\n", "err\n")


def test_what_cannot_start_says_why(debug):
    def complaint(*command, **options):
        process = debug.start(*command, **options)
        assert process.finish() != 0
        return process.err

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        command = *debug.command, "--pydevd", port, "-c", "pass"
        assert "Connection refused. Is PyCharm's Python Debug Server" in complaint(*command)
        mappings = {"PATHS_FROM_ECLIPSE_TO_PYTHON": "/a=/b"}
        assert "must be JSON" in complaint(*command, env=mappings)
        code = f"from dapdbg import pydevd; pydevd.settrace(port={port})"
        assert "ConnectionError" in complaint(debug.python, "-c", code, env=debug.installed)

        deaf.listen()
        process = debug.start(*command)
        with deaf.accept()[0] as stranger:
            stranger.sendall(b"Content-Length: 2\r\n\r\n{}")
            assert process.finish() == 1
        assert "it is not PyCharm's Python Debug Server" in process.err
    assert "needs a program" in complaint(*debug.command, "--pydevd", "1")
    assert "--port" in complaint(*debug.command, "--client", "localhost", "--file", "x.py")


def test_a_watch_expands_in_a_method(debug, ide):
    source = "class Box:\n    def put(self, x):\n        pass  # @here\nBox().put(2)\n"
    _, stop = stop_in(debug, ide, source)
    assert named(stop.children(stop.keep("[x, 3]")), "0").value == "2"


def test_a_crash_stops_on_the_python_line_with_its_stack_in_the_console(debug, ide):
    program = PROGRAMS / "crashes.py"
    process = start(debug, ide, program, "crash")
    ide.set_exception_breakpoint("BaseException", on_termination=True)
    ide.run()
    stop = ide.next_stop()
    assert (stop.frame.name, stop.frame.line) == ("load", line_of(program, "load"))
    assert named(stop.variables(), "index").value == "7321"
    assert named(stop.children("photo"), "size").value == "(640, 480)"
    assert stop.evaluate("scale").value == "0.5"
    ide.wait_until(lambda: "SIGSEGV" in ide.output["stderr"])
    assert "in codec::decode(int const volatile*) (libcrashing.so)\n" in ide.output["stderr"]
    ide.resume()
    assert process.finish() == -11
