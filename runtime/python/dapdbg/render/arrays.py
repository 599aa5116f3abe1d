"""What the arrays and tensors of all frameworks share: one line of summary, and pages by axis."""

from __future__ import annotations

from dapdbg._state.cuda_captures import CaptureUnderWay
from dapdbg.render.attributes import attribute_row, attribute_rows
from dapdbg.render.model import Child
from dapdbg.render.objects import ObjectRenderer
from dapdbg.render.placeholders import FullScan, Group
from dapdbg.render.reflect import instance_dict
from dapdbg.render.statistics import SMALLEST_CHUNK, element_count
from dapdbg.render.text import error_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from dapdbg.render.renderer import RenderContext

NOT_READ = "not read: "

_NUMBER_TYPES = ("bool", "int", "uint", "float", "bfloat", "complex")


class Header:
    """What is known of an array without reading it.

    A dimension is an int, or text if it is symbolic; `dims` is None if even the rank is unknown.
    `unreadable` says why there are no values to look at, if there are none.
    """

    __slots__ = ("device", "dims", "dtype", "unreadable")

    def __init__(
        self, dtype: str, dims: Iterable[object] | None, device: str, unreadable: str = ""
    ) -> None:
        self.dtype = dtype
        self.dims = None if dims is None else tuple(map(_dimension, dims))
        self.device = device
        self.unreadable = unreadable

    def signature(self) -> str:
        return f"{self.dtype}[{'…' if self.dims is None else ', '.join(map(str, self.dims))}]"


class ArrayRenderer(ObjectRenderer):
    """A framework supplies `header`, `summary` and `rows`. The last two need a readable array."""

    writable = False
    has_statistics = True

    def header(self, value: Any) -> Header:
        raise NotImplementedError

    def summary(self, value: Any, context: RenderContext, room: int) -> str:
        """Of an array that has at least one element."""
        raise NotImplementedError

    def rows(self, value: Any, context: RenderContext, start: int, stop: int) -> list[Any]:
        """Part of the first axis: arrays, or numbers if it is the only axis."""
        raise NotImplementedError

    def printout(self, value: Any) -> str:
        """The elements as the framework prints them, for the console and the clipboard."""
        return repr(value)

    def text(self, value: Any, context: RenderContext, room: int) -> str:
        header = self.header(value)
        title = f"{header.signature()} {header.device}".rstrip()
        if header.unreadable:
            return f"{title}  {header.unreadable}"
        if element_count(header.dims) == 0:
            return f"{title}  empty"
        summary = self._read_summary(value, header, context, min(room, 200))
        text = f"{title}  {summary}".rstrip()
        if context.full and header.dims and not summary.startswith(NOT_READ):
            text += "\n" + context.foreign_text(value, self.printout, "repr", room)
        return text

    def brief(self, value: Any, context: RenderContext, room: int) -> str:
        header = self.header(value)
        if header.dims == () and not header.unreadable:
            return f"{header.signature()} {self._read_summary(value, header, context, room)}"
        return header.signature()

    def shape(self, value: Any) -> str:
        dims = self.header(value).dims
        if dims is None:
            return ""
        return f"({', '.join(map(str, dims))}{',' if len(dims) == 1 else ''})"

    def length(self, value: Any) -> int:
        header = self.header(value)
        return int(header.dims[0]) if header.dims and not header.unreadable else 0

    def indexed(self, value: Any, context: RenderContext, start: int, stop: int) -> list[Child]:
        device = self.header(value).device
        rows = context.read(value, device, lambda: self.rows(value, context, start, stop))
        return [
            Child(str(position), row, f"{{}}[{position}]", read_only=not self.writable)
            for position, row in enumerate(rows, start)
        ]

    def named(self, value: Any, context: RenderContext) -> list[Child]:
        return folded(value, self.leading_rows(value))

    def leading_rows(self, value: Any) -> list[Child]:
        """The shape, and the offer of a full scan if the summary may have been sampled."""
        header = self.header(value)
        rows = [attribute_row("shape", header.dims, read_only=True)]
        is_numeric = header.dtype.rpartition(" ")[2].startswith(_NUMBER_TYPES)
        is_summarized = self.has_statistics and is_numeric and not header.unreadable
        if is_summarized and element_count(header.dims) > SMALLEST_CHUNK:
            rows.insert(0, Child(FullScan.NAME, FullScan(value), lazy=True, read_only=True))
        return rows

    def assign(self, value: Any, name: str, new_value: object) -> None:
        if name.isdecimal():
            raise TypeError(f"cannot set {name}: this {self.type_name(value)} is immutable")
        super().assign(value, name, new_value)

    def _read_summary(self, value: Any, header: Header, context: RenderContext, room: int) -> str:
        try:
            return context.read(value, header.device, lambda: self.summary(value, context, room))
        except TimeoutError as error:
            return f"<reading {error}>"
        except CaptureUnderWay as error:
            return f"{NOT_READ}{error}"
        except Exception as error:
            # CUDA's errors go on with lines of general advice.
            return NOT_READ + error_text(error).partition("\n")[0]


def folded(value: object, chosen: list[Child]) -> list[Child]:
    """The chosen rows and the value's own public attributes, then all the others in one group."""
    names = {row.name for row in chosen}
    own = {name for name in instance_dict(value) if type(name) is str and name[:1] != "_"}
    rest = [row for row in attribute_rows(value) if row.name not in names]
    others = Group(value, [row for row in rest if row.name not in own])
    return [
        *chosen,
        *(row for row in rest if row.name in own),
        Child("other attributes", others, "{}", read_only=True),
    ]


def _dimension(length: object) -> int | str:
    # Not `int(length)`: that would tie a symbolic size to its example value.
    return length if type(length) is int else "?" if length is None else str(length)
