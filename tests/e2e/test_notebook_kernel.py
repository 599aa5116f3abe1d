"""The kernel, under a scripted front end. tests/editors/test_jupyterlab.py has a real one."""

import json
import os
import signal

from harness.jupyter import (
    VSCODE,
    Notebook,
    every_ipykernel,
    install_kernel,
    jupyter_home,
    jupyter_python,
    marked,
)

POOL = """\
import multiprocessing, threading

def invert(number):
    pair = [number, 1]  # @pair
    return pair[1] / number  # @divide

def in_pool(*numbers):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.map(invert, numbers)
"""


def stopped_in_pool(debug, ipykernel):
    notebook = Notebook(debug, ipykernel)
    notebook.turn_on_debugger()
    notebook.break_at(POOL, "divide")
    notebook.run(POOL)
    cell = notebook.start("in_pool(4)")
    return notebook, cell, notebook.next_stop()


def evaluate(notebook, stop, expression, **more):
    asked = {"expression": expression, "frameId": stop["frameId"], "context": "repl", **more}
    return notebook.request("evaluate", **asked)["result"]


def test_install(debug):
    spec = install_kernel(debug, "newest")
    assert spec["argv"][0] == jupyter_python("newest")
    assert (spec["display_name"], spec["metadata"]["debugger"]) == ("Python 3 (dapdbg)", True)

    def install(*flags, python=None):
        environment = {**jupyter_home(debug), "DAPDBG_PYTHON": python or jupyter_python("oldest")}
        process = debug.start(*debug.command, "kernel", "install", *flags, env=environment)
        return process.finish(), process.out + process.err

    assert install("--prefix", "lab é", "--name", "vision")[0] == 0
    assert (debug.folder / "lab é/share/jupyter/kernels/vision/kernel.json").exists()
    for flags, python, words in [
        (["--name", "a/b"], None, "Invalid kernel name 'a/b'"),
        (["--prefix", debug.write("file", "")], None, "Not a directory"),
        ([], debug.python, "-m pip install ipykernel"),
    ]:
        status, text = install(*flags, python=python)
        assert status == 1 and words in text and "Traceback" not in text


def test_a_kernel_whose_debugger_stays_off_has_nothing_of_ours_running(debug):
    notebook = Notebook(debug)
    assert notebook.request("debugInfo")["isStarted"] is False  # JupyterLab asks at once.
    said = notebook.run(
        "import json, os, sys\n"
        "ours = sorted(name for name in sys.modules if name.startswith('dapdbg'))\n"
        "print(json.dumps([ours, [name for name in os.environ if name == 'DAPDBG_LINK']]))"
    )
    loaded = ["", "._loader", ".notebook", ".notebook.cells", ".notebook.kernel"]
    assert json.loads(said) == [[f"dapdbg{name}" for name in loaded], []]
    assert debug.living_processes() == [notebook.process.pid]
    assert not list((debug.folder / "jupyter/tmp").iterdir())


@every_ipykernel
def test_a_worker_stops_at_a_breakpoint_and_for_its_failure(debug, ipykernel):
    notebook, cell, stop = stopped_in_pool(debug, ipykernel)
    assert stop["line"] == marked(POOL, "divide")
    names = [each["name"] for each in stop["frames"]]
    assert names[0] == "invert" and names[-2:] == ["in_pool", "<module>"]
    assert all(each["source"]["path"] for each in stop["frames"])
    assert notebook.scope(stop, "Pipeline")["task"]["value"] == "'invert'"
    assert notebook.scope(stop)["pair"].keys().isdisjoint({"type"})  # It would hide the value.
    copy = {"srcFrameId": stop["frameId"], "dstVariableName": "kept"}
    notebook.request("copyToGlobals", srcVariableName="pair", **copy)
    evaluate(notebook, stop, "lock = threading.Lock()")
    assert "pickle" in notebook.refusal("copyToGlobals", srcVariableName="lock", **copy)
    notebook.resume()
    assert "cannot copy `lock`" in notebook.finish(cell)["output"]
    assert notebook.run("kept") == "[4, 1]"

    notebook.break_at(POOL)
    cell = notebook.start("in_pool(0)")
    stop = notebook.next_stop()
    assert (stop["reason"], notebook.scope(stop)["number"]["value"]) == ("exception", "0")
    notebook.resume()
    reply = notebook.finish(cell)
    assert reply["ename"] == "ZeroDivisionError"
    assert "dapdbg stopped ForkPoolWorker" in reply["output"]

    notebook.request("setExceptionBreakpoints", filters=["passWorker"])
    assert notebook.finish(notebook.start("in_pool(0)"))["output"] == ""
    assert notebook.finish(notebook.start("invert(0)"))["output"] == ""

    notebook.request("setExceptionBreakpoints", filters=["uncaught"])
    for code in ("invert(0)", "in_pool(0)"):  # Each stops once.
        cell = notebook.start(code)
        assert notebook.next_stop()["frames"][0]["name"] == "invert"
        notebook.resume()
        assert notebook.finish(cell)["ename"] == "ZeroDivisionError"
    assert not notebook.has_event("stopped")


