"""What the recorder is told of every failure, before it decides how much more to ask.

adapter/recorder/failure.hpp says what each fact is for.
"""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base import frames, json_text
from dapdbg._pipeline import reported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any

    from dapdbg._pipeline.positions import Position

#: The fields of a position that take no search to know.
_QUICK_FIELDS = ("stage", "task", "loader", "epoch", "rank", "worker", "batch", "sample", "item")
#: What these raise is usually news of another process, which has died or does not answer.
_COORDINATORS = (
    *("concurrent.futures.", "distributed.", "joblib.", "multiprocess.", "multiprocessing."),
    *("ray.", "subprocess.", "torch.autograd.", "torch.distributed.", "torch.multiprocessing."),
    *("torch.nn.parallel.", "torch.utils.data.", "torchdata."),
)
_MOST_CAUSES = 8


def describe(exception: BaseException, position: Position, *, ends_process: bool) -> str:
    chain = with_causes(exception)
    return json_text.dumps(
        {
            "type": type(exception).__name__,
            "key": reported.key_of(exception),
            "frame": _frame_of(exception),
            "pipeline": pipeline_rows(position),
            "ends_process": ends_process,
            "blames_others": any(map(_blames_others, chain)),
            "originals": [each for each in map(reported.trace_original, chain) if each],
        }
    )


def pipeline_rows(position: Position) -> list[dict[str, str]]:
    values = ((name, getattr(position, name)) for name in _QUICK_FIELDS)
    return [
        {"name": name, "value": f"{value!r:.200}", "type": type(value).__name__}
        for name, value in values
        if value is not None
    ]


def with_causes(exception: BaseException) -> list[BaseException]:
    chain = [exception]
    while len(chain) < _MOST_CAUSES:
        if (cause := chain[-1].__cause__ or chain[-1].__context__) is None:
            break
        chain.append(cause)
    return chain


def _steps_of(exception: BaseException) -> list[TracebackType]:
    """Innermost first."""
    steps, step = [], exception.__traceback__
    while step is not None:
        steps.append(step)
        step = step.tb_next
    return steps[::-1]


def _frame_of(exception: BaseException) -> dict[str, Any]:
    """The user's last line, or else the one that raised."""
    steps = _steps_of(exception)
    users = [step for step in steps if frames.owner_of(step.tb_frame) == "user"]
    for step in users or steps:
        code = step.tb_frame.f_code
        place = {"path": _runtime.source_path(code), "line": step.tb_lineno or 0}
        return {"name": code.co_name, **place, "user_code": bool(users)}
    if isinstance(exception, SyntaxError) and type(exception.lineno) is int:  # The script's own.
        place = {"path": _runtime.source_path(str(exception.filename)), "line": exception.lineno}
        return {"name": "<module>", **place, "user_code": True}
    return {}


def _blames_others(exception: BaseException) -> bool:
    modules = [type(exception).__module__]
    modules += [step.tb_frame.f_globals.get("__name__", "") for step in _steps_of(exception)[:1]]
    return any(f"{module}.".startswith(_COORDINATORS) for module in modules)
