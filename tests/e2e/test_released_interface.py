"""What programs, launch configurations and clients may rely on. Only add to the lists here."""

import json

import pytest
from harness import EXAMPLES

#: Each function's parameters. A later version may add optional ones after them.
FUNCTIONS = {
    "dapdbg.breakpoint": "()",
    "dapdbg.configure": "(properties=None, /, **more)",
    "dapdbg.connect": "(address, *, access_token=None, parent_session_pid=None)",
    "dapdbg.dask_plugin": "(address=None)",
    "dapdbg.debug_this_thread": "()",
    "dapdbg.is_client_connected": "()",
    "dapdbg.join": "(address, *, token=None)",
    "dapdbg.listen": "(address=5678, *, in_process_debug_adapter=False)",
    "dapdbg.log_to": "(place, /)",
    "dapdbg.ray_runtime_env": "(address=None)",
    "dapdbg.register_renderer": "(cls_or_qualified_name, renderer)",
    "dapdbg.stage": (
        "(name, /, *, sample=None, source=None, batch=None, epoch=None, worker=None, replay=True)"
    ),
    "dapdbg.trace_this_thread": "(is_wanted, /)",
    "dapdbg.trigger_exception_handler": "(exception=None, /, as_uncaught=True)",
    "dapdbg.wait_for_client": "()",
    "dapdbg.wait_for_client.cancel": "()",
    "dapdbg.pydevd:settrace": (
        "(host=None, stdout_to_server=False, stderr_to_server=False, port=5678, suspend=True, "
        "trace_only_current_thread=False, overwrite_prev_trace=False, patch_multiprocessing=False, "
        "stop_at_frame=None, *, stdoutToServer=False, stderrToServer=False)"
    ),
    "dapdbg.pydevd:stoptrace": "()",
    # Named by a Ray job's configuration, by the console script, and by imports from a module.
    "dapdbg.bootstrap:start": "()",
    "dapdbg.__main__:main": "()",
    "dapdbg.api:listen": "(address=5678, *, in_process_debug_adapter=False)",
    "dapdbg.cluster:dask_plugin": "(address=None)",
    "dapdbg.render:register_renderer": "(cls_or_qualified_name, renderer)",
}
CHECK_FUNCTIONS = """
import inspect, json, pkgutil, sys
for name, released in json.loads(sys.argv[1]).items():
    was = inspect.signature(eval(f"lambda {released[1:-1]}: 0")).parameters
    now = inspect.signature(pkgutil.resolve_name(name)).parameters
    now = {key: each.replace(annotation=each.empty) for key, each in now.items()}
    positional = [key for key in was if was[key].kind <= was[key].POSITIONAL_OR_KEYWORD]
    assert all(now.get(key) == each for key, each in was.items()), name
    assert list(now)[: len(positional)] == positional, name
    assert all(each.default is not each.empty for key, each in now.items() if key not in was), name
"""

FLAGS = {
    "": """--listen --connect --stdio --pydevd --port --client --module --wait-for-client --pid -b
        --break --eager-tf-data --python --configure-subProcess --log-to --log-to-stderr -V
        --version --skip-failures""",
    "attach": "-b --break",
    "stacks": "--pid --json",
    "top": "--pid --json --seconds",
}
#: Taken, with or without a warning, but not listed by --help.
QUIET_FLAGS = """--multiprocess --qt-support --adapter-access-token=x --configure-python=x
    --configure-qt=x --parent-session-pid=1 --disable-sys-remote-exec --linux-attach-prefer-lldb"""

FILTERS = {
    "raised",
    "uncaught",
    "userUnhandled",
    "worker",
    "nonFinite",
    "shapeChange",
    "slowSample",
}
PIPELINE = """stage task loader epoch rank worker seed batch samples sample sampler_index dataset
    item fetch_again leave_out source sources transform indices fetch history skip skip_failures"""


def test_the_python_api(debug):
    check = debug.start(
        debug.python, "-c", CHECK_FUNCTIONS, json.dumps(FUNCTIONS), env=debug.installed
    )
    assert (check.finish(), check.err) == (0, "")


