"""PIL images. One that was only opened stays undecoded: nearly every method would load it."""

from __future__ import annotations

import time

from dapdbg.render.arrays import folded
from dapdbg.render.attributes import attribute_row
from dapdbg.render.objects import ObjectRenderer
from dapdbg.render.reflect import instance_dict, stored_attribute, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.model import Child
    from dapdbg.render.renderer import RenderContext, Renderer

_MODES_OF_BYTES = ("L", "RGB", "RGBA", "CMYK")
_MOST_PIXELS = 1 << 24


class _ImageRenderer(ObjectRenderer):
    def text(self, value: Any, context: RenderContext, room: int) -> str:
        file_format = stored_attribute(value, "format")
        title = self.brief(value, context, room) + (f" {file_format}" if file_format else "")
        return f"{title}  {_summary(value, context)}".rstrip()

    def brief(self, value: Any, context: RenderContext, room: int) -> str:
        return f"{value.mode} image {value.width}×{value.height}"

    def shape(self, value: Any) -> str:
        """As NumPy would have it."""
        bands = len(value.getbands())
        return str((value.height, value.width, bands)[: 3 if bands > 1 else 2])

    def named(self, value: Any, context: RenderContext) -> list[Child]:
        shown = [attribute_row(it, getattr(value, it), read_only=True) for it in ("mode", "size")]
        return folded(value, shown)


def _summary(image: Any, context: RenderContext) -> str:
    own = instance_dict(image)
    pixels = own.get("_im", own.get("im"))
    if type_name(type(pixels)) == "DeferredError":
        return "closed"
    if pixels is None or own.get("tile"):
        return "not decoded yet"
    if image.mode not in _MODES_OF_BYTES or not 0 < image.width * image.height <= _MOST_PIXELS:
        return ""
    if context.budget.statistics_seconds() <= 0:
        return ""
    began = time.monotonic()
    histogram = pixels.histogram()
    context.budget.charge_statistics(time.monotonic() - began)
    counts = [sum(histogram[level::256]) for level in range(256)]
    levels = [level for level, count in enumerate(counts) if count]
    mean = sum(level * count for level, count in enumerate(counts)) / sum(counts)
    return f"min {levels[0]} max {levels[-1]} mean {mean:.4g}"


RENDERERS: dict[str, Renderer] = {"Image": _ImageRenderer()}
