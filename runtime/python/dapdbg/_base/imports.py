"""Runs code when the program imports a module, and imports nothing itself."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_waiting: dict[str, list[Callable[[], None]]] = {}


def when_imported(name: str, callback: Callable[[], None]) -> None:
    """Calls back once: now if the module is loaded, or else as soon as its body has run."""
    module = sys.modules.get(name)
    if module is not None and not getattr(module.__spec__, "_initializing", False):
        callback()
    else:
        _waiting.setdefault(name, []).append(callback)


def on_imported(name: str) -> None:
    for callback in _waiting.pop(name, ()):
        callback()
