"""Queries that the link has no struct for. A DAP request `dapdbg/NAME` reaches the handler NAME."""

from __future__ import annotations

import json
import re

from dapdbg._base.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from dapdbg._inspector import evaluation

#: Each name's module and function. The function takes a `Call`, and returns a dict for JSON.
HANDLERS: dict[str, tuple[str, str]] = {
    "image": ("dapdbg._inspector.images", "image"),
    "batch": ("dapdbg._inspector.batch_requests", "describe_batch"),
    "leaveOut": ("dapdbg._inspector.batch_requests", "leave_out"),
    "fetchAgain": ("dapdbg._inspector.batch_requests", "fetch_again"),
    "mimeBundle": ("dapdbg._inspector.notebook_requests", "mime_bundle"),
    "copyToNotebook": ("dapdbg._inspector.notebook_requests", "copy_to_notebook"),
    "pycharm": ("dapdbg._inspector.pycharm", "answer"),
}


class Call:
    """What a handler is asked, and where."""

    def __init__(self, thread: int, depth: int, handle: int, arguments: dict[str, Any]) -> None:
        self.thread = thread
        self.depth = depth
        self.arguments = arguments
        self._handle = handle

    @property
    def console(self) -> evaluation.Console:
        from dapdbg._inspector import evaluation

        return evaluation.Console.at(self.thread, self.depth)

    @property
    def frame(self) -> FrameType | None:
        return self.console.frame

    def value(self) -> object:
        """The value that `variablesReference` names, or else that of `expression`."""
        from dapdbg._inspector import handles, nodes

        if not self._handle:
            if not isinstance(expression := self.arguments.get("expression"), str):
                raise QueryError("give `variablesReference` or `expression`")
            return self.console.evaluate(expression)
        node = handles.find(self.thread, self._handle)
        if not isinstance(node, nodes.Value):
            raise QueryError("that is a group of variables, not a value")
        return node.value


def extension(thread: int, depth: int, handle: int, name: str, arguments: str) -> dict[str, str]:
    if name not in HANDLERS:
        raise QueryError(f"dapdbg has no request `dapdbg/{name}`")
    module, function = HANDLERS[name]
    body = getattr(__import__(module, fromlist=[function]), function)(
        Call(thread, depth, handle, json.loads(arguments))
    )
    text = json.dumps(body, allow_nan=False, ensure_ascii=False)
    # A file's name may hold a lone surrogate, which no JSON parser takes. It is spelled out.
    return {"text": re.sub("[\ud800-\udfff]", lambda it: rf"\\u{ord(it[0]):04x}", text)}
