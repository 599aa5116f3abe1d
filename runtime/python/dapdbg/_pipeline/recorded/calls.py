"""A pool's tasks and a library's callbacks, while a job is recorded and when it is replayed.

Every job with a pool loads this, so it leaves its imports to those that are.
"""

from __future__ import annotations

from _weakref import ref
from functools import cache

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._pipeline import failures
from dapdbg._pipeline.boundary import TASK, failed_calls
from dapdbg._pipeline.callbacks import body_of
from dapdbg._pipeline.recorded import plan
from dapdbg._pipeline.recorded.functions import name_of, users_function
from dapdbg._state import config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    from dapdbg._runtime import Arguments, Intercept, Keywords
    from dapdbg._state.integration import Integration

    Described = tuple[dict[str, Any], dict[str, bytes]]

_MOST_INPUT_BYTES = 4096
_MOST_MODELS = 256

#: The hooks for a function's tasks, and the code that the key has the `id` of.
_models: dict[tuple[int, str, str], tuple[Intercept, CodeType]] = {}


def is_wanted() -> bool:
    """Whether `guard` does more than put `TASK` around a function."""
    return config.is_recording() or plan.of_kind("call") is not None


def guard(integration: Integration, function: Any) -> Callable[..., Any]:
    """Puts `TASK` around a function that the calling thread is about to run."""
    if not is_wanted() or (body := body_of(function)) is None:
        return _runtime.with_function(_plain_model(integration), function)
    if (wanted := plan.of_kind("call")) and wanted["function"] == name_of(body):
        from dapdbg._pipeline.recorded.replayed_call import ReplayedCall

        replay = ReplayedCall(wanted, TASK, function)
        inner = integration.wrap(function, **replay.inner_hooks())
        return integration.wrap(integration.wrap(inner, **TASK.hooks()), **replay.outer_hooks())
    # A decorator's wrappers all have the same code.
    key = id(body.__code__), body.__module__, body.__qualname__
    if (known := _models.get(key)) is None:
        if len(_models) >= _MOST_MODELS:
            _models.clear()
        known = _models[key] = _make_model(integration, body), body.__code__
    return _runtime.with_function(known[0], function)


@cache
def _plain_model(integration: Integration) -> Intercept:
    return integration.wrap(_runtime.call, **TASK.hooks())


def _make_model(integration: Integration, body: Any) -> Intercept:
    if not config.is_recording() or (own := users_function(body)) is None:
        return _plain_model(integration)
    from dapdbg._pipeline.recorded import bookmarks

    weak, code = ref(own), own.__code__
    has_secret = any(map(_runtime.is_secret_name, code.co_varnames[: code.co_argcount]))
    bookmarker = bookmarks.make(
        {"role": "call", "function": name_of(body)},
        lambda: [("function", weak())],
        most_input_bytes=0 if has_secret else _MOST_INPUT_BYTES,
    )
    return integration.wrap(_runtime.call, around=_runtime.bookmarking(bookmarker), **TASK.hooks())


def describe(
    arguments: Arguments, keywords: Keywords, error: BaseException, room: int
) -> Described:
    """For `registry.replay_data`. A bookmark has the arguments only if they are few and simple."""
    from dapdbg._pipeline.recorded import values

    # Which parameter an argument went to is plainest from the frames that it has reached.
    secrets = {
        id(value): name
        for frame in failures.frames_of(error)
        for name, value in frames.read_locals(frame).items()
        if _runtime.is_secret_name(name) and _is_unique(value)
    }
    encoder = values.Encoder(room)
    positional = [encoder.named(secrets.get(id(each)), each) for each in arguments]
    return encoder.finish(arguments={"tuple": positional}, keywords=encoder.encode(keywords or {}))


def _is_unique(value: object) -> bool:
    """A small number is the same object wherever it is used."""
    return type(value) not in (int, bool, type(None))


def _describe_task(thread: int, _position: object, room: int) -> Described | None:
    call = failed_calls.get(thread)
    return describe(*call[1:], room) if call and call[0] is TASK else None


registry.replay_data.add(_describe_task)
