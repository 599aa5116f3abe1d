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
from typing import Any

from dapdbg import _runtime
from dapdbg._pipeline import bad_data, failures, positions, reported
from dapdbg._pipeline.boundary import Boundary
from dapdbg._pipeline.positions import local
from dapdbg._state import config

#: Where the user made each callback.
_origins: weakref.WeakKeyDictionary[Any, tuple[positions.Site, ...]] = weakref.WeakKeyDictionary()
#: The type and message of the latest failures that were stopped for.
_reported: deque[tuple[str, str]] = deque(maxlen=64)
_thread_numbers: dict[int, int] = {}


class _Callback(Boundary, threading.local):
    """Each thread has its own `site`."""

    needs_user_code = False

    def on_failure(
        self, arguments: _runtime.Arguments, _keywords: _runtime.Keywords, error: BaseException
    ) -> None:
        bad_data.stop_clock()
        caller = sys._getframe().f_back
        _claim_thread(caller)
        registry, token = arguments[:2]
        # An iterator that outlives its dataset finds its callbacks gone, which TensorFlow ignores.
        if type(error).__name__ == "OutOfRangeError" or registry.get(token) is None:
            return
        if failures.report(error, caller, self, needs_user_code=False):
            _reported.append((type(error).__name__, str(error)[:200]))

    def caveat(self) -> str:
        return "Other threads share its random state, so that is not put back."


_CALLBACK = _Callback("callback")


def adapt(script_ops: Any) -> None:
    registry = script_ops.FuncRegistry
    call = registry.__call__
    checks = bad_data.Checks(_CALLBACK, key=lambda arguments: arguments[1])

    def before(arguments: _runtime.Arguments, _keywords: object) -> None:
        _claim_thread(sys._getframe().f_back)
        owner, token = arguments[:2]
        _CALLBACK.site = next(iter(_origins.get(owner.get(token), ())), None)
        checks.before()

    def wrap() -> None:
        hooks = {"before": before, "after": checks.after} if bad_data.enabled else {}
        registry.__call__ = _CALLBACK.wrap(call, **hooks)

    wrap()
    config.listeners.append(wrap)
    registry.insert = _runtime.Intercept(registry.insert, before=_on_made)
    positions.add_reader(call, _read)
    positions.thread_namers.append(_thread_name)
    reported.echo_tests.append(_is_echo)


def _on_made(arguments: _runtime.Arguments, _keywords: object) -> None:
    _origins[arguments[1]] = positions.user_sites(sys._getframe().f_back)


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
        if _os_name(native_id).startswith("tf_data") or (
            frames and frames[-1].f_globals.get("__name__") == "tensorflow.python.ops.script_ops"
        ):
            _thread_numbers[native_id] = len(_thread_numbers)
    return f"tf.data {_thread_numbers[native_id]}" if native_id in _thread_numbers else ""


def _os_name(native_id: int) -> str:
    try:
        with open(f"/proc/self/task/{native_id}/comm", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
