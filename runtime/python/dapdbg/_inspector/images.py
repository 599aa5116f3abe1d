"""The `dapdbg/image` request."""

from __future__ import annotations

from dapdbg._base.errors import QueryError
from dapdbg._base.quiet import Ignoring
from dapdbg._inspector.extensions import Call
from dapdbg._state.cuda_captures import CaptureUnderWay
from dapdbg.render.image import ImageError, to_image


def image(call: Call) -> dict[str, object]:
    first = call.arguments.get("first", 0)
    if type(first) is not int or first < 0:
        raise QueryError(f"`first` must be the number of a tile, not {first!r}")
    try:
        with Ignoring():
            return to_image(call.value(), call.arguments.get("layout"), first)
    except (ImageError, CaptureUnderWay) as error:
        raise QueryError(f"cannot show this as an image: {error}") from None
