"""One front end's time with the debugger on: its requests to the adapter, and the events back.

`Debugger` sees to it that one thread at a time is in here, but for an interrupt and `close`.
"""

from __future__ import annotations

import itertools
import os
import time
from typing import TYPE_CHECKING

from dapdbg import _runtime
from dapdbg.client.dap import CLOSED, Client, DapError, Event, Json

from . import front_ends, hosting
from .breakpoints import Breakpoints

if TYPE_CHECKING:
    from .kernel import Kernel
    from .namespace import Namespace

#: The kernel's life is the front end's business, and our sequence numbers are not its own.
_WITHHELD = (
    "supportTerminateDebuggee",
    "supportsCancelRequest",
    "supportsRestartRequest",
    "supportsTerminateRequest",
)
_SETTINGS = ("justMyCode", "rules", "showReturnValue", "stopAllThreads", "eagerTfData", "token")
_MOVES = ("continue", "next", "stepIn", "stepOut")
#: A notebook's failures are runs of their own, and none follows from another.
_LATER_FAILURE = "dapdbg: this failure comes after"
_CLOSE_TIMEOUT_SECONDS = 1


class Session:
    def __init__(self, kernel: Kernel, namespace: Namespace, client: Client, hello: Json) -> None:
        self._kernel = kernel
        self._namespace = namespace
        self.client = client
        self.front_end = front_ends.recognize(hello)
        offered = self.front_end.initialize(client, hello)
        self.capabilities = {name: offered[name] for name in offered if name not in _WITHHELD}
        self.breakpoints = Breakpoints(client, self._offset_of)
        #: The threads whose stops the front end has been shown, the latest last.
        self.stopped: list[int] = []
        #: From an interrupt until its cell has ended, nothing stops.
        self.is_interrupted = False
        self._sequence = itertools.count(1)
        self._unsaid: list[str] = []
        #: The frames of cells' top levels, and the scopes that list the notebook's globals.
        self._top_levels: set[int] = set()
        self._global_scopes: set[int] = set()

    # Requests.

    def attach(self, arguments: Json) -> None:
        settings = {name: arguments[name] for name in _SETTINGS if name in arguments}
        settings.setdefault("justMyCode", self._kernel.debug_just_my_code or not self._is_chosen())
        not_ours = [{"module": name, "include": False} for name in hosting.KERNEL_PACKAGES]
        settings["rules"] = [*settings.get("rules", []), *not_ours]
        settings.setdefault("token", os.environ.get("DAPDBG_TOKEN", ""))
        self.client.request("attach", **settings)
        self.client.request("setExceptionBreakpoints", filters=self.front_end.first_filters())
        # JupyterLab never sends this, and nothing waits for it but the program's `wait_for_client`.
        self.client.request("configurationDone")

    def _is_chosen(self) -> bool:
        """ipykernel's own default for `debug_just_my_code` changed in version 7."""
        config = self._kernel.config
        return any("debug_just_my_code" in config[name] for name in ("Kernel", "IPythonKernel"))

    def request(self, command: str, arguments: Json) -> Json:
        arguments = self.front_end.revise(command, arguments)
        if command in _MOVES:
            return self._move(command, arguments)
        if command == "setBreakpoints":
            path, wanted = arguments["source"]["path"], arguments.get("breakpoints", [])
            return {"breakpoints": self.breakpoints.set(path, wanted)}
        if command == "stackTrace":
            return self._stack(arguments)
        if command == "pause" and not self.front_end.has_console:
            arguments = {"threadId": 0}  # It lists no threads, and always says 1.
        body = self.client.request(command, **arguments)
        if command == "threads":
            hidden = hosting.own_thread_names()
            body["threads"] = [each for each in body["threads"] if each["name"] not in hidden]
        elif command == "scopes":
            is_top = arguments["frameId"] in self._top_levels
            names = ("Globals", "Locals") if is_top else ("Globals",)
            found = (each for each in body["scopes"] if each["name"] in names)
            self._global_scopes.update(each["variablesReference"] for each in found)
        elif command == "variables" and arguments["variablesReference"] in self._global_scopes:
            is_hidden = self._namespace.is_hidden
            body["variables"] = [each for each in body["variables"] if not is_hidden(each["name"])]
        return body

    def _move(self, command: str, arguments: Json) -> Json:
        thread = arguments.get("threadId")
        # JupyterLab forgets which thread is stopped just before it asks to continue, and says 1.
        if self.stopped and not self.front_end.has_console:
            thread = self.stopped[-1]
        body = self.client.request(command, **{**arguments, "threadId": thread})
        # DAP implies this event, but JupyterLab and `debugInfo` go by it.
        self._continued(thread, body.get("allThreadsContinued", False))
        return body

    def _stack(self, arguments: Json) -> Json:
        frames = self.client.request("stackTrace", threadId=arguments["threadId"])["stackFrames"]
        frames = [self._in_editors_lines(each) for each in _without_kernel(frames)]
        self._top_levels.update(each["id"] for each in frames if each["name"] == "<module>")
        page = frames[arguments.get("startFrame", 0) :][: arguments.get("levels") or None]
        return {"stackFrames": page, "totalFrames": len(frames)}

    def _offset_of(self, path: str) -> int:
        cell = self._kernel.cells.at(path)
        return 0 if cell is None or self.front_end.skips_blank_lines else cell.blank_lines

    def _in_editors_lines(self, place: Json) -> Json:
        offset = self._offset_of(place.get("source", {}).get("path", ""))
        return {**place, "line": place["line"] + offset} if offset else place

    def close(self) -> None:
        """Every thread goes on. Returns when this process knows, so that a client may come."""
        self.client.close()
        deadline = time.monotonic() + _CLOSE_TIMEOUT_SECONDS
        while _runtime.has_client() and time.monotonic() < deadline:
            time.sleep(0.005)

    # Events.

    def follow(self, event: Event) -> None:
        body = event.body
        if event is CLOSED:
            self.say("dapdbg: the debug adapter has ended. Turn the debugger off and on again.\n")
            self._continued(0, are_all=True)
            self._publish("terminated", {})
        elif event.name == "stopped":
            self._stopped(body)
        elif event.name == "continued":
            self._continued(body["threadId"], body["allThreadsContinued"])
        elif event.name == "output":
            if not body["output"].startswith(_LATER_FAILURE):
                self.say(body["output"], body["category"])
        elif event.name == "breakpoint":
            self._publish(
                "breakpoint", {**body, "breakpoint": self._in_editors_lines(body["breakpoint"])}
            )
        else:
            self._publish(event.name, body)

    def say(self, text: str, category: str = "console") -> None:
        if self.front_end.has_console:
            self._publish("output", {"category": category, "output": text})
        elif not self._kernel.print_in_cell(text):
            self._unsaid.append(text)

    def say_the_unsaid(self) -> None:
        while self._unsaid and self._kernel.print_in_cell(self._unsaid[0]):
            self._unsaid.pop(0)

    def _stopped(self, stop: Json) -> None:
        if self.is_interrupted:
            self.client.send("dapdbg/continueAll")
            return
        thread = stop["threadId"]
        self.stopped = [*(each for each in self.stopped if each != thread), thread]
        if stop.get("description") in ("First failure", "Later failure"):
            stop["description"] = "Failure"
        if "text" in stop and not self.front_end.has_console:
            self._kernel.print_in_cell(f"dapdbg stopped {self._name_of(thread)}: {stop['text']}\n")
        self._publish("stopped", stop)

    def _continued(self, thread: int | None, are_all: bool) -> None:
        """JupyterLab forgets only the thread that is named, and clears its panels for any."""
        shown = [each for each in self.stopped if are_all or each == thread]
        self.stopped = [each for each in self.stopped if each not in shown]
        for each in shown or ([thread] if thread and self.front_end.has_console else []):
            self._publish("continued", {"threadId": each, "allThreadsContinued": are_all})
        if not self.stopped:
            self._top_levels.clear()
            self._global_scopes.clear()

    def _name_of(self, thread: int) -> str:
        try:
            threads = self.client.request("threads")["threads"]
        except DapError:
            threads = []
        return next((each["name"] for each in threads if each["id"] == thread), "a thread")

    def _publish(self, name: str, body: Json) -> None:
        event = {"type": "event", "seq": next(self._sequence), "event": name, "body": body}
        self._kernel.publish_debug_event(event)


def _without_kernel(frames: list[Json]) -> list[Json]:
    """Leaves out what runs a cell: from IPython's `run_code` to the next heading."""
    kept, is_below_cell = [], False
    for frame in frames:
        path = frame.get("source", {}).get("path", "")
        if frame.get("presentationHint") == "label":
            is_below_cell = False
        elif path.endswith("/IPython/core/interactiveshell.py") and frame["name"] == "run_code":
            is_below_cell = True
        if not is_below_cell:
            kept.append(frame)
    return kept or frames
