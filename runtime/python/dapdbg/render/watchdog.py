"""Computes a listing's rows on a worker, and replaces the worker whenever it hangs."""

from __future__ import annotations

from dapdbg._base.quiet import Ignoring
from dapdbg.render.budget import TICK_SECONDS, Budget
from dapdbg.render.cuda import QueuedWork
from dapdbg.render.registry import renderer_for
from dapdbg.render.renderer import RenderContext, Step
from dapdbg.render.text import error_text
from dapdbg.render.worker import Abandoned, Worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    T = TypeVar("T")


def map_rows(
    listing: Iterable[object],
    compute: Callable[[object, RenderContext], T],
    failed: Callable[[object, str], T],
    *,
    hex: bool = False,
    full: bool = False,
    unlimited: bool = False,
) -> list[T]:
    """`compute` for each value; `failed`, with the reason, where that raises or hangs."""
    values = list(listing)
    rows: dict[int, T] = {}
    hung_classes: set[int] = set()  # Those whose row hung with no one step to blame.
    budget = Budget(full=full, unlimited=unlimited)
    queued_work = QueuedWork()  # The one piece of the stopped thread's state that a worker needs.

    def work(context: RenderContext) -> None:
        with Ignoring():
            compute_rows(context)

    def compute_rows(context: RenderContext) -> None:
        for position in range(len(rows), len(values)):
            value = values[position]
            context.step = Step(value, None, budget.read_ticks())
            try:
                skipped = id(type(value)) in hung_classes
                row = failed(value, "skipped, out of time") if skipped else compute(value, context)
            except Abandoned:
                raise
            except BaseException as error:
                row = failed(value, error_text(error))
            if context.abandoned:
                return
            rows[position] = row
        context.step = None  # With no GIL, only the thread that made it is sure to free it at once.

    try:
        while len(rows) < len(values):
            context = RenderContext(
                renderer_for, budget, hex=hex, full=full, queued_work=queued_work
            )
            step = _run(work, context)
            if step is not None and _record_time_out(step, budget):
                continue
            if (position := len(rows)) < len(values):
                rows[position] = failed(values[position], "timed out" if step else "interrupted")
                hung_classes.add(id(type(values[position])))
        return [rows[position] for position in range(len(values))]
    finally:
        # A worker that stays blocked must not keep the whole listing's values alive.
        values.clear()
        rows.clear()
        budget.timed_out.clear()


def _run(work: Callable[[RenderContext], None], context: RenderContext) -> Step | None:
    """Waits for the work to end, or abandons it and returns the step that took too long."""
    try:
        worker = Worker(work, context)
    except RuntimeError:  # With no thread to sacrifice, none of the program's code is run.
        context.budget.exhaust()
        work(context)
        return None
    step, ticks = None, 0
    try:
        while not worker.wait(TICK_SECONDS):
            current = context.step
            step, ticks = current, ticks + 1 if current is step else 1
            if step is not None and ticks >= step.ticks:
                return step
        return None
    finally:  # Also when the request is cancelled.
        if not worker.wait(0):
            context.abandoned = True
            worker.abandon(step.value if step else None)


def _record_time_out(step: Step, budget: Budget) -> bool:
    """Returns whether the row is worth another attempt, which will leave that step out."""
    first_time = id(step.value) not in budget.timed_out
    budget.timed_out[id(step.value)] = step.value
    budget.charge(step.kind, step.ticks * TICK_SECONDS)
    return first_time and step.kind is not None
