"""A pool's tasks and a library's callbacks, while a job is recorded and when it is replayed.

Every job with a pool loads this, so it leaves its imports to those that are.
"""

from __future__ import annotations

import os
from _thread import get_native_id
from _weakref import ref

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._pipeline.boundary import TASK, failed_calls
from dapdbg._pipeline.callbacks import body_of, name_of
from dapdbg._pipeline.recorded import plan
from dapdbg._state import config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dapdbg._base.frames import Site
    from dapdbg._runtime import Bookmarker
    from dapdbg._state.integration import Integration

_MOST_INPUT_BYTES = 4096
_MOST_BOOKMARKERS = 256

#: By thread and by function's name.
_bookmarkers: dict[tuple[int, str], Bookmarker | None] = {}
registry.on_fork.add(_bookmarkers.clear)


def guard(integration: Integration, function: Any) -> Callable[..., Any]:
    """Puts `TASK` around a function that the calling thread is about to run."""
    wanted = plan.of_kind("call")
    if wanted is None and not config.is_recording():
        return integration.wrap(function, **TASK.hooks())
    body = body_of(function)
    site = body and frames.site_of(body.__code__)
    name = name_at(name_of(function), site)
    if wanted is None or wanted["function"] != name:
        return integration.wrap(function, before=bookmarker(name, body), **TASK.hooks())

    from dapdbg._pipeline.recorded.replayed_call import ReplayedCall

    replay = ReplayedCall(wanted, TASK, body, site)
    guarded = integration.wrap(integration.wrap(function, **replay.inner_hooks()), **TASK.hooks())
    return integration.wrap(guarded, **replay.outer_hooks())


def name_at(name: str, site: Site | None) -> str:
    """How a recording knows a function. clients/replay/sources.py follows the line through edits."""
    return f"{name} ({os.path.basename(site[1])}:{site[2]})" if site else name


def bookmarker(name: str, body: Any) -> Bookmarker | None:
    """For the calling thread. `body` is the Python function, if there is one."""
    if not config.is_recording():
        return None
    key = get_native_id(), name
    if key not in _bookmarkers:
        from dapdbg._pipeline.recorded import bookmarks

        if len(_bookmarkers) >= _MOST_BOOKMARKERS:
            _bookmarkers.clear()
        weak = body and ref(body)
        has_secret = any(map(_runtime.is_secret_name, _parameters_of(body)))
        _bookmarkers[key] = bookmarks.make(
            {"role": "call", "function": name},
            lambda: [("function", weak and weak())],
            most_input_bytes=0 if has_secret else _MOST_INPUT_BYTES,
        )
    return _bookmarkers.get(key)


def _parameters_of(body: Any) -> tuple[str, ...]:
    return body.__code__.co_varnames[: body.__code__.co_argcount] if body else ()


def describe_failed_call(thread: int, _position: object) -> tuple[object, object] | None:
    """For `registry.replay_data`. A bookmark has the arguments only if they are few and simple."""
    if (call := failed_calls.get(thread)) is None:
        return None
    from dapdbg._pipeline.recorded import values

    arguments, keywords, error = call
    # Which parameter an argument went to is plainest from the frames that it has reached.
    names: dict[int, str] = {}
    traceback = error.__traceback__
    while traceback is not None:
        variables = frames.read_locals(traceback.tb_frame).items()
        names |= {id(value): name for name, value in variables if _runtime.is_secret_name(name)}
        traceback = traceback.tb_next
    encoder = values.Encoder()
    positional = [
        encoder.named(_is_unique(each) and names.get(id(each)), each) for each in arguments
    ]
    given = {"arguments": {"tuple": positional}, "keywords": encoder.encode(keywords or {})}
    return None, values.as_blobs(thread, given)


def _is_unique(value: object) -> bool:
    """A small number is the same object wherever it is used."""
    return type(value) not in (int, bool, type(None))
