"""Numbers, strings and bytes. They are leaves, however long."""

from __future__ import annotations

from dapdbg.render.objects import ObjectRenderer
from dapdbg.render.reflect import class_attribute, instance_dict
from dapdbg.render.text import clip, counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.renderer import RenderContext, Renderer

# About the 4,300 digits that Python converts by default; the conversion takes quadratic time.
_MOST_DECIMAL_BITS = 14_000


class _ScalarRenderer(ObjectRenderer):
    """A subclass with a `repr` of its own, such as an enum, is shown by that."""

    def __init__(self, base: Any) -> None:
        self._base = base

    def text(self, value: Any, context: RenderContext, room: int) -> str:
        if class_attribute(type(value), "__repr__") is self._base.__repr__:
            return self._plain_text(value, context, room)
        return super().text(value, context, room)

    def has_named(self, value: Any) -> bool:
        return type(value) is not self._base and bool(instance_dict(value))

    def _plain_text(self, value: Any, context: RenderContext, room: int) -> str:
        return repr(value)


class _IntRenderer(_ScalarRenderer):
    def _plain_text(self, value: int, context: RenderContext, room: int) -> str:
        bits = int.bit_length(value)
        if context.hex and bits <= 4 * room:
            return hex(value)
        if bits <= min(4 * room, _MOST_DECIMAL_BITS):
            try:
                return repr(value)
            except ValueError:  # The program has lowered the limit on digits.
                pass
        return f"<int of {counted(bits, 'bit')}>"


class _StringRenderer(_ScalarRenderer):
    def __init__(self, base: Any, unit: str) -> None:
        super().__init__(base)
        self._unit = unit

    def text(self, value: Any, context: RenderContext, room: int) -> str:
        if self._base.__len__(value) > max(room, 200):  # Whatever its class, never copy it whole.
            return self._plain_text(value, context, room)
        return super().text(value, context, room)

    def _plain_text(self, value: Any, context: RenderContext, room: int) -> str:
        length = self._base.__len__(value)
        head = self._base.__getitem__(value, slice(room))
        text = head.hex(" ") if context.hex and head and self._base is not str else repr(head)
        if length <= room and len(text) <= room + 16:
            return text
        return f"{clip(text, room)} ({counted(length, self._unit)})"


RENDERERS: dict[str, Renderer] = {
    "builtins.NoneType": _ScalarRenderer(type(None)),
    "builtins.bool": _ScalarRenderer(bool),
    "builtins.float": _ScalarRenderer(float),
    "builtins.complex": _ScalarRenderer(complex),
    "builtins.int": _IntRenderer(int),
    "builtins.str": _StringRenderer(str, "character"),
    "builtins.bytes": _StringRenderer(bytes, "byte"),
    "builtins.bytearray": _StringRenderer(bytearray, "byte"),
}
