"""Which of the user's functions a task or a callback runs, in a way that outlasts the process."""

from __future__ import annotations

import os

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._pipeline.callbacks import body_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_DECORATORS = 16


def users_function(function: Any) -> Any:
    """The Python function under any decorators. None unless it is in the user's code."""
    body = body_of(function)
    for _ in range(_MOST_DECORATORS):
        wrapped = body and vars(body).get("__wrapped__")
        if wrapped is None or (inner := body_of(wrapped)) is None:
            break
        body = inner
    return body if body and _runtime.owner_of(body.__code__.co_filename) == "user" else None


def name_of(function: Any) -> str | None:
    """How a recording knows it. clients/replay/sources.py follows the line through edits."""
    if (own := users_function(function)) is None:
        return None
    _, path, line = frames.site_of(own.__code__)
    return f"{own.__qualname__} ({os.path.basename(path)}:{line})"
