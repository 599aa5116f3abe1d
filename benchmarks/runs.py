"""Runs a program plainly, under debugpy or under dapdbg, with the same client for both."""

from __future__ import annotations

import contextlib
import json
import os
import queue
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dapdbg.client.dap import CLOSED, Client, DapError

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "benchmarks" / "programs"
CACHE = Path(os.environ.get("DAPDBG_CACHE", Path.home() / ".cache" / "dapdbg"))
PATIENCE = 60

#: From a program's mark to the other fields of its breakpoint.
Breakpoints = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Interpreter:
    version: str

    @property
    def path(self) -> str:
        return str(CACHE / "python" / self.version / "bin" / "python")

    def environment(self, way: str) -> dict[str, str]:
        """Each debugger is importable only in its own runs."""
        homes = {
            "debugpy": CACHE / "debugpy" / self.version,
            "dapdbg": ROOT / "build/release/python",
        }
        quiet = {"TF_CPP_MIN_LOG_LEVEL": "3", "PYDEVD_DISABLE_FILE_VALIDATION": "1"}
        inherited = {name: value for name, value in os.environ.items() if "PYTHON" not in name}
        return {**inherited, **quiet, "PYTHONPATH": str(homes.get(way, ""))}

    def has(self, module: str) -> bool:
        code = f"import importlib.util as u, sys; sys.exit(not u.find_spec({module!r}))"
        return subprocess.run([self.path, "-c", code]).returncode == 0

    def has_compiled_debugpy(self) -> bool:
        pattern = f"*cython*.cpython-{self.version.replace('.', '')}-*.so"
        return any((CACHE / "debugpy" / self.version).rglob(pattern))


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


class Run:
    """One run of a program. Leaving it checks that the debugger was armed: `@last` must stop."""

    def __init__(
        self,
        python: Interpreter,
        way: str,
        command: str,
        breakpoints: Breakpoints | None = None,
        attaches_late: bool = False,
    ) -> None:
        name, *arguments = command.split()
        self.editor = Editor(PROGRAMS / name, {**(breakpoints or {}), "last": {}})
        self._way = way
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        waits = [] if attaches_late else ["--wait-for-client"]
        debugger = [] if way == "plain" else ["-m", way, "--listen", str(self.port), *waits]
        self._process = subprocess.Popen(
            [python.path, *debugger, str(PROGRAMS / name), *arguments],
            env=python.environment(way),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        )
        if not attaches_late:
            self.attach()

    def attach(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while self._way != "plain" and not self.editor.clients:
            try:
                client = Client.connect(str(self.port))
            except DapError:  # debugpy does not say when it listens.
                if time.monotonic() > deadline or self._process.poll() is not None:
                    raise
                time.sleep(0.02)
            else:
                self.editor.open(client, "attach", justMyCode=True)

    def figures(self) -> dict[str, float]:
        """Waits for the program's next `report`."""
        assert self._process.stdout is not None
        # debugpy now and then leaves a forked worker waiting for good.
        limit = threading.Timer(3 * PATIENCE, os.killpg, (self._process.pid, signal.SIGKILL))
        limit.daemon = True
        limit.start()
        line = self._process.stdout.readline()
        limit.cancel()
        assert line, f"the run under {self._way} ended or hung"
        figures: dict[str, float] = json.loads(line)
        return figures

    def go_on(self, word: str = "") -> None:
        print(word, file=self._process.stdin, flush=True)

    def __enter__(self) -> Run:
        return self

    def __exit__(self, failure: object, *_details: object) -> None:
        try:
            if failure is None and self._way != "plain":
                client, thread = self.editor.next_stop()
                top = client.request("stackTrace", threadId=thread)["stackFrames"][0]
                assert top["name"] == "last", f"{self._way} stopped in {top['name']}"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self.editor.close()