@pytest.mark.parametrize("command", FLAGS)
def test_the_flags(debug, command):
    process = debug.start(*debug.command, *command.split(), "--help")
    assert process.finish() == 0
    listed = {word.strip("[],") for word in process.out.replace(",", " ").split()}
    assert set(FLAGS[command].split()) <= listed


def test_the_ways_to_name_a_program(debug):
    program = debug.write("show.py", "import sys; print(sys.argv[1:])")
    code = program.read_text()
    for words in (
        ["show.py"],
        ["--", "show.py"],
        ["--file", program],
        ["-m", "show"],
        ["-c", code],
    ):
        flags = ["--listen", "0", *QUIET_FLAGS.split()]
        process = debug.start(*debug.command, *flags, *words, "--listen", "x")
        assert (process.finish(), process.out) == (0, "['--listen', 'x']\n"), words


def test_the_launch_attributes(debug):
    debug.write("settings.env", "FROM_FILE=1")
    debug.write(
        "show.py", "import os, sys; print(sys.argv[1:], os.environ['FROM_FILE'], __debug__)"
    )
    shared = {
        "args": ["one"],
        "console": "internalConsole",
        "consoleTitle": "title",
        "cwd": str(debug.folder),
        "eagerTfData": True,
        "env": {"OTHER": "1"},
        "envFile": "settings.env",
        "justMyCode": True,
        "pathMappings": [{"localRoot": "/here", "remoteRoot": "/there"}],
        "pythonArgs": ["-O"],
        "redirectOutput": False,
        "rules": [{"module": "json", "include": True}],
        "showReturnValue": True,
        "stopAllThreads": True,
        "stopOnEntry": False,
        "subProcess": True,
        "token": "unused",
    }
    for own in (
        {"module": "show", "python": debug.python},
        {"code": "import show", "pythonPath": debug.python},
        {"program": debug.folder / "show.py", "noDebug": True},
    ):
        job = debug.launch(**shared, **own)
        assert (job.finish(), job.stdout, job.console) == (0, "['one'] 1 False\n", ""), own
    assert {each["filter"] for each in job.capabilities["exceptionBreakpointFilters"]} >= FILTERS


def test_the_environment_variables(debug):
    """`DAPDBG_LINK` and `DAPDBG_TOKEN` bring a process of another launcher into a job."""
    secret = {"DAPDBG_TOKEN": "a long enough secret", "DAPDBG_LINK_TIMEOUT": "30"}
    first = debug.listen(debug.write("first.py", "input()"), env=secret)
    job = debug.attach(first, token=secret["DAPDBG_TOKEN"])
    code = "import dapdbg.bootstrap as it; it.start(); breakpoint()"
    link = {"DAPDBG_LINK": f"127.0.0.1:{first.port}", **secret, **debug.installed}
    other = debug.start(debug.python, "-c", code, env=link)
    stop = job.next_stop()
    assert stop.evaluate("__import__('os').getpid()") == str(other.pid)
    stop.resume()
    assert other.finish() == 0


def test_the_pipeline_and_the_custom_requests(debug):
    job = debug.launch(EXAMPLES / "bad_sample.py")
    stop = job.next_stop()
    for name in ("pipeline", "__pipeline__"):
        assert set(PIPELINE.split()) <= set(stop.evaluate(f"' '.join(dir({name}))")[1:-1].split())

    answers = job.request("dapdbg/evaluateAll", expression="6 * 7")["answers"]
    assert answers and all({"name", "host", "pid", "value"} <= each.keys() for each in answers)
    process = job.request("dapdbg/stacks")["processes"][0]
    assert {"pid", "host", "program", "threads"} <= process.keys()
    assert {"thread", "name", "state", "frames"} <= process["threads"][0].keys()
    thread = job.request("dapdbg/gil")["processes"][0]["threads"][0]
    assert {"holdsGil", "awaitsGil", "runsWithoutGil"} <= thread.keys()
    frame = stop.frames[0]["id"]
    assert job.request("dapdbg/image", frameId=frame, expression="torch.ones(2, 2)")
    assert job.request("dapdbg/continueAll")["threads"] == 1
    assert job.finish() == 1
