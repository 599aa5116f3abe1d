"""`redirectOutput`: copies `sys.stdout` and `sys.stderr` to the client.

The descriptors are left alone. A pipe in their place would change `isatty`, and lose output if the
adapter died.
"""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._state import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_copied: list[Any] = []


def install() -> None:
    config.listeners.append(_update)


def _update() -> None:
    if config.option("redirectOutput") != "true":
        while _copied:
            vars(_copied.pop()).pop("write", None)
    elif not _copied:
        _copy(sys.__stdout__, "stdout")
        _copy(sys.__stderr__, "stderr")


def _copy(stream: Any, category: str) -> None:
    def send(arguments: _runtime.Arguments, *_rest: object) -> None:
        if arguments[0]:
            _runtime.output(category, arguments[0], "")

    if hasattr(stream, "__dict__") and "write" not in vars(stream):
        stream.write = _runtime.Intercept(stream.write, after=send)
        _copied.append(stream)
