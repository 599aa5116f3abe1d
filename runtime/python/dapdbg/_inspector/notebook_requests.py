"""What a notebook's kernel asks of a stopped thread, which may be a worker's."""

from __future__ import annotations

import base64
import json
import os
import sys

from dapdbg import render
from dapdbg._base.errors import QueryError
from dapdbg._inspector import pickles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._inspector.extensions import Call

#: In base 64, it must fit a message of the link.
_MOST_BYTES = 32 << 20


def mime_bundle(call: Call) -> dict[str, Any]:
    return bundle_of(call.value())


def bundle_of(value: object) -> dict[str, Any]:
    """As a cell would show it. A spawned worker has no IPython, and gives only text."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is None:
        return {"data": {"text/plain": render.describe(value, full=True).text}, "metadata": {}}
    bundle = dict(zip(("data", "metadata"), shell.display_formatter.format(value), strict=True))
    plain: dict[str, Any] = json.loads(json.dumps(bundle, default=_as_text))
    return plain


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def copy_to_notebook(call: Call) -> dict[str, Any]:
    """The kernel's own threads share the value itself."""
    value = call.value()
    if os.getpid() == call.arguments.get("kernel"):
        vars(sys.modules["__main__"])[call.arguments["name"]] = value
        return {}
    try:
        return {"pickle": base64.b64encode(pickles.dump(value, _MOST_BYTES)).decode()}
    except pickles.Refused as error:
        raise QueryError(str(error)) from None
