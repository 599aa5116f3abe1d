"""Arrow tables, record batches and arrays."""

from __future__ import annotations

from dapdbg.render.arrays import ArrayRenderer, Header
from dapdbg.render.model import Child
from dapdbg.render.tables import TableRenderer
from dapdbg.render.text import clip, join

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.renderer import RenderContext, Renderer

# An element must be converted whole to be shown at all, and one may be a video.
_MOST_BYTES_IN_TEXT = 1 << 16
_MOST_ELEMENTS_IN_TEXT = 12


class _TableRenderer(TableRenderer):
    def schema(self, value: Any, start: int, stop: int) -> list[tuple[object, str]]:
        fields = map(value.schema.field, range(start, stop))
        return [(field.name, str(field.type)) for field in fields]

    def column(self, value: Any, position: int, name: str) -> Child:
        return Child(name, value.column(position), f"{{}}.column({position})", read_only=True)

    def rows(self, value: Any, start: int, stop: int) -> list[Child]:
        records = value.slice(start, stop - start).to_pylist()
        return [Child(str(at), record, read_only=True) for at, record in enumerate(records, start)]


class _ArrayRenderer(ArrayRenderer):
    has_statistics = False

    def header(self, value: Any) -> Header:
        on_device = not getattr(value, "is_cpu", True)
        return Header(clip(str(value.type), 80), [len(value)], "", "not read" if on_device else "")

    def summary(self, value: Any, context: RenderContext, room: int) -> str:
        parts = [f"{value.null_count:,} null"] if value.null_count else []
        first = value.slice(0, _MOST_ELEMENTS_IN_TEXT)
        if first.nbytes <= _MOST_BYTES_IN_TEXT:
            parts.append(join(first.to_pylist(), context.brief, len(value), room // 2)[0])
        return "  ".join(parts)

    def rows(self, value: Any, context: RenderContext, start: int, stop: int) -> list[Any]:
        return list(value.slice(start, stop - start).to_pylist())


RENDERERS: dict[str, Renderer] = {
    "Table": _TableRenderer(),
    "RecordBatch": _TableRenderer(),
    "Array": _ArrayRenderer(),
    "ChunkedArray": _ArrayRenderer(),
}
