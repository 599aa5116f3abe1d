"""How quickly a debugger answers: to the first stop, on a step, and with logpoints."""

from __future__ import annotations

import contextlib
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator

from dapdbg.client.dap import Client

from benchmarks.editor import PATIENCE, Editor
from benchmarks.interpreters import Interpreter
from benchmarks.runs import PROGRAMS, Run

STEPS = 20
WORKERS = 8


def _bare_start_seconds(python: Interpreter) -> float:
    start = time.perf_counter()
    subprocess.run([python.path, "-c", "pass"], env=python.environment(), check=True)
    return time.perf_counter() - start


@contextlib.contextmanager
def _launched(python: Interpreter, way: str) -> Iterator[Editor]:
    """Starts the adapter on standard streams, as an editor does."""
    editor = Editor(PROGRAMS / "stepped.py", {"first": {}})
    ours, theirs = socket.socketpair()
    words = ["dapdbg", "--stdio"] if way == "dapdbg" else ["debugpy.adapter"]
    with theirs:
        adapter = subprocess.Popen(
            [python.path, "-m", *words],
            env=python.environment(way),
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
        )
    try:
        # The program gets no search path from the adapter's own.
        attributes = {
            "program": str(PROGRAMS / "stepped.py"),
            "python": [python.path],
            "env": {"PYTHONPATH": ""},
        }
        editor.open(Client(ours), "launch", console="internalConsole", **attributes)
        yield editor
        editor.clients[0].request("disconnect")
    finally:
        editor.close()
        adapter.wait(PATIENCE)


def first_stop_in_bare_starts(python: Interpreter, way: str) -> list[float]:
    ratios = []
    for _ in range(1 if way == "debugpy" else 21):
        bare = _bare_start_seconds(python)
        start = time.perf_counter()
        with _launched(python, way) as editor:
            editor.next_stop()
            ratios.append((time.perf_counter() - start) / bare)
    return ratios


def step_seconds(python: Interpreter, way: str) -> float:
    """The median time for a step, then stackTrace, scopes and variables."""
    with _launched(python, way) as editor:
        client, thread = editor.next_stop()
        steps = []
        for _ in range(STEPS):
            start = time.perf_counter()
            client.request("next", threadId=thread)
            editor.next_stop()
            frame = client.request("stackTrace", threadId=thread)["stackFrames"][0]
            scope = client.request("scopes", frameId=frame["id"])["scopes"][0]
            found = client.request("variables", variablesReference=scope["variablesReference"])
            steps.append(time.perf_counter() - start)
            assert "total" in [each["name"] for each in found["variables"]]
    return statistics.median(steps)


def logpoints_per_second(python: Interpreter, way: str) -> float:
    """From before the workers start until the client has every line. None may be lost."""
    each = 250 if way == "debugpy" else 5000
    with Run(python, way, f"crowd.py log {each}", {"log": {"logMessage": "logged {i}"}}) as run:
        run.figures()
        start = time.perf_counter()
        run.go_on()
        while run.editor.counts["logged"] < each * WORKERS:
            assert time.perf_counter() - start < PATIENCE, f"{way} lost logpoints"
            time.sleep(0.005)
        return each * WORKERS / (time.perf_counter() - start)
