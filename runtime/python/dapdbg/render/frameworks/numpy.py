"""NumPy arrays and scalars, and the base for frameworks whose data NumPy can view."""

from __future__ import annotations

import sys

from dapdbg.render.arrays import ArrayRenderer, Header
from dapdbg.render.containers import position_of
from dapdbg.render.reflect import instance_dict, module_name
from dapdbg.render.renderer import Renderer
from dapdbg.render.statistics import MOST_VALUES_SHOWN, summarize, values_text
from dapdbg.render.text import join

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.renderer import RenderContext

# Small enough to stay in the processor's cache for the passes that a chunk needs.
_CHUNK_SIZE = 1 << 17

# The most that is copied from a device, or gathered from shards, to look at one array.
MOST_BYTES_TO_COPY = 64 << 20


class HostArrayRenderer(ArrayRenderer):
    def host_array(self, value: Any) -> Any:
        """The value as a NumPy array; a view, wherever one is possible."""
        raise NotImplementedError

    def summary(self, value: Any, context: RenderContext, room: int) -> str:
        return array_summary(self.host_array(value), context, room)

    def rows(self, value: Any, context: RenderContext, start: int, stop: int) -> list[Any]:
        array = self.host_array(value)
        return [_element(array, position) for position in range(start, stop)]


class _NdarrayRenderer(HostArrayRenderer):
    writable = True

    def header(self, value: Any) -> Header:
        array = _plain(value)
        return Header("record" if array.dtype.names else _dtype_name(array), array.shape, "cpu")

    def host_array(self, value: Any) -> Any:
        return _plain(value)

    def assign(self, value: Any, name: str, new_value: object) -> None:
        if name.isdecimal():
            value[position_of(name, self.length(value))] = new_value
        else:
            super().assign(value, name, new_value)


class _MaskedArrayRenderer(_NdarrayRenderer):
    def host_array(self, value: Any) -> Any:
        return value

    def summary(self, value: Any, context: RenderContext, room: int) -> str:
        mask = instance_dict(value)["_mask"]
        if value.ndim == 0 and mask.any():
            return "masked"
        masked = sys.modules["numpy"].count_nonzero(mask)
        return f"{array_summary(value, context, room)}  {masked:,} masked".lstrip()


class _NumberRenderer(Renderer):
    """The row's type says `float32`, so the text need not say `np.float32(0.5)`."""

    def text(self, value: Any, context: RenderContext, room: int) -> str:
        if module_name(type(value)) != "numpy":
            return context.repr(value, room)
        return hex(value) if context.hex and value.dtype.kind in "iu" else str(value)


def array_summary(array: Any, context: RenderContext, room: int) -> str:
    """Statistics for many numbers; for anything else, the first elements."""
    np = sys.modules["numpy"]
    if array.ndim == 0:
        return context.brief(_element(array, ()), room)
    if array.dtype.kind not in "biufc" and not _is_machine_learning_type(array.dtype):
        first = (_element(array, np.unravel_index(at, array.shape)) for at in range(array.size))
        return join(first, context.brief, array.size, room // 2)[0]
    if array.size <= MOST_VALUES_SHOWN:
        return values_text(array.tolist())
    # Slices of a transposed array would each touch all of its memory.
    in_memory_order = sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))
    with np.errstate(all="ignore"):
        text = summarize(
            np, array.transpose(in_memory_order), _as_real, _CHUNK_SIZE, context.budget
        )
    return f"abs {text}" if array.dtype.kind == "c" and text.startswith("min") else text


def _plain(value: Any) -> Any:
    """A view that has none of a subclass's behaviour."""
    ndarray = sys.modules["numpy"].ndarray
    return value if type(value) is ndarray else ndarray.view(value, ndarray)


def _dtype_name(array: Any) -> str:
    return str(array.dtype).lstrip("<|") if array.dtype.kind in "SUT" else str(array.dtype.name)


def _element(array: Any, index: Any) -> Any:
    element = array[index]
    return element.item() if type(element).__name__ in ("str_", "bytes_") else element


def _is_machine_learning_type(dtype: Any) -> bool:
    """bfloat16, the 8-bit floats and the like."""
    return module_name(dtype.type) == "ml_dtypes"


def _as_real(chunk: Any) -> Any:
    if hasattr(chunk, "compressed"):
        chunk = chunk.compressed()
    if chunk.dtype.kind == "c":
        return abs(chunk)
    if chunk.dtype == "float16" or _is_machine_learning_type(chunk.dtype):
        return chunk.astype("float32")
    return chunk


RENDERERS: dict[str, Renderer] = {
    "ndarray": _NdarrayRenderer(),
    "MaskedArray": _MaskedArrayRenderer(),
    "number": _NumberRenderer(),
    "bool": _NumberRenderer(),
    "bool_": _NumberRenderer(),
}
