"""Computes a listing's rows on a worker, and replaces the worker whenever it hangs."""

from __future__ import annotations

import sys

from dapdbg.render.budget import TICK_SECONDS, Budget
from dapdbg.render.look import Look, Step
from dapdbg.render.text import error_text
from dapdbg.render.worker import Abandoned, Worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    T = TypeVar("T")


def map_rows(
    values: Sequence[object],
    compute: Callable[[object, Look], T],
    failed: Callable[[object, str], T],
    *,
    hex: bool = False,
    full: bool = False,
    harmless: bool = False,
) -> list[T]:
    """`compute` for each value; `failed`, with the reason, where that raises or hangs.

    Values that are `harmless` cannot hang, which saves starting a thread for them.
    """
    budget = Budget(full=full)
    rows: dict[int, T] = {}

    def work(look: Look) -> None:
        for position, value in enumerate(values):
            if position in rows:
                continue
            look.step = Step(value, None, budget.read_ticks())
            try:
                row = compute(value, look)
            except Abandoned:
                raise
            except BaseException as error:
                row = failed(value, error_text(error))
            if look.abandoned:
                return
            rows[position] = row

    if harmless:
        look = Look(budget, hex=hex, full=full, cuda_stream=None)
        return [compute(value, look) for value in values]
    cuda_stream = _cuda_stream()
    while len(rows) < len(values):
        look = Look(budget, hex=hex, full=full, cuda_stream=cuda_stream)
        try:
            worker = Worker(work, look)
        except RuntimeError:  # Without a thread to sacrifice, nothing that might hang is run.
            budget.exhaust()
            work(look)
            break
        step = _watch(worker, look)
        if step is None:
            break
        retried = id(step.value) in budget.timed_out
        budget.timed_out[id(step.value)] = step.value
        budget.charge(step.kind, step.ticks * TICK_SECONDS)
        if (step.kind is None or retried) and len(rows) < len(values):
            # It hung outside any step that a second attempt could leave out.
            rows[len(rows)] = failed(values[len(rows)], "timed out")
    return [rows[at] if at in rows else failed(values[at], "failed") for at in range(len(values))]


def _watch(worker: Worker, look: Look) -> Step | None:
    """Waits for the worker to end, or abandons it and returns the step that took too long."""
    step, ticks = None, 0
    try:
        while not worker.wait(TICK_SECONDS):
            current = look.step
            step, ticks = current, ticks + 1 if current is step else 1
            if step is not None and ticks >= step.ticks:
                return step
        return None
    finally:  # Also when the request is cancelled.
        if not worker.wait(0):
            look.abandoned = True
            worker.abandon(step.value if step else None)


def _cuda_stream() -> Any:
    """The one piece of the stopped thread's state that a worker needs."""
    if not getattr(sys.modules.get("torch.cuda"), "_initialized", False):
        return None
    from dapdbg.render.frameworks.torch import usable_stream

    return usable_stream()
