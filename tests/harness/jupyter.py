"""A scripted Jupyter front end, and the kernels that it talks to."""

import itertools
import json
import queue
import re
import time
import zlib

import pytest
from jupyter_client import BlockingKernelClient
from jupyter_client.connect import write_connection_file

from harness.client import PATIENCE
from harness.places import CACHE

every_ipykernel = pytest.mark.parametrize("ipykernel", ["oldest", "newest"])

#: What each sends in `initialize`.
JUPYTERLAB = {
    "clientID": "jupyterlab",
    "adapterID": "python3",
    "pathFormat": "path",
    "linesStartAt1": True,
    "columnsStartAt1": True,
    "supportsVariableType": True,
    "supportsVariablePaging": True,
    "supportsRunInTerminalRequest": True,
}
VSCODE = {**JUPYTERLAB, "clientID": "vscode", "adapterID": "Python Kernel Debug Adapter"}

_specs = {}


def jupyter_python(ipykernel):
    path = CACHE / "jupyter" / ipykernel / "bin/python"
    assert path.exists(), f"{path} is missing: run `make setup`"
    return str(path)


def jupyter_home(debug):
    """Variables that keep all of Jupyter's files, and the cells' too, in the test's folder."""
    home = debug.folder / "jupyter"
    # PyTorch's workers bind sockets under TMPDIR, whose paths have at most 107 bytes.
    short = debug.folder.with_name(f"{zlib.crc32(bytes(debug.folder)):x}")
    if not short.exists():
        short.mkdir()
        home.mkdir(exist_ok=True)
        (home / "tmp").symlink_to(short)
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    return {**dict.fromkeys(names, str(home)), "TMPDIR": str(short)}


def install_kernel(debug, ipykernel):
    """Runs `dapdbg kernel install`, and returns the kernel's specification."""
    environment = {**jupyter_home(debug), "DAPDBG_PYTHON": jupyter_python(ipykernel)}
    process = debug.start(*debug.command, "kernel", "install", "--user", env=environment)
    assert process.finish() == 0, process.err
    return json.loads((debug.folder / "jupyter/kernels/dapdbg/kernel.json").read_text())


def marked(code, mark):
    """The line of a cell that ends in `# @mark`."""
    return next(n for n, line in enumerate(code.split("\n"), 1) if line.endswith(f"# @{mark}"))


