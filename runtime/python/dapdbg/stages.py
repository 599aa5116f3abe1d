"""`dapdbg.stage`, by which a framework of one's own tells dapdbg what it is working on."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base import errors, frames
from dapdbg._pipeline.callbacks import Callback
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any, TypeVar

    from dapdbg._pipeline.positions import Position

    Function = TypeVar("Function", bound=Callable[..., Any])

#: The flags of a generator, a coroutine and an asynchronous generator.
_RUNS_LATER = 0x20 | 0x80 | 0x200

_declared: list[_runtime.Intercept] = []


def stage(
    name: str,
    /,
    *,
    sample: str | None = None,
    source: str | None = None,
    batch: str | None = None,
    epoch: str | None = None,
    worker: str | None = None,
    replay: bool = True,
) -> Callable[[Function], Function]:
    """Declares that each call of a function is one step of a pipeline, such as loading a sample.

    An exception that leaves the call stops there, and Restart Frame makes the call again, unless
    `replay` is false. Each other keyword is an expression over the function's variables, which
    gives `pipeline.sample` and so on when they are asked for.

    The decorator returns the function itself, whose calls cost no more in an unobserved job.
    """
    if not isinstance(name, str):
        raise TypeError(f'a stage needs a name, as in @dapdbg.stage("decode"), not {name!r}')
    given = {"sample": sample, "source": source, "batch": batch, "epoch": epoch, "worker": worker}
    fields = {field: _compile(field, text) for field, text in given.items() if text is not None}

    def describe(frame: FrameType, position: Position) -> None:
        position.stage = name
        namespace = frames.namespace_of(frame)
        unbound = frames.slots_of(frame.f_code).keys() - namespace.keys()
        for field, code in fields.items():
            if unbound.isdisjoint(code.co_names):
                _fill_in(position, field, code, namespace)

    def declare(function: Any) -> Any:
        if not isinstance(function, type(stage)):
            raise TypeError(f"@dapdbg.stage goes directly above a `def`, not on {function!r}")
        if function.__code__.co_flags & _RUNS_LATER:
            raise TypeError(
                f"{function.__qualname__} cannot be a stage, since its body runs after its call "
                "has returned. Declare the function that it calls for each item."
            )
        boundary = Callback(f"{name} stage", function, describe)
        boundary.needs_user_code = False
        boundary.obstacle = "" if replay else "it was declared with `replay=False`"
        _declared.append(_runtime.Intercept(function, registry.report_fault, **boundary.hooks()))
        if _runtime.is_observed():
            _runtime.install(_declared[-1])
        return function

    return declare


def _compile(field: str, text: object) -> CodeType:
    if not isinstance(text, str):
        raise TypeError(f'{field} must be an expression in a string, such as "index", not {text!r}')
    return compile(text.strip(), f"<{field}={text!r}>", "eval")


def _fill_in(position: Position, field: str, code: CodeType, namespace: dict[str, Any]) -> None:
    try:
        value = eval(code, namespace)
        setattr(position, field, str(value) if field == "source" and value is not None else value)
    except Exception as error:
        what = f"{code.co_filename[1:-1]} of the stage {position.stage!r}"
        _runtime.output("console", f"dapdbg: {what} failed: {errors.summarize(error)}\n", what)


def _follow_config() -> None:
    for intercept in _declared:
        (_runtime.install if _runtime.is_observed() else _runtime.uninstall)(intercept)


registry.on_config.add(_follow_config)
