"""Runs a program plainly, or under a debugger, the recorder or a profiler."""

from __future__ import annotations

import json
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from dapdbg.client.dap import Client, DapError

from benchmarks.editor import PATIENCE, Breakpoints, Editor
from benchmarks.interpreters import CACHE, ROOT, Interpreter
from benchmarks.processes import VARIABLE, Processes

PROGRAMS = ROOT / "benchmarks" / "programs"

DEBUGGERS = ("dapdbg", "debugpy")
OBSERVERS = ("record", "profile", "py-spy", "torch.profiler")


class Run:
    """One run of a program. Leaving it checks that the tool was at work all along."""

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
        self._scratch = tempfile.TemporaryDirectory(prefix="dapdbg-bench-")
        self._folder = Path(self._scratch.name)
        self._result = self._folder / "result"
        self._errors = self._folder / "errors"
        self.processes = Processes(self._folder)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        package = "dapdbg" if way in ("record", "profile") else way
        with self._errors.open("w") as errors:
            self._process = subprocess.Popen(
                [*self._launcher(python.path, attaches_late), PROGRAMS / name, *arguments],
                env={**python.environment(package), VARIABLE: str(self._folder)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                start_new_session=True,
            )
        try:
            if not attaches_late:
                self.attach()
        except BaseException:
            self._close()
            raise

    def attach(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while self._way in DEBUGGERS and not self.editor.clients:
            try:
                client = Client.connect(str(self._port))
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
        limit = threading.Timer(3 * PATIENCE, self.processes.kill)
        limit.daemon = True
        limit.start()
        line = next((line for line in self._process.stdout if line.startswith("{")), "")
        limit.cancel()
        assert line, f"the run under {self._way} ended or hung:\n{self._errors.read_text()}"
        figures: dict[str, float] = json.loads(line)
        return figures

    def go_on(self, word: str = "") -> None:
        print(word, file=self._process.stdin, flush=True)

    def __enter__(self) -> Run:
        return self

    def __exit__(self, failure: object, *_details: object) -> None:
        try:
            if failure is None:
                self._check()
        finally:
            self._close()

    def _launcher(self, python: str, attaches_late: bool) -> list[str | Path]:
        match self._way:
            case "dapdbg" | "debugpy":
                waits = [] if attaches_late else ["--wait-for-client"]
                return [python, "-m", self._way, "--listen", str(self._port), *waits]
            case "record":
                return [python, "-m", "dapdbg", "record", "--to", self._result]
            case "profile":
                return [python, "-m", "dapdbg", "profile", "--json", self._result]
            case "py-spy":
                spy = CACHE / "bench" / "py-spy" / "bin" / "py-spy"
                return [spy, "record", "--subprocesses", "--output", self._result, "--", python]
            case "torch.profiler":
                return [python, PROGRAMS / "torch_profiler.py"]
        return [python]

    def _check(self) -> None:
        """A debugger must stop at `@last`, and a recorder or a profiler must leave its file."""
        self.attach()
        self.go_on("fail" if self._way == "record" else "")
        if self._way in DEBUGGERS:
            client, thread = self.editor.next_stop()
            top = client.request("stackTrace", threadId=thread)["stackFrames"][0]
            assert top["name"] == "last", f"{self._way} stopped in {top['name']}"
        elif self._way in ("record", "profile", "py-spy"):
            self._process.wait(PATIENCE)
            has_result = any(self._result.glob("*")) or self._result.is_file()
            assert has_result, f"{self._way} wrote nothing:\n{self._errors.read_text()}"

    def _close(self) -> None:
        self.processes.kill()
        self._process.wait()
        self.editor.close()
        self._scratch.cleanup()
