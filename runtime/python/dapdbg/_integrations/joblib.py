"""joblib's `Parallel`, and so scikit-learn's `n_jobs`.

Each of its back ends catches a task's failure below the pool's own call, and sends it as a result.
"""

from __future__ import annotations

import sys
from types import FrameType
from typing import TYPE_CHECKING, Any

from dapdbg import _runtime
from dapdbg._base.frames import callers, local
from dapdbg._base.side_table import SideTable
from dapdbg._base.stand_in import StandIn
from dapdbg._pipeline import failures, pauses, positions, reported
from dapdbg._pipeline.boundary import TASK, InProcess
from dapdbg._pipeline.callbacks import name_of
from dapdbg._pipeline.recorded import calls
from dapdbg._state import config
from dapdbg._state.integration import Integration

if TYPE_CHECKING:
    from dapdbg._runtime import Arguments

_LOKY = "joblib.externals.loky"
#: With `n_jobs=1`, a task runs under the user's own call.
_OWN_TASK = InProcess("task")

#: For each batch that is awaited with a time-out, how long the job had been stopped before that.
_counted = SideTable()


def adapt(integration: Integration) -> None:
    def guard_batch(arguments: Arguments, _keywords: object) -> Arguments:
        (batch,) = arguments
        items = [(calls.guard(integration, task), *rest) for task, *rest in batch.items]
        return (StandIn(batch, items=items),)

    def guard_task(_arguments: object, _keywords: object, task: Arguments) -> Arguments:
        return integration.wrap(task[0], **_OWN_TASK.hooks()), *task[1:]

    def guard_sequence(arguments: Arguments, _keywords: object) -> Arguments:
        return arguments[0], map(integration.wrap(tuple, convert=guard_task), arguments[1])

    integration.need("BatchedCalls", fields=("items",))
    integration.patch(
        "BatchedCalls.__call__", "self", prepare=guard_batch, when=_runtime.is_observed
    )
    integration.read("BatchedCalls.__call__", _read_task, "func")
    in_turn = "Parallel._get_sequential_output"
    integration.patch(
        in_turn, "self", "iterable", prepare=guard_sequence, when=_runtime.is_observed
    )
    integration.read(in_turn, _read_task, "func")
    integration.patch(f"{_LOKY}.process_executor:_rebuild_exc", "exc", before=_on_copy)
    integration.patch(f"{_LOKY}.backend.utils:kill_process_tree", "process", before=_on_kill)
    integration.patch("BatchCompletionCallBack.get_status", "self", "timeout", prepare=_add_stops)


def adapt_scikit_learn(integration: Integration) -> None:
    """A search or a cross-validation turns a failed fit into a score of NaN, and a warning."""

    def on_formatting(_arguments: Arguments, _keywords: object) -> None:
        caller, error = sys._getframe().f_back, sys.exc_info()[1]
        if caller and error and caller.f_globals.get("__name__", "").startswith("sklearn."):
            failures.report(error, caller, positions.locate(callers(caller)).boundary)

    integration.patch("traceback:format_exc", before=on_formatting, when=_runtime.is_observed)


def _read_task(frame: FrameType, position: positions.Position) -> None:
    if (function := local(frame, "func")) is None:
        return
    if type(function) is _runtime.Intercept:
        position.boundary = _OWN_TASK if frame.f_code.co_name.endswith("output") else TASK
    position.stage, position.task = "task", name_of(function)
    position.worker = position.worker or _worker_of(frame)


def _worker_of(frame: FrameType) -> Any:
    bodies = (each for each in callers(frame) if each.f_code.co_name == "_bootstrap")
    return next((local(each, "self").name for each in bodies), None)


def _on_copy(arguments: Arguments, _keywords: object) -> None:
    reported.add_copy(arguments[0])


def _on_kill(arguments: Arguments, _keywords: object) -> None:
    """When one task fails, loky kills every worker."""
    if config.is_job_stopped():
        pauses.wait_for_child(arguments[0]._popen, arguments[0].name)


def _add_stops(arguments: Arguments, _keywords: object) -> Arguments | None:
    batch, timeout = arguments
    if timeout is None:
        return None
    if (counted := _counted.get(batch)) is None:
        _counted.set(batch, counted := config.seconds_stopped())
    return batch, timeout + config.seconds_stopped() - counted
