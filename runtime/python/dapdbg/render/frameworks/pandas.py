"""pandas frames and series."""

from __future__ import annotations

import sys

from dapdbg.render.arrays import ArrayRenderer, Header, folded
from dapdbg.render.attributes import attribute_row
from dapdbg.render.containers import position_of
from dapdbg.render.frameworks.numpy import array_summary
from dapdbg.render.model import Child
from dapdbg.render.reflect import is_a
from dapdbg.render.tables import TableRenderer
from dapdbg.render.text import join

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.renderer import RenderContext, Renderer


class _FrameRenderer(TableRenderer):
    def schema(self, value: Any, start: int, stop: int) -> list[tuple[object, str]]:
        dtypes = value.dtypes.iloc[start:stop]
        return [(label, str(dtype)) for label, dtype in dtypes.items()]

    def column(self, value: Any, position: int, name: str) -> Child:
        return Child(name, value.iloc[:, position], f"{{}}.iloc[:, {position}]", read_only=True)

    def rows(self, value: Any, start: int, stop: int) -> list[Child]:
        records = value.iloc[start:stop].itertuples(index=False, name=None)
        return [
            Child(str(at), dict(zip(value.columns, record, strict=True)), read_only=True)
            for at, record in enumerate(records, start)
        ]

    def named(self, value: Any, context: RenderContext) -> list[Child]:
        return [attribute_row("index", value.index, read_only=True), *super().named(value, context)]


class _SeriesRenderer(ArrayRenderer):
    writable = True

    def header(self, value: Any) -> Header:
        return Header(f"Series {value.dtype}", value.shape, "")

    def summary(self, value: Any, context: RenderContext, room: int) -> str:
        if is_a(value.dtype, sys.modules["numpy"].dtype) and value.dtype.kind in "biufc":
            return array_summary(value.to_numpy(), context, room)
        first = (value.iloc[position] for position in range(len(value)))
        return join(first, context.brief, len(value), room // 2)[0]

    def indexed(self, value: Any, context: RenderContext, start: int, stop: int) -> list[Child]:
        return [Child(str(at), value.iloc[at], f"{{}}.iloc[{at}]") for at in range(start, stop)]

    def named(self, value: Any, context: RenderContext) -> list[Child]:
        shown = [attribute_row("name", value.name), attribute_row("index", value.index)]
        return folded(value, shown)

    def assign(self, value: Any, name: str, new_value: object) -> None:
        if name.isdecimal():
            value.iloc[position_of(name, len(value))] = new_value
        else:
            super().assign(value, name, new_value)


RENDERERS: dict[str, Renderer] = {"DataFrame": _FrameRenderer(), "Series": _SeriesRenderer()}
