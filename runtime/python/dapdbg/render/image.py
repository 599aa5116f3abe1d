"""Turns an array, a tensor or a PIL image into a bounded grid of tiles for an editor to draw.

The value is read in bands, so the memory used does not grow with its size. The editor gets
numbers, not colours: it chooses the scale, and can show the value under the pointer.
"""

from __future__ import annotations

import base64
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dapdbg._state.cuda_captures import CaptureUnderWay, Reading
from dapdbg.render import cuda
from dapdbg.render.frameworks.torch import has_storage
from dapdbg.render.statistics import Statistics, chunk_indices

MAX_TILES = 64  # In one page.
MAX_VALUES = 1 << 20  # In one answer, which is then under 6 MB.
MAX_SIDE = 2048
MAX_FLAGGED_TILES = 1000

_SCAN_SECONDS = 3.0
_BAND_VALUES = 1 << 20
_COLOUR_CHANNELS = (1, 3, 4)

# A numpy.ndarray. NumPy is the program's own, and may be absent where this file is type-checked.
_Array = Any
_Index = tuple[int | slice, ...]


class ImageError(ValueError):
    """The value cannot be drawn. The message says why."""


@dataclass(frozen=True)
class _Source:
    """A value of any framework, reduced to what drawing needs."""

    shape: tuple[int, ...]
    dtype: str
    read: Callable[[_Index], _Array]
    # The framework's habit. It decides only where the shape does not.
    channels_first: bool = False
    only_layout: str | None = None


def to_image(value: object, layout: str | None = None, first: int = 0) -> dict[str, object]:
    """Returns the body of a `dapdbg/image` response, with the page of tiles from `first` on.

    A `layout` that does not fit is ignored, and a `first` past the end gives the last page.
    """
    source = _source_of(value)
    layouts = _layouts(source)
    layout = layout if layout in layouts else layouts[0]
    tiles = _Tiles(source, layout)
    if first >= tiles.total:
        first = (tiles.total - 1) // MAX_TILES * MAX_TILES
    page = range(first, min(first + MAX_TILES, tiles.total))
    step = tiles.step_for(len(page))

    with _numpy().errstate(all="ignore"):  # The program may have asked NumPy to raise.
        pixels = _numpy().stack([tiles.sample(tile, step) for tile in page])
        whole = _scan(source, tiles)
    return {
        "dtype": source.dtype,
        "shape": list(source.shape),
        "layout": layout,
        "layouts": layouts,
        "total": tiles.total,
        **dict(zip(("count", "height", "width", "channels"), pixels.shape, strict=True)),
        "step": step,
        "first": first,
        "pageSize": MAX_TILES,
        **whole,
        "pixels": base64.b64encode(pixels.tobytes()).decode("ascii"),
    }


def export(value: object, most_bytes: int) -> tuple[dict[str, Any], bytes] | None:
    """An array's description and data, as a recording holds them. None if it is too large.

    Raises ImageError.
    """
    source = _source_of(value)
    # NumPy lacks bfloat16 and the like, whose values all fit a float32.
    is_plain = source.dtype.rstrip("0123456789") in ("bool", "int", "uint", "float")
    dtype = _numpy().dtype(source.dtype if is_plain else "float32").newbyteorder("<")
    if not source.shape or not 0 < math.prod(source.shape) * dtype.itemsize <= most_bytes:
        return None
    values = source.read((slice(0, source.shape[0]),))
    if dtype.kind in "iu" and abs(values).max() >= 2**53:
        return None  # They were read as doubles, which have rounded them.
    layout = "CHW" if source.channels_first else "HWC"
    described = {"dtype": dtype.name, "shape": list(source.shape), "layout": layout}
    return described, values.astype(dtype).tobytes()


def _scan(source: _Source, tiles: _Tiles) -> dict[str, object]:
    """The statistics of the whole value, or of an even sample if that takes too long."""
    np = _numpy()
    statistics, read = Statistics(), 0
    flagged: set[int] = set()
    deadline = time.monotonic() + _SCAN_SECONDS
    for index in chunk_indices(source.shape, _BAND_VALUES):
        chunk = source.read(index)
        statistics.add(np, chunk)
        read += chunk.size
        if len(flagged) < MAX_FLAGGED_TILES and not (finite := np.isfinite(chunk)).all():
            flagged.update(tiles.holding(index, ~finite))
        if time.monotonic() > deadline:
            break
    return {
        "minimum": statistics.low if statistics.finite else None,
        "maximum": statistics.high if statistics.finite else None,
        "nan": statistics.nan,
        "inf": statistics.inf,
        "flagged": sorted(flagged)[:MAX_FLAGGED_TILES],
        "scanned": read / math.prod(source.shape),
    }