def test_breakpoints_follow_an_edited_cell(debug):
    notebook = Notebook(debug)
    first = "\n\ndef f(x):\n    y = x + 1  # @y\n    z = 0  # @z\n    return y  # @return\n"
    notebook.run(first, cell_id="a")  # Before the debugger is on.
    notebook.turn_on_debugger()
    notebook.break_at(first, "y", "z", "return")

    def lines_stopped_at():
        cell, lines = notebook.start("f(1)"), []
        while "return" not in lines:
            stop = notebook.next_stop()
            text = notebook.request("source", source={"path": stop["path"]})["content"]
            lines.append(text.split("\n")[stop["line"] - 1].partition("# @")[2])
            notebook.resume()
        notebook.finish(cell)
        return lines

    assert lines_stopped_at() == ["y", "z", "return"]
    second = (
        "%precision 3\ndef f(x):\n    '''New.'''\n\n\n    y = x + 2  # @y\n    return y  # @return"
    )
    for text in (second, "\n" + second):
        notebook.run(text, cell_id="a")
        assert lines_stopped_at() == ["y", "return"]
        (listed,) = notebook.request("debugInfo")["breakpoints"]
        assert listed["source"] == notebook.request("dumpCell", code=text)["sourcePath"]
        assert listed["breakpoints"] == [{"line": marked(text, it)} for it in ("y", "return")]

    # What the front end has set for the new text stands.
    assert all(each["verified"] for each in notebook.break_at(second + "\n", "return"))
    notebook.run(second + "\n", cell_id="a")
    assert lines_stopped_at() == ["return"]


@every_ipykernel
def test_steps_through_a_cell_that_awaits_and_no_further(debug, ipykernel):
    notebook = Notebook(debug, ipykernel)
    notebook.turn_on_debugger()
    code = "import asyncio\na = await asyncio.sleep(0.01, 1)  # @first\nb = a + 1\nprint(b)"
    assert notebook.break_at(code, "first")[0]["verified"]
    cell = notebook.start(code)
    for line in (2, 3, 4):
        stop = notebook.next_stop()
        assert (stop["line"], len(stop["frames"])) == (line, 1)
        notebook.request("next", threadId=stop["threadId"])
    assert notebook.finish(cell)["output"] == "2\n"
    assert notebook.run("b + 1") == "3"


@every_ipykernel
def test_a_pause_spares_the_kernel(debug, ipykernel):
    notebook = Notebook(debug, ipykernel)
    notebook.turn_on_debugger()
    # Nearly all of its time goes in the kernel's output code, part of it under a lock.
    cell = notebook.start(
        "go = not print('.', flush=True)\nwhile go:\n    print(end='', flush=True)"
    )
    notebook.await_output(cell, ".")
    for last in (False, False, True):
        notebook.request("pause", threadId=1)
        stop = notebook.next_stop()
        assert stop["reason"] == "pause"
        threads = notebook.request("threads")["threads"]
        assert [each["name"] for each in threads] == ["MainThread"]
        notebook.request("evaluate", expression=f"go = {not last}", context="repl")
        notebook.resume()
    assert notebook.finish(cell)["status"] == "ok"

    # The kernel's threads run this line for every message.
    path = notebook.run("import json; print(json.__file__, end='')")
    line = int(notebook.run("max(it[2] or 0 for it in json.dumps.__code__.co_lines())"))
    lines = [{"line": each} for each in range(line - 20, line + 1)]
    notebook.request("setBreakpoints", source={"path": path}, breakpoints=lines)
    assert notebook.run("print(1)") == "1\n"
    notebook.start("json.dumps(1)")
    assert [each["name"] for each in notebook.next_stop()["frames"]] == ["dumps", "<module>"]


@every_ipykernel
def test_interrupt_and_restart_at_a_stop(debug, ipykernel):
    notebook, cell, stop = stopped_in_pool(debug, ipykernel)
    endless = "print('began', flush=True)\nwhile True: pass"
    asked = notebook.send("evaluate", expression=endless, frameId=stop["frameId"], context="repl")
    notebook.await_output(cell, "began")
    notebook.interrupt()
    assert notebook.response(asked)["success"] is False
    assert notebook.finish(cell)["ename"] == "KeyboardInterrupt"
    notebook.next_event("continued")
    assert notebook.request("debugInfo")["stoppedThreads"] == []

    # A signal does not reach this thread.
    cell = notebook.start("t = threading.Thread(target=invert, args=[1]); t.start(); t.join()")
    notebook.next_stop()
    notebook.interrupt()
    notebook.finish(cell)
    notebook.next_event("continued")

    notebook.start("in_pool(4)")
    notebook.next_stop()
    assert notebook.shut_down() == 0
    assert not list((debug.folder / "jupyter/tmp").glob("ipykernel_*"))
    # The fixture fails the test if the adapter or a worker outlives the kernel.


