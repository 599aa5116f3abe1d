"""tf.data."""

from __future__ import annotations

from typing import Any

from dapdbg import _runtime


def adapt_tracing(structured_function: Any) -> None:
    """In debug mode a function is first traced with symbolic values, only to learn the shape of its
    result, and then runs for each element. The first pass is no element, so nothing stops in it.
    """
    debug_mode = structured_function.debug_mode
    wrapper = structured_function.StructuredFunctionWrapper
    bool(debug_mode.DEBUG_MODE)  # Fails here, and not in the program, on a version without it.

    def mute(*_call: object) -> None:
        _runtime.mute_thread(debug_mode.DEBUG_MODE)

    def unmute(*_call: object) -> None:
        _runtime.mute_thread(-debug_mode.DEBUG_MODE)

    wrapper.__init__ = _runtime.Intercept(
        wrapper.__init__, before=mute, after=unmute, failed=unmute
    )