def _layouts(source: _Source) -> list[str]:
    """The ways to read the last four axes or fewer, the likeliest first."""
    shape = source.shape
    if len(shape) < 2 or math.prod(shape[:-4]) > 1:
        raise ImageError(f"shape {list(shape)} is not an image, which has 2 to 4 axes")
    if 0 in shape:
        raise ImageError(f"shape {list(shape)} is empty")
    if source.only_layout or len(shape) == 2:
        return [source.only_layout or "HW"]

    first, last = shape[-3], shape[-1]
    if (first in _COLOUR_CHANNELS) != (last in _COLOUR_CHANNELS):
        channels_first = first in _COLOUR_CHANNELS
    elif len(shape) == 3 and last not in _COLOUR_CHANNELS:
        return ["NHW", "HWC"]
    else:
        channels_first = source.channels_first
    order = ["CHW", "HWC"] if channels_first else ["HWC", "CHW"]
    return [*order, "NHW"] if len(shape) == 3 else [f"N{axes}" for axes in order]


class _Tiles:
    """A source seen as tiles. Channels that are not colours, as in a feature map, get one each."""

    def __init__(self, source: _Source, layout: str) -> None:
        self._source = source
        self._layout = layout
        size = {"N": 1, "C": 1, **dict(zip(layout[::-1], source.shape[::-1], strict=False))}
        self._height, self._width = size["H"], size["W"]
        self._channels = size["C"] if size["C"] in _COLOUR_CHANNELS else 1
        self._per_item = size["C"] // self._channels
        self.total = size["N"] * self._per_item

    def step_for(self, count: int) -> int:
        """The smallest stride at which `count` tiles are within the limits."""
        step = math.ceil(max(self._height, self._width) / MAX_SIDE)
        while count * math.prod(self._reduced(step)) > MAX_VALUES:
            step += 1
        return step

    def sample(self, tile: int, step: int) -> _Array:
        """Every `step`th row and column as float32, with each NaN and inf kept in its cell."""
        np = _numpy()
        sampled = np.empty(self._reduced(step), "<f4")
        has_nan, has_inf = np.zeros((2, *sampled.shape), bool)
        largest = float(np.finfo(np.float32).max)
        rows = max(1, _BAND_VALUES // (self._width * self._channels))
        for top in range(0, self._height, rows):
            band = self._read(tile, slice(top, top + rows))
            kept = band[-top % step :: step, ::step]
            first = math.ceil(top / step)
            # Clipped, or a large float64 would turn into an infinity that the data does not hold.
            sampled[first : first + len(kept)] = kept.clip(-largest, largest)
            for marks, test in ((has_nan, np.isnan), (has_inf, np.isinf)):
                found = test(band)
                if found.any():
                    y, x, channel = found.nonzero()
                    marks[(top + y) // step, x // step, channel] = True
        sampled[has_inf] = np.copysign(np.inf, sampled[has_inf])
        sampled[has_nan] = np.nan
        return sampled

    def holding(self, index: tuple[Any, ...], marked: _Array) -> list[int]:
        """The tiles with an element that is marked in a chunk, `source.read(index)`."""
        *fixed, part = index
        first, *others = marked.nonzero()
        places = [*fixed, first + part.start, *others]
        along = {"N": 0, "C": 0, **dict(zip(self._layout[::-1], places[::-1], strict=False))}
        tiles = along["N"] * self._per_item + along["C"] // self._channels
        return list(map(int, _numpy().unique(tiles)))

    def _reduced(self, step: int) -> tuple[int, int, int]:
        return math.ceil(self._height / step), math.ceil(self._width / step), self._channels

    def _read(self, tile: int, rows: slice) -> _Array:
        """Some rows of a tile, as float64 `[rows, width, channels]`."""
        item, channel = divmod(tile, self._per_item)
        along: dict[str, int | slice] = {
            "N": item,
            "C": slice(channel, channel + self._channels),
            "H": rows,
            "W": slice(None),
        }
        leading = (0,) * (len(self._source.shape) - len(self._layout))
        band = self._source.read((*leading, *(along[axis] for axis in self._layout)))
        if "C" not in self._layout:
            return band[:, :, None]
        return band.transpose(1, 2, 0) if self._layout.endswith("CHW") else band


def _source_of(value: Any) -> _Source:
    if _is(value, "PIL.Image", "Image"):
        return _from_pillow(value)
    if _is(value, "torch", "Tensor"):
        return _from_torch(value)
    if _is(value, "tensorflow", "Tensor") or _is(value, "tensorflow", "Variable"):
        tensorflow = sys.modules["tensorflow"]
        if tensorflow.is_symbolic_tensor(value) or not tensorflow.executing_eagerly():
            raise ImageError("TensorFlow is tracing this code, so the tensor has no values yet")
        return _from_array(value, value.dtype.as_numpy_dtype)
    if _is(value, "jax.core", "Tracer"):
        raise ImageError("JAX is tracing this code, so the array has no values yet")
    if _is(value, "numpy", "ndarray"):
        return _from_array(value.view(_numpy().ndarray), value.dtype)
    if _is(value, "jax", "Array"):
        return _from_array(value, value.dtype)
    raise ImageError(f"{type(value).__name__} is not an array, a tensor or a PIL image")


def _is(value: object, module: str, name: str) -> bool:
    """Looks only at modules that the program has imported."""
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and isinstance(value, kind)


def _from_array(value: Any, dtype: object) -> _Source:
    np = _numpy()
    name = np.dtype(dtype).name
    if not np.can_cast(dtype, np.float64, "same_kind"):
        raise ImageError(f"{name} values are not real numbers")

    def read(at: _Index) -> _Array:
        if isinstance(value, np.ndarray):
            return value[at].astype(np.float64)
        with Reading():  # It may be on the device that PyTorch is capturing.
            return np.asarray(value[at]).astype(np.float64)

    return _Source(tuple(value.shape), name, read)


def _from_torch(tensor: Any) -> _Source:
    torch = sys.modules["torch"]
    name = str(tensor.dtype).removeprefix("torch.")
    if tensor.is_meta or _is(tensor, "torch._subclasses", "FakeTensor"):
        raise ImageError("the tensor has a shape but no values")
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized:
        raise ImageError("the tensor is sparse, nested or quantized; make it a plain one first")
    if tensor.device.type in ("cpu", "cuda") and not has_storage(tensor):
        raise ImageError("the tensor's storage has been freed")
    if tensor.is_complex():
        raise ImageError(f"{name} values are not real numbers")
    if tensor.is_cuda and (reason := cuda.why_unusable()):
        raise ImageError(reason)
    if tensor.is_cuda and torch.cuda.is_current_stream_capturing():
        raise CaptureUnderWay

    def read(at: _Index) -> _Array:
        # Always a copy: `numpy()` forbids resizing the storage that it shares, for good.
        return cuda.to_host(tensor.detach()[at]).to("cpu", torch.float64, copy=True).numpy()

    return _Source(tuple(tensor.shape), name, read, channels_first=True)


def _from_pillow(image: Any) -> _Source:
    mode = image.mode
    if mode not in ("L", "RGB", "RGBA", "F", "I") and not mode.startswith("I;16"):
        transparent = "A" in image.getbands() or "transparency" in image.info
        mode = "RGBA" if transparent else "RGB"
    channels = len(mode) if mode.startswith("RGB") else 1

    def rows_of(top: int, bottom: int) -> _Array:
        band = image.crop((0, top, image.width, min(bottom, image.height)))
        values = _numpy().asarray(band if band.mode == mode else band.convert(mode))
        return values.reshape(band.height, band.width, channels)

    def read(at: _Index) -> _Array:
        rows = at[0]
        if isinstance(rows, int):
            return rows_of(rows, rows + 1)[(0, *at[1:])].astype(float)
        return rows_of(rows.start, rows.stop).astype(float)

    shape = (image.height, image.width, channels)
    return _Source(shape, rows_of(0, 1).dtype.name, read, only_layout="HWC")


def _numpy() -> Any:
    try:
        return __import__("numpy")
    except ImportError:
        raise ImageError("viewing an image needs NumPy in the program's interpreter") from None