def test_a_stopped_worker_does_not_outlive_a_kernel_that_is_killed(debug):
    notebook = Notebook(debug)
    notebook.turn_on_debugger()
    notebook.start("import os\nif os.fork() == 0:\n    breakpoint()\n    os._exit(0)\nos.wait()")
    notebook.next_stop()
    os.kill(notebook.process.pid, signal.SIGKILL)
    notebook.process.wait()  # Now the fixture kills nothing, and fails if anything stays.


def test_a_spawned_worker_and_workers_that_came_too_early(debug):
    helper = debug.write("helper.py", "def half(number):\n    return number / 2\n")
    notebook = Notebook(debug)
    notebook.run(POOL + "early = multiprocessing.get_context('fork').Pool(2)")
    notebook.turn_on_debugger()
    assert "running already are not debugged (2 of them)" in notebook.run("early.terminate()")
    notebook.request("setBreakpoints", source={"path": str(helper)}, breakpoints=[{"line": 2}])
    cell = notebook.start(
        "import helper\n"
        "with multiprocessing.get_context('spawn').Pool(1) as pool:\n"
        "    print(pool.apply(helper.half, [8]))"
    )
    stop = notebook.next_stop()
    rich = notebook.request("richInspectVariables", variableName="number", frameId=stop["frameId"])
    assert rich["data"] == {"text/plain": "8"}
    notebook.resume()
    assert notebook.finish(cell)["output"].endswith("4.0\n")


def test_a_listed_variable_is_still_freed_and_bad_requests_are_refused(debug):
    notebook = Notebook(debug)
    assert "debugger is off" in notebook.refusal("threads")
    notebook.turn_on_debugger()
    notebook.run(
        "import weakref\nclass Big: pass\nbig = Big(); big.rows = [1]; ref = weakref.ref(big)"
    )
    big = notebook.globals()["big"]
    assert notebook.children(big)["rows"]["value"] == "[1]"
    assert notebook.run("del big; print(ref())") == "None\n"
    assert "is gone" in notebook.refusal("variables", variablesReference=big["variablesReference"])
    assert "from its notebook" in notebook.refusal("terminate")
    assert "'code'" in notebook.refusal("dumpCell")
    assert "no request" in notebook.refusal("nonsense")
    notebook.request("disconnect", terminateDebuggee=True)
    assert notebook.run("1") == "1"


@every_ipykernel
def test_what_vs_code_sends(debug, ipykernel):
    """The order and the arguments are those of its Jupyter extension's source."""
    notebook = Notebook(debug, ipykernel)
    code = "\n\nimport json\ntext = json.dumps({'é': 1})  # @text\nprint(text)"
    for just_my_code in (True, False):  # Each run of a cell is a session of its own.
        assert "supportsTerminateRequest" not in notebook.request("initialize", **VSCODE)
        assert notebook.request("debugInfo")["stoppedThreads"] == []
        settings = {"type": "Python Kernel Debug Adapter", "name": "a.ipynb", "request": "attach"}
        notebook.request("attach", **settings, justMyCode=just_my_code, __mode=1, __cellIndex=0)
        notebook.next_event("initialized")
        path = notebook.request("dumpCell", code=code)["sourcePath"]
        # It takes the blank lines off by itself.
        notebook.request("setBreakpoints", source={"path": path}, breakpoints=[{"line": 2}])
        notebook.request("setExceptionBreakpoints", filters=["uncaught", "worker"])
        assert notebook.run("import debugpy\ndebugpy.debug_this_thread()") == ""
        notebook.request("setPydevdSourceMap", source={"path": "a.py"}, pydevdSourceMaps=[])
        notebook.request("configurationDone")
        cell = notebook.start(code)
        stop = notebook.next_stop()
        assert (stop["path"], stop["line"]) == (path, 2)
        assert evaluate(notebook, stop, "'[\"a\"]'", format={"rawString": True}) == '["a"]'
        notebook.request("stepIn", threadId=stop["threadId"])
        stop = notebook.next_stop()
        assert stop["frames"][0]["name"] == ("<module>" if just_my_code else "dumps")
        notebook.request("continue", threadId=stop["threadId"])
        assert notebook.finish(cell)["status"] == "ok"
        notebook.run(f"import os; os.remove({path!r})", silent=True)
        if not just_my_code:  # The first session is lost, as when the window reloads.
            notebook.request("disconnect", restart=False)


def test_a_breakpoint_fires_on_a_thread_of_tf_data_and_an_interrupt_ends_the_stop(debug):
    notebook = Notebook(debug)
    notebook.turn_on_debugger()
    code = """\
import tensorflow as tf
def double(x):
    return x * 2  # @double
data = tf.data.Dataset.range(50).map(lambda x: tf.py_function(double, [x], tf.int64), 2)
"""
    notebook.break_at(code, "double")
    notebook.run(code)
    cell = notebook.start("list(data.prefetch(1))")
    stop = notebook.next_stop()
    assert "int64[]" in notebook.scope(stop)["x"]["value"]
    assert notebook.scope(stop, "Pipeline")["stage"]["value"] == "'map'"
    notebook.interrupt()
    assert notebook.finish(cell)["ename"] == "KeyboardInterrupt"
