"""How dapdbg behaves with very many workers and callbacks."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.runs import Interpreter, Run


def _adapter_megabytes(run: Run) -> float:
    """The job has exactly one adapter, which is found by its command line."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cmdline").read_text().startswith(f"dapdbg\0--listen\0{run.port}\0"):
                pages = int((process / "statm").read_text().split()[1])
                found.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
    (megabytes,) = found
    return megabytes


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
        figures = {
            "ms to fork, join and be listed": (listed - start) * 1e3,
            "ms for threads": (time.perf_counter() - listed) * 1e3,
            "adapter MB": _adapter_megabytes(run),
        }
        run.go_on()
    return figures


def churn(python: Interpreter, kind: str, count: int) -> dict[str, float]:
    """What the last nine tenths of the callbacks or workers add."""
    with Run(python, "dapdbg", f"crowd.py {kind} {count}", {"never": {}}) as run:
        early, early_adapter = run.figures(), _adapter_megabytes(run)
        run.go_on()
        late = run.figures()
        figures = {
            "MB added to the job": late["megabytes"] - early["megabytes"],
            "MB added to the adapter": _adapter_megabytes(run) - early_adapter,
            "thread events": run.editor.counts["thread"],
        }
        run.go_on()
    return figures


def measure(python: Interpreter) -> Iterator[tuple[str, dict[str, float]]]:
    for count in (32, 256):
        yield f"{count} workers", many_workers(python, count)
    yield "A million callbacks, each on a new thread", churn(python, "callbacks", 1_000_000)
    yield "10,000 short-lived workers", churn(python, "brief", 10_000)
