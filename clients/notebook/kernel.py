"""IPython's kernel, with Jupyter's debug protocol served by dapdbg.

Until a front end asks for more than `debugInfo`, nothing else of dapdbg is loaded.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ipykernel.ipkernel import IPythonKernel

from .cells import Cells

if TYPE_CHECKING:
    from dapdbg.client.dap import Json

    from .debugger import Debugger


class Kernel(IPythonKernel):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.cells = Cells(self.shell)
        #: The text of each cell that has run. Its code may be stopped in much later.
        self.texts_run: set[str] = set()
        #: The requests to execute that are under way. Subshells make it more than one.
        self.executing: list[Json] = []
        self._last_texts: dict[str, str] = {}
        self._dapdbg: Debugger | None = None
        self.shell.events.register("pre_run_cell", self._before_cell)

    @property
    def kernel_info(self) -> Json:
        info: Json = super().kernel_info
        # ipykernel 7 lists it only if debugpy is installed.
        if "debugger" not in info.get("supported_features", ["debugger"]):
            info["supported_features"].append("debugger")
        return info

    # On the shell's thread.

    async def execute_request(self, stream: Any, ident: Any, parent: Json) -> None:
        self.executing.append(parent)
        try:
            await super().execute_request(stream, ident, parent)
        finally:
            self.executing.remove(parent)
            if self._dapdbg is not None:
                self._dapdbg.after_execution()

    def _before_cell(self, info: Any) -> None:
        text, earlier = info.raw_cell, self._last_texts.get(info.cell_id)
        self.texts_run.add(text)
        if info.cell_id:
            self._last_texts[info.cell_id] = text
        if self._dapdbg is not None:
            self._dapdbg.before_cell(text, earlier)

    # On the control thread.

    async def debug_request(self, stream: Any, ident: Any, parent: Json) -> None:
        """Replies later, so that an evaluation that hangs leaves this thread free to interrupt."""
        request = parent["content"]

        def reply(outcome: Json) -> None:
            response = {
                "type": "response",
                "seq": request.get("seq"),
                "request_seq": request.get("seq"),
                "command": request.get("command"),
                **outcome,
            }
            stream.io_loop.add_callback(
                self.session.send, stream, "debug_reply", response, parent, ident
            )

        if self._dapdbg is None and request.get("command") == "debugInfo":
            reply({"success": True, "body": self.debug_info()})
            return
        if self._dapdbg is None:
            try:
                from .debugger import Debugger
            except ImportError as error:
                reply({"success": False, "message": f"cannot load dapdbg: {error}", "body": {}})
                return
            self._dapdbg = Debugger(self)
        self._dapdbg.submit(request, reply)

    async def interrupt_request(self, stream: Any, ident: Any, parent: Json) -> None:
        await super().interrupt_request(stream, ident, parent)
        if self._dapdbg is not None:
            self._dapdbg.interrupt()

    async def shutdown_request(self, stream: Any, ident: Any, parent: Json) -> None:
        if self._dapdbg is not None:
            self._dapdbg.shut_down()
        await super().shutdown_request(stream, ident, parent)

    # On any thread.

    def debug_info(self) -> Json:
        """As it is while the debugger is off."""
        return {
            "isStarted": False,
            "breakpoints": [],
            "stoppedThreads": [],
            "richRendering": True,
            "copyToGlobals": True,
            "exceptionPaths": ["Python Exceptions"],
            **self.cells.naming(),
        }

    def publish_debug_event(self, event: Json) -> None:
        self._publish("debug_event", event, self.get_parent("control"))

    def print_in_cell(self, text: str) -> bool:
        """False if no cell is running."""
        shown = [each for each in self.executing[:] if not each["content"].get("silent")]
        if shown:
            self._publish("stream", {"name": "stderr", "text": text}, shown[0])
        return bool(shown)

    def _publish(self, kind: str, content: Json, parent: Json) -> None:
        self.session.send(self.iopub_socket, kind, content, parent, self._topic(kind))
