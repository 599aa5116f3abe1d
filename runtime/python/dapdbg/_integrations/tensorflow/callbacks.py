"""`tf.py_function`, `tf.numpy_function` and `from_generator`, which TensorFlow calls from C++.

A failure there reaches the consumer only as the text of an `OpError`.
"""

from __future__ import annotations

import os
import sys
import threading
import weakref
from collections import deque
from types import FrameType
from typing import TYPE_CHECKING, Any

from dapdbg import _runtime
from dapdbg._base import procfs
from dapdbg._base.frames import local
from dapdbg._pipeline import bad_data, positions, reported
from dapdbg._pipeline.boundary import Boundary, failed_calls
from dapdbg._pipeline.recorded import bookmarks, calls, functions, plan
from dapdbg._state import config, registry
from dapdbg._state.integration import Integration

if TYPE_CHECKING:
    from dapdbg._base.frames import Site

#: Where the user made each callback.
_origins: weakref.WeakKeyDictionary[Any, tuple[Site, ...]] = weakref.WeakKeyDictionary()
#: The type and message of the latest failures that were stopped for.
_reported: deque[tuple[str, str]] = deque(maxlen=64)
_thread_numbers: dict[int, int] = {}


class _Callback(Boundary, threading.local):
    """Each thread has its own `site`."""

    needs_user_code = False

    def on_failure(
        self, arguments: _runtime.Arguments, keywords: _runtime.Keywords, error: BaseException
    ) -> None:
        bad_data.stop_clock()
        caller = sys._getframe().f_back
        _claim_thread(caller)
        owner, token = arguments[:2]
        # An iterator that outlives its dataset finds its callbacks gone, which TensorFlow ignores.
        if type(error).__name__ == "OutOfRangeError" or owner.get(token) is None:
            return
        if self.report(arguments, keywords, error, caller) or reported.has(error):
            _reported.append((type(error).__name__, str(error)[:200]))

    def caveat(self) -> str:
        return "Other threads share its random state, so that is not put back."

    def inputs(self, arguments: _runtime.Arguments) -> dict[str, object]:
        return {"arguments": arguments[3]}


_CALLBACK = _Callback("callback")


def adapt(integration: Integration) -> None:
    checks = bad_data.Checks(_CALLBACK, key=lambda arguments: arguments[1])

    def before(arguments: _runtime.Arguments, _keywords: object) -> None:
        _claim_thread(sys._getframe().f_back)
        owner, token = arguments[:2]
        _CALLBACK.site = next(iter(_origins.get(owner.get(token), ())), None)
        checks.before()

    call, hooks = ("FuncRegistry.__call__", "self", "token", "device", "args"), _CALLBACK.hooks()
    integration.need("FuncRegistry.get")
    checked = {"before": before, "after": checks.after, **hooks}
    if (wanted := plan.of_kind("call")) is None:
        integration.patch(*call, when=lambda: not config.checks, **hooks)
        integration.patch(*call, when=lambda: config.checks, **checked)
    else:
        from dapdbg._integrations.tensorflow.replayed_callback import ReplayedCallback

        # Each goes around those before it, so none may come and go.
        replay = ReplayedCallback(wanted, _CALLBACK, _function_of)
        for each in (replay.inner_hooks(), checked, replay.outer_hooks()):
            integration.patch(*call, **each)
    marking = _runtime.bookmarking(bookmarks.make({"role": "call"}, _users_functions))
    integration.patch(*call, when=config.is_recording, around=marking)
    integration.provide(registry.replay_data, _describe_failed_call)
    integration.patch("FuncRegistry.insert", "self", "func", before=_on_made)
    integration.read(call[0], _read, "func")
    integration.provide(registry.thread_names, _thread_name)
    integration.provide(registry.echoes, _is_echo)


def _on_made(arguments: _runtime.Arguments, _keywords: object) -> None:
    _origins[arguments[1]] = positions.user_sites(sys._getframe().f_back)


def _unwrapped(callback: object) -> Any:
    """`py_function` registers an `EagerFunc`."""
    is_eager = type(callback).__name__ == "EagerFunc"
    return getattr(callback, "_func", callback) if is_eager else callback


def _function_of(arguments: _runtime.Arguments) -> Any:
    return _unwrapped(arguments[0].get(arguments[1]))


def _users_functions() -> list[tuple[str, Any]]:
    callbacks = (each() for each in _origins.keyrefs())
    return [
        ("function", it) for each in callbacks if (it := functions.users_function(_unwrapped(each)))
    ]


def _describe_failed_call(thread: int, _position: object, room: int) -> object:
    if (call := failed_calls.get(thread)) is None or call[0] is not _CALLBACK:
        return None
    _, arguments, _, error = call
    described, blobs = calls.describe(tuple(arguments[3]), None, error, room)
    described["input"]["function"] = functions.name_of(_function_of(arguments))
    return described, blobs


def _read(frame: FrameType, position: positions.Position) -> None:
    function = local(frame, "func")
    name = getattr(getattr(function, "_func", function), "__name__", "")
    position.stage = "generator" if name.startswith("generator_") else "map"
    position.boundary = _CALLBACK
    position.origin = ("Dataset built at", _origins.get(function, ()))


def _is_echo(exception: BaseException) -> bool:
    if not any(kind.__name__ == "OpError" for kind in type(exception).__mro__):
        return False
    text = str(exception)
    return any(f"{kind}: {message}".removesuffix(": ") in text for kind, message in list(_reported))


def _claim_thread(caller: FrameType | None) -> None:
    """For a stop outside the callback, where no frame shows whose thread this is."""
    if caller is None:
        _thread_numbers.setdefault(threading.get_native_id(), len(_thread_numbers))


def _thread_name(native_id: int) -> str:
    """TensorFlow's pools name few of their threads, so one is known by being in a callback."""
    if native_id not in _thread_numbers and native_id != os.getpid():
        frames = _runtime.frames(native_id)
        if procfs.thread_name(native_id).startswith("tf_data") or (
            frames and frames[-1].f_globals.get("__name__") == "tensorflow.python.ops.script_ops"
        ):
            _thread_numbers[native_id] = len(_thread_numbers)
    return f"tf.data {_thread_numbers[native_id]}" if native_id in _thread_numbers else ""