class Notebook:
    """One kernel, which is ours unless `stock`."""

    def __init__(self, debug, ipykernel="newest", *, stock=False):
        if stock:
            command = [
                jupyter_python(ipykernel),
                "-m",
                "ipykernel_launcher",
                "-f",
                "{connection_file}",
            ]
            spec = {
                "argv": command,
                "env": {**debug.installed, "PYDEVD_DISABLE_FILE_VALIDATION": "1"},
            }
        else:
            if ipykernel not in _specs:
                _specs[ipykernel] = install_kernel(debug, ipykernel)
            spec = _specs[ipykernel]
        # Abstract Unix sockets, since ports that are picked in advance could be taken meanwhile.
        file = debug.folder / f"kernel-{time.monotonic_ns()}.json"
        _, address = write_connection_file(
            str(file), transport="ipc", ip=f"@{file.stem}-{id(self)}", key=b"test"
        )
        self.process = debug.start(
            *(word.format(connection_file=file) for word in spec["argv"]),
            env={**jupyter_home(debug), **spec["env"]},
            stdout=None,
            stderr=None,
        )
        self._client = BlockingKernelClient()
        self._client.load_connection_info(address)
        self._client.start_channels(hb=False)
        debug._track(self)
        self._client.wait_for_ready(PATIENCE)
        self._sequence = itertools.count()
        self._published = []
        self._events = []
        self._replies = {}

    def close(self):
        self._client.stop_channels()

    # Cells.

    def start(self, code, cell_id=None, silent=False):
        content = {"code": code, "silent": silent, "allow_stdin": True, "stop_on_error": False}
        message = self._client.session.msg("execute_request", content, metadata={"cellId": cell_id})
        self._client.shell_channel.send(message)
        return message["header"]["msg_id"]

    def finish(self, cell):
        """Waits for a cell's end, and returns its reply with all its text as `output`."""
        self._await(lambda: self._of(cell, "status")[-1:] == [{"execution_state": "idle"}])
        while (reply := self._client.get_shell_msg(timeout=PATIENCE))["parent_header"][
            "msg_id"
        ] != cell:
            pass
        return {**reply["content"], "output": self.output(cell)}

    def run(self, code, cell_id=None, silent=False):
        """Runs a cell that must succeed, and returns its output."""
        reply = self.finish(self.start(code, cell_id, silent))
        assert reply["status"] == "ok", "\n".join([*reply["traceback"], reply["output"]])
        return reply["output"]

    def output(self, cell):
        found = self._of(cell, "stream", "display_data", "execute_result")
        return "".join(each.get("text") or each["data"]["text/plain"] for each in found)

    def displayed(self, cell):
        return [each["data"] for each in self._of(cell, "display_data")]

    def await_output(self, cell, text):
        self._await(lambda: text in self.output(cell))

    def type(self, line):
        """Answers a cell's next prompt."""
        self._client.get_stdin_msg(timeout=PATIENCE)
        self._client.input(line)

    def converse(self, code, *lines):
        """Runs a cell that prompts, and returns its output with no colours."""
        cell = self.start(code)
        for line in lines:
            self.type(line)
        return re.sub(r"\x1b\[[\d;]*m", "", self.finish(cell)["output"])

    def fail(self, code):
        """Runs a cell that must fail, and returns its output."""
        reply = self.finish(self.start(code))
        assert reply["status"] == "error", reply["output"]
        return reply["output"]

    def interrupt(self):
        self._control(self._send("interrupt_request", {}))

    def shut_down(self):
        """As Jupyter's manager does, also for a restart."""
        self.interrupt()
        self._control(self._send("shutdown_request", {"restart": True}))
        return self.process.wait(PATIENCE)

    # The debugger.

    def send(self, command, /, **arguments):
        request = {"type": "request", "seq": next(self._sequence), "command": command}
        return self._send("debug_request", {**request, "arguments": arguments})

    def response(self, sent):
        return self._control(sent)

    def request(self, command, /, **arguments):
        response = self.response(self.send(command, **arguments))
        assert response.get("success", command == "modules"), response
        return response.get("body")

    def refusal(self, command, /, **arguments):
        response = self.response(self.send(command, **arguments))
        assert response["success"] is False, response
        return response["message"]

    def turn_on_debugger(self):
        """As JupyterLab's button does. Returns the capabilities."""
        self.request("debugInfo")
        capabilities = self.request("initialize", **JUPYTERLAB)
        self.request("attach")
        self.request("setExceptionBreakpoints", filters=[])
        return capabilities

    def break_at(self, code, *marks):
        path = self.request("dumpCell", code=code)["sourcePath"]
        points = [{"line": marked(code, mark)} for mark in marks]
        return self.request(
            "setBreakpoints", source={"path": path}, breakpoints=points, sourceModified=False
        )["breakpoints"]

    def next_event(self, name):
        """Passes over those before it."""
        self._await(lambda: any(each["event"] == name for each in self._events))
        while (event := self._events.pop(0))["event"] != name:
            pass
        return event.get("body")

    def has_event(self, name):
        return any(each["event"] == name for each in self._events)

    def next_stop(self):
        """The event, with the thread's `frames`, and the top one's `path` and `line`."""
        stop = self.next_event("stopped")
        frames = self.request("stackTrace", threadId=stop["threadId"])["stackFrames"]
        top = {"path": frames[0]["source"]["path"], "line": frames[0]["line"]}
        return {**stop, "frames": frames, "frameId": frames[0]["id"], **top}

    def scope(self, stop, name="Locals"):
        scopes = self.request("scopes", frameId=stop["frameId"])["scopes"]
        return self.children(next(each for each in scopes if each["name"] == name))

    def children(self, parent):
        found = self.request("variables", variablesReference=parent["variablesReference"])
        return {each["name"]: each for each in found["variables"]}

    def globals(self):
        return {each["name"]: each for each in self.request("inspectVariables")["variables"]}

    def resume(self):
        self.request("continue", threadId=1)  # As JupyterLab does, whichever is stopped.

    def _send(self, kind, content):
        message = self._client.session.msg(kind, content)
        self._client.control_channel.send(message)
        return message["header"]["msg_id"]

    def _control(self, sent):
        while sent not in self._replies:
            reply = self._client.get_control_msg(timeout=PATIENCE)
            self._replies[reply["parent_header"]["msg_id"]] = reply["content"]
        return self._replies.pop(sent)

    def _of(self, cell, *kinds):
        return [
            each["content"]
            for each in self._published
            if each["parent_header"].get("msg_id") == cell and each["msg_type"] in kinds
        ]

    def _await(self, is_done):
        deadline = time.monotonic() + PATIENCE
        while not is_done():
            try:
                message = self._client.get_iopub_msg(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                last = [each["content"] for each in self._published[-12:]]
                raise AssertionError(f"waited in vain, after {last}") from None
            self._published.append(message)
            if message["msg_type"] == "debug_event":
                self._events.append(message["content"])
