"""Jupyter's debug protocol: DAP, and a few requests that the kernel answers itself.

One thread answers the requests in order, and another passes on the adapter's events. They take
turns, so that the front end hears of a step's start before its end. No client or hook sees either.
"""

from __future__ import annotations

import base64
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from dapdbg import _runtime, api
from dapdbg._base.errors import QueryError, summarize
from dapdbg._inspector import sources
from dapdbg.client.dap import CLOSED, DapError, Json

from . import hosting
from .namespace import Namespace
from .session import Session

if TYPE_CHECKING:
    from .kernel import Kernel

Reply = Callable[[Json], None]

#: VS Code calls the first before each run. debugpy's own would look for a pydevd to connect to.
_DEBUGPY_CALLS = ("debug_this_thread", "trace_this_thread", "breakpoint", "is_client_connected")
#: A cell that an evaluation runs would otherwise wait for that evaluation.
_TURN_TIMEOUT_SECONDS = 10


class Debugger:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._namespace = Namespace(kernel.shell)
        self._session: Session | None = None
        self._turn = threading.Lock()
        self._requests: queue.SimpleQueue[tuple[Json, Reply]] = queue.SimpleQueue()
        self._debugpys_own: dict[str, object] = {}
        self._handlers: dict[str, Callable[[Json], Json | None]] = {
            "initialize": self._initialize,
            "attach": lambda arguments: self._started().attach(arguments),
            "configurationDone": lambda _arguments: None,
            "disconnect": lambda _arguments: self._end(),
            "debugInfo": self._debug_info,
            "dumpCell": self._dump_cell,
            "source": self._source,
            "modules": self._modules,
            "inspectVariables": self._inspect_variables,
            "variables": self._variables,
            "richInspectVariables": self._rich_inspect,
            "copyToGlobals": self._copy_to_globals,
            # VS Code's Interactive Window maps its lines to dumped cells by itself as well.
            "setPydevdSourceMap": lambda _arguments: None,
            **dict.fromkeys(("launch", "restart", "terminate"), _refuse),
        }
        _runtime.start_thread(self._serve, runs_program_code=True)

    # From the kernel's threads.

    def submit(self, request: Json, reply: Reply) -> None:
        self._requests.put((request, reply))

    def before_cell(self, text: str, earlier_text: str | None) -> None:
        if (session := self._session) is None:
            return
        session.say_the_unsaid()
        try:
            cell = self._kernel.cells.write(text)
            earlier = self._kernel.cells.write(earlier_text or text)
            is_edited = earlier != cell and session.breakpoints.has_any(earlier)
            if is_edited and self._turn.acquire(timeout=_TURN_TIMEOUT_SECONDS):
                try:
                    session.breakpoints.follow(earlier, cell)
                finally:
                    self._turn.release()
        except (DapError, OSError) as error:
            session.say(f"dapdbg: this cell's breakpoints may not fire: {error}\n")

    def after_execution(self) -> None:
        """A step off the end of a cell must not stop in the next one that is run."""
        if (session := self._session) is not None:
            session.is_interrupted = False
            _runtime.end_step()

    def interrupt(self) -> None:
        """After the signal. The cell may be waiting, in native code, for a stopped thread."""
        if (session := self._session) is not None:
            session.is_interrupted = True
            if not self._kernel.executing:
                session.is_interrupted = False
            session.client.send("dapdbg/continueAll")

    def shut_down(self) -> None:
        self._end()
        self._kernel.cells.remove_files()

    # Our two threads.

    def _serve(self) -> None:
        while True:
            request, reply = self._requests.get()
            with self._turn:
                try:
                    body = self._answer(request["command"], request.get("arguments") or {})
                    reply({"success": True, "body": body})
                except (DapError, QueryError, OSError) as error:
                    reply({"success": False, "message": str(error), "body": {}})
                except BaseException as error:  # A malformed request, or a value's own code.
                    message = f"cannot answer `{request.get('command')}`: {summarize(error)}"
                    reply({"success": False, "message": message, "body": {}})

    def _answer(self, command: str, arguments: Json) -> Json:
        if command in self._handlers:
            body = self._handlers[command](arguments) or {}
        else:
            body = self._started().request(command, arguments)
        session = self._session
        return session.front_end.present(command, arguments, body) if session else body

    def _pass_events(self, session: Session) -> None:
        while True:
            event = session.client.events.get()
            with self._turn:
                if session is self._session:
                    session.follow(event)
                if event is CLOSED:
                    return self._end() if session is self._session else None

    def _started(self) -> Session:
        if self._session is None:
            raise DapError("the debugger is off: send `initialize` first")
        return self._session

    # Requests.

    def _initialize(self, arguments: Json) -> Json:
        """A front end that has lost its session begins again with this."""
        self._end()
        remarks = hosting.join(self._kernel.shell)
        # JupyterLab would not notice that `attach` fails.
        if _runtime.has_client():
            raise DapError("another client is attached to this kernel. Disconnect it first.")
        for text in list(self._kernel.texts_run):
            self._kernel.cells.write(text)
        session = Session(self._kernel, self._namespace, hosting.connect(), arguments)
        self._session = session
        _runtime.start_thread(partial(self._pass_events, session))
        for remark in remarks:
            session.say(remark)
        if debugpy := sys.modules.get("debugpy"):
            self._debugpys_own = {name: getattr(debugpy, name) for name in _DEBUGPY_CALLS}
            vars(debugpy).update({name: getattr(api, name) for name in _DEBUGPY_CALLS})
        return session.capabilities

    def _end(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            session.close()
        if debugpy := sys.modules.get("debugpy"):
            vars(debugpy).update(self._debugpys_own)

    def _debug_info(self, _arguments: Json) -> Json:
        info = self._kernel.debug_info()
        if session := self._session:
            info["isStarted"] = True
            info["breakpoints"] = session.breakpoints.listing()
            info["stoppedThreads"] = session.stopped[::-1]
        return info

    def _dump_cell(self, arguments: Json) -> Json:
        return {"sourcePath": self._kernel.cells.write(arguments["code"]).path}

    def _source(self, arguments: Json) -> Json:
        if cell := self._kernel.cells.at((arguments.get("source") or {}).get("path")):
            return {"content": cell.text, "mimeType": "text/x-python"}
        return self._started().request("source", arguments)

    def _modules(self, _arguments: Json) -> Json:
        found = [
            {"id": each["name"], "name": each["name"], "path": each["path"]}
            for each in sources.modules(0)["items"]
            if each["path"].endswith(".py")
        ]
        return {"modules": found, "totalModules": len(found)}

    def _inspect_variables(self, _arguments: Json) -> Json:
        return {"variables": self._namespace.variables(bool(self._kernel.executing))}

    def _variables(self, arguments: Json) -> Json:
        if self._namespace.owns(arguments.get("variablesReference")):
            return {"variables": self._namespace.children(arguments)}
        return self._started().request("variables", arguments)

    def _rich_inspect(self, arguments: Json) -> Json:
        name, frame = arguments["variableName"], arguments.get("frameId")
        if not name.isidentifier():
            return {"data": {}, "metadata": {}}  # A group, or an item of a container.
        if self._session and self._session.stopped and frame is not None:
            return self._session.client.request("dapdbg/mimeBundle", expression=name, frameId=frame)
        return self._namespace.mime_bundle(name)

    def _copy_to_globals(self, arguments: Json) -> None:
        """A worker's globals end with it, so its value is sent here."""
        source, target = arguments["srcVariableName"], arguments["dstVariableName"]
        if not (source.isidentifier() and target.isidentifier()):
            raise DapError("only a variable can be copied, and only to a variable")
        session = self._started()
        try:
            copy = session.client.request(
                "dapdbg/copyToNotebook",
                expression=source,
                frameId=arguments["srcFrameId"],
                name=target,
                kernel=os.getpid(),
            )
            if "pickle" in copy:
                self._kernel.shell.user_ns[target] = pickle.loads(base64.b64decode(copy["pickle"]))
        except Exception as error:  # JupyterLab does not look at the reply.
            session.say(f"dapdbg: cannot copy `{source}` to the notebook: {error}\n")
            raise


def _refuse(_arguments: Json) -> None:
    raise DapError("a kernel is started, restarted and ended from its notebook")
