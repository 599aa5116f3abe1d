"""The `dapdbg/image` request."""

from __future__ import annotations

from dapdbg._base.errors import QueryError
from dapdbg._inspector.extensions import Call
from dapdbg.render.image import ImageError, to_image


def image(call: Call) -> dict[str, object]:
    try:
        return to_image(call.value(), call.arguments.get("layout"))
    except ImageError as error:
        raise QueryError(f"cannot show this as an image: {error}") from None
