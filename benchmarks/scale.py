"""How dapdbg behaves with very many workers, callbacks and samples."""

from __future__ import annotations

import time

from benchmarks.interpreters import Interpreter
from benchmarks.overhead import Meter
from benchmarks.runs import Run


def many_workers(python: Interpreter, count: int) -> dict[str, float]:
    with Run(python, "dapdbg", f"crowd.py hold {count}") as run:
        (client,) = run.editor.clients
        run.figures()
        start = time.perf_counter()
        run.go_on()
        run.figures()
        while len(client.request("threads")["threads"]) <= count:
            pass
        listed = time.perf_counter()
        client.request("threads")
        return {
            f"ms for {count} workers to fork, join and be listed": (listed - start) * 1e3,
            f"ms for `threads` with {count} workers": (time.perf_counter() - listed) * 1e3,
            f"MB of the one adapter with {count} workers": run.processes.adapter_megabytes(),
        }


def profiled_workers(python: Interpreter, count: int) -> dict[str, float]:
    """Over two epochs, after the one that starts the workers."""

    def load(way: str) -> float:
        with Run(python, way, f"many_workers.py {count}") as run:
            meter, epochs = Meter(run), []
            for _ in range(3):
                meter.start("epoch")
                epochs.append(meter.finish())
        return sum(it.cpu_seconds for it in epochs[1:]) / sum(it.wall_seconds for it in epochs[1:])

    added = (load("profile") - load("plain")) * 1e3 / count
    return {f"ms of CPU a second that a profile adds for each of {count} workers": added}


def _growth(run: Run, early: dict[str, float], adapter: float, what: str) -> dict[str, float]:
    return {
        f"MB that the job grows over {what}": run.figures()["megabytes"] - early["megabytes"],
        f"MB that the adapter grows over {what}": run.processes.adapter_megabytes() - adapter,
    }


def churn(python: Interpreter, kind: str, count: int, what: str) -> dict[str, float]:
    """What the last nine tenths of the callbacks or workers add."""
    with Run(python, "dapdbg", f"crowd.py {kind} {count}", {"never": {}}) as run:
        early, adapter = run.figures(), run.processes.adapter_megabytes()
        run.go_on()
        figures = _growth(run, early, adapter, what)
        return figures | {f"Thread events for {what}": run.editor.counts["thread"]}


def callbacks(python: Interpreter) -> dict[str, float]:
    return churn(python, "callbacks", 1_000_000, "a million callbacks, each on a new thread")


def brief_workers(python: Interpreter) -> dict[str, float]:
    return churn(python, "brief", 10_000, "10,000 short-lived workers")


def recorded_samples(python: Interpreter) -> dict[str, float]:
    """What ten million samples add, after the first million."""
    with Run(python, "record", "torch_loader.py") as run:
        run.figures()
        run.go_on("million")
        early, adapter = run.figures(), run.processes.adapter_megabytes()
        for _ in range(9):
            run.go_on("million")
            run.figures()
        run.go_on("million")
        return _growth(run, early, adapter, "ten million recorded samples")
