"""The one client that drives both debuggers."""

from __future__ import annotations

import contextlib
import queue
import threading
from collections import Counter
from pathlib import Path
from typing import Any

from dapdbg.client.dap import CLOSED, Client, DapError

PATIENCE = 60

#: From a program's mark to the other fields of its breakpoint.
Breakpoints = dict[str, dict[str, str]]


class Editor:
    """Does what an editor does, which with debugpy includes a session for each child process."""

    def __init__(self, program: Path, breakpoints: Breakpoints) -> None:
        self.stops: queue.SimpleQueue[tuple[Client, int]] = queue.SimpleQueue()
        self.counts: Counter[str] = Counter()
        self.clients: list[Client] = []
        lines = program.read_text().splitlines()
        marks = {line.rpartition("# @")[2]: number for number, line in enumerate(lines, 1)}
        self._source = {"path": str(program)}
        self._breakpoints = [{"line": marks[mark], **more} for mark, more in breakpoints.items()]

    def open(self, client: Client, command: str, **attributes: Any) -> None:
        self.clients.append(client)
        client.initialize()
        started = client.send(command, **attributes)
        while (event := client.events.get(timeout=PATIENCE)).name != "initialized":
            if event is CLOSED:
                return
        offered = client.capabilities["exceptionBreakpointFilters"]
        client.request("setBreakpoints", source=self._source, breakpoints=self._breakpoints)
        client.request(
            "setExceptionBreakpoints",
            filters=[each["filter"] for each in offered if each["default"]],
        )
        client.request("configurationDone")
        started.result(PATIENCE)
        threading.Thread(target=self._listen, args=(client,), daemon=True).start()

    def next_stop(self) -> tuple[Client, int]:
        return self.stops.get(timeout=PATIENCE)

    def close(self) -> None:
        for client in self.clients:
            client.close()

    def _listen(self, client: Client) -> None:
        while (event := client.events.get()) is not CLOSED:
            self.counts[event.name] += 1
            if event.name == "stopped":
                self.stops.put((client, event.body["threadId"]))
            elif event.name == "output":
                self.counts["logged"] += event.body["output"].count("logged ")
            elif event.name == "debugpyAttach":
                threading.Thread(target=self._open_child, args=(event.body,), daemon=True).start()

    def _open_child(self, attributes: dict[str, Any]) -> None:
        with contextlib.suppress(DapError):  # A short-lived worker may be gone already.
            self.open(Client.connect(str(attributes["connect"]["port"])), "attach", **attributes)
