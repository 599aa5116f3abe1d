"""Runs code when the program imports a module, and imports nothing itself."""

from __future__ import annotations

import sys

from dapdbg import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_waiting: dict[str, list[Callable[[Any], None]]] = {}


def when_imported(name: str, callback: Callable[[Any], None]) -> None:
    """Calls back once with the module: now if it is loaded, else as soon as its body has run."""
    module = sys.modules.get(name)
    if module is not None and not getattr(module.__spec__, "_initializing", False):
        callback(module)
    else:
        _waiting.setdefault(name, []).append(callback)


def _on_loaded(arguments: _runtime.Arguments, _keywords: _runtime.Keywords, module: Any) -> None:
    for callback in _waiting.pop(arguments[0], ()):
        callback(module)


# A finder on sys.meta_path would show in tracebacks, and would have to wrap other tools' loaders.
_machinery: Any = sys.modules["_frozen_importlib"]
_machinery._find_and_load_unlocked = _runtime.Intercept(
    _machinery._find_and_load_unlocked, after=_on_loaded
)
