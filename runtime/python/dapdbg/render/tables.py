"""What the tables of pandas and Arrow share. They expand by column, and under `[rows]` by row."""

from __future__ import annotations

from dapdbg.render.arrays import folded
from dapdbg.render.model import Child
from dapdbg.render.objects import ObjectRenderer
from dapdbg.render.placeholders import Pages
from dapdbg.render.text import clip, counted, join

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.renderer import RenderContext

_MOST_COLUMNS_IN_TEXT = 40


class TableRenderer(ObjectRenderer):
    def schema(self, value: Any, start: int, stop: int) -> list[tuple[object, str]]:
        """The label and the type of those columns."""
        raise NotImplementedError

    def column(self, value: Any, position: int, name: str) -> Child:
        raise NotImplementedError

    def rows(self, value: Any, start: int, stop: int) -> list[Child]:
        raise NotImplementedError

    def text(self, value: Any, context: RenderContext, room: int) -> str:
        def show(column: tuple[object, str], room: int) -> str:
            return f"{_label(column[0], context)}: {clip(column[1], room)}"

        height, width = value.shape
        title = f"{self.type_name(value)}  {counted(height, 'row')} × {counted(width, 'column')}"
        schema = self.schema(value, 0, min(width, _MOST_COLUMNS_IN_TEXT))
        text = f"{title}  {join(schema, show, width, room - len(title))[0]}".rstrip()
        return f"{text}\n{context.repr(value, room)}" if context.full else text

    def brief(self, value: Any, context: RenderContext, room: int) -> str:
        return f"{self.type_name(value)}{list(value.shape)}"

    def shape(self, value: Any) -> str:
        return str(value.shape)

    def length(self, value: Any) -> int:
        return int(value.shape[1])

    def indexed(self, value: Any, context: RenderContext, start: int, stop: int) -> list[Child]:
        labels = [_label(label, context) for label, _ in self.schema(value, start, stop)]
        # Clients tell rows apart by name, and columns may share one.
        repeated = len(set(labels)) < len(labels)
        return [
            self.column(value, position, f"{label} #{position}" if repeated else label)
            for position, label in enumerate(labels, start)
        ]

    def named(self, value: Any, context: RenderContext) -> list[Child]:
        rows = Pages(value.shape[0], lambda start, stop: self.rows(value, start, stop))
        return folded(value, [Child("[rows]", rows, "{}", read_only=True)])

    def assign(self, value: Any, name: str, new_value: object) -> None:
        raise TypeError(f"cannot set {name}: change a {self.type_name(value)} from the console")


def _label(label: object, context: RenderContext) -> str:
    return clip(label, 60) if type(label) is str else context.brief(label, 60)
