"""Checks docs/compatibility.md, and runs launch.json files that were written for debugpy."""

import json
import re
import socket

import pytest
from harness import PROGRAMS, ROOT, RequestError


def table(heading):
    """From each name in a section's table to whether it is honoured."""
    section = (
        (ROOT / "docs/compatibility.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    )
    rows = re.findall(r"^\| `([\w-]+)` \| (yes|no) \|", section, re.MULTILINE)
    assert rows
    return {name: answer == "yes" for name, answer in rows}


def test_exactly_the_attributes_listed_as_not_honoured_get_one_warning(debug):
    typed = {
        **dict.fromkeys(
            [
                "justMyCode",
                "noDebug",
                "redirectOutput",
                "showReturnValue",
                "stopOnEntry",
                "subProcess",
            ],
            True,
        ),
        "pathMappings": [{"localRoot": "/a", "remoteRoot": "/b"}],
        "rules": [{"module": "json", "include": True}],
    }
    attributes = table("Attributes")
    job = debug.connect(debug.listen("counting.py").port)
    job.initialize()
    job.request("attach", **{name: typed.get(name, "x") for name in attributes})
    warned = re.findall(r"does not honour the attribute `(\w+)`", job.console)
    assert sorted(warned) == sorted(name for name, honoured in attributes.items() if not honoured)


def test_the_flags_listed_are_the_commands(debug):
    usage = debug.start(*debug.command, "--help")
    assert usage.finish() == 0
    assert {flag: flag in usage.out for flag in table("Flags")} == table("Flags")

    words = [
        "--listen",
        "0",
        "--configure-qt",
        "auto",
        "--configure-subProcess",
        "False",
        "--log-to",
        debug.folder,
    ]
    run = debug.start(*debug.command, *words, "--log-to-stderr", PROGRAMS / "process_tree.py")
    assert (run.finish(), run.err.count("`--configure-qt`"), run.err.count("joined")) == (0, 1, 1)
    assert len(list(debug.folder.glob("dapdbg-*.log"))) == 1


def test_the_requests_listed_are_the_adapters(debug):
    job = debug.adapter()

    def is_known(command):
        try:
            job.response(job.send_unchecked(command))
        except RequestError as error:
            return "has no request" not in str(error)
        return True

    requests = table("Requests")
    assert {name: is_known(name) for name in sorted(requests, key="disconnect".__eq__)} == requests


TRAIN = """\
import os, sys
def step(batch):
    loss = batch * 2
    return loss
def test_step():
    assert step(1) == 2
if __name__ == "__main__":
    step(1)
"""

# Each comes with an expression that shows, at the breakpoint, that it took effect.
CONFIGURATIONS = {
    "current file in a terminal": (
        {"program": "${file}", "console": "integratedTerminal", "justMyCode": True},
        "sys.argv[0].endswith('train.py')",
    ),
    "script with arguments": (
        {
            "program": "${workspaceFolder}/project/train.py",
            "args": ["--epochs", "3", "--name=a b"],
            "cwd": "${workspaceFolder}",
            "env": {"CUDA_VISIBLE_DEVICES": "0"},
        },
        "sys.argv[3] == '--name=a b' and os.environ['CUDA_VISIBLE_DEVICES'] == '0'",
    ),
    "relative script with arguments in one string": (
        {
            "program": "project/train.py",
            "args": "model=resnet 'data.root=my data'",
            "cwd": "${workspaceFolder}",
            "console": "integratedTerminal",
        },
        "sys.argv[2] == 'data.root=my data'",
    ),
    "module with a search path and an env file": (
        {
            "module": "project.train",
            "env": {"PYTHONPATH": "${workspaceFolder}"},
            "envFile": "${workspaceFolder}/.env",
            "justMyCode": False,
        },
        "os.environ['WANDB_MODE'] == 'offline'",
    ),
    "torchrun": (
        {
            "module": "torch.distributed.run",
            "args": [
                "--master-addr=127.0.0.1",
                "--master-port=${port}",
                "--nproc-per-node=2",
                "${file}",
            ],
            "console": "integratedTerminal",
            "subProcess": True,
        },
        "os.environ['WORLD_SIZE'] == '2'",
    ),
    "pytest": (
        {
            "module": "pytest",
            "args": ["${file}", "-x", "-s"],
            "purpose": ["debug-test"],
            "cwd": "${workspaceFolder}",
            "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        },
        "'test_step' in os.environ['PYTEST_CURRENT_TEST']",
    ),
    "a chosen interpreter with flags": (
        {
            "program": "${file}",
            "python": "${python}",
            "pythonArgs": ["-X", "faulthandler"],
            "console": "internalConsole",
            "showReturnValue": True,
            "redirectOutput": True,
        },
        "'faulthandler' in sys._xoptions",
    ),
    "a model server": (
        {
            "module": "project.train",
            "cwd": "${workspaceFolder}",
            "args": ["serve", "--port", 8000],
            "jinja": True,
            "autoStartBrowser": False,
        },
        "sys.argv[3] == '8000'",
    ),
    "remote attach": (
        {
            "request": "attach",
            "connect": {"host": "localhost", "port": "${port}"},
            "pathMappings": [{"localRoot": "/laptop/work", "remoteRoot": "."}],
            "justMyCode": False,
        },
        "batch == 1",
    ),
    "attach in the older form": (
        {
            "request": "attach",
            "host": "127.0.0.1",
            "port": "${port}",
            "pathMappings": [{"localRoot": "/laptop/work", "remoteRoot": "${workspaceFolder}"}],
        },
        "batch == 1",
    ),
}


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_a_debugpy_configuration_runs_with_only_its_type_changed(debug, name):
    written, proof = CONFIGURATIONS[name]
    file = debug.write("project/train.py", TRAIN)
    debug.write(".env", "WANDB_MODE=offline\n")
    if written.get("request") == "attach":
        port, local_file = debug.listen(file).port, "/laptop/work/project/train.py"
    else:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port, local_file = free.getsockname()[1], file

    # What the editor does.
    text = json.dumps({"name": name, "type": "dapdbg", "request": "launch", **written})
    for variable, value in {
        "file": file,
        "workspaceFolder": debug.folder,
        "python": debug.python,
        "port": port,
    }.items():
        text = text.replace(f"${{{variable}}}", str(value))
    configuration = json.loads(text)
    job = debug.adapter(supportsRunInTerminalRequest=True)
    job.program = local_file
    started = job.send(configuration["request"], **configuration)
    if configuration.get("console") == "integratedTerminal":
        debug.run_in_terminal(job)
    job.response(started)

    results = [stop.evaluate(proof) for stop in job.configure(break_at=3).stops()]
    assert results == ["True"] * (2 if name == "torchrun" else 1)
    assert job.finish() == 0
    assert re.findall(r"attribute `(\w+)`", job.console) == (
        ["jinja"] if "jinja" in written else []
    )
