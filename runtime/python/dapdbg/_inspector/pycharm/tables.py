"""View as Array and View as DataFrame: a window of formatted cells."""

from __future__ import annotations

import sys

from dapdbg._base.errors import QueryError
from dapdbg._inspector.pycharm.scope import as_python
from dapdbg.render.arrays import ArrayRenderer
from dapdbg.render.cuda import to_host
from dapdbg.render.frameworks.numpy import HostArrayRenderer
from dapdbg.render.reflect import is_a, type_name
from dapdbg.render.registry import renderer_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._inspector.pycharm.scope import Scope
    from dapdbg._inspector.queries import Reply

_MOST_CELLS = 1_000_000
_LABELS_IN_A_HEADING = 100
_NUMERIC_KINDS = frozenset("biufc")


class _Window:
    """A size of 0 by 0 asks for the heading alone, and a size of -1 for all that there is."""

    def __init__(self, first_row: int, first_column: int, rows: int, columns: int) -> None:
        self.first_row = first_row
        self.first_column = first_column
        self.rows = rows
        self.columns = columns

    def slices(self, total_rows: int, total_columns: int) -> tuple[slice, slice]:
        rows = _span(self.first_row, self.rows, total_rows)
        columns = _span(self.first_column, self.columns, total_columns)
        if len(rows) * len(columns) > _MOST_CELLS:
            raise QueryError(
                f"{len(rows)} by {len(columns)} cells are over the limit of {_MOST_CELLS:,}. "
                "View a slice."
            )
        return slice(rows.start, rows.stop), slice(columns.start, columns.stop)


def table(scope: Scope, code: str, window: list[int], format: str) -> Reply:
    value: Any = scope.evaluate(code)
    conversion = format.removeprefix("%") if _formats_a_number(format) else ""
    pandas = sys.modules.get("pandas")
    if pandas is not None and is_a(value, pandas.DataFrame, pandas.Series):
        frame = value.to_frame(0) if value.ndim == 1 else value
        return {"expression": code, **_view_table(frame, _Window(*window), conversion)}
    array, indices = _first_plane(value)
    view = _view_array(
        array.reshape(-1, 1) if array.ndim < 2 else array, _Window(*window), conversion
    )
    return {"expression": as_python(code) + "[0]" * indices, **view}


def _first_plane(value: Any) -> tuple[Any, int]:
    """The last two axes as a NumPy array, and the number of axes before them."""
    renderer = renderer_for(type(value))
    if not isinstance(renderer, ArrayRenderer):
        raise QueryError(f"{type_name(type(value))} is not an array, a tensor or a data frame")
    header = renderer.header(value)
    if header.unreadable or header.dims is None:
        raise QueryError(f"{header.signature()} has no values to view: {header.unreadable}")
    indices = max(len(header.dims) - 2, 0)
    first = (0,) * indices + (...,)
    if isinstance(renderer, HostArrayRenderer):
        return sys.modules["numpy"].asanyarray(renderer.host_array(value))[first], indices
    # A copy, since `numpy()` makes a tensor's storage impossible to resize from then on.
    plane = to_host(value.detach()[first]).clone().resolve_conj()
    is_narrow = plane.is_floating_point() and plane.element_size() < 4
    return (plane.float() if is_narrow else plane).numpy(), indices


def _view_array(array: Any, window: _Window, conversion: str) -> Reply:
    kind = array.dtype.kind
    conversion = conversion or _default_conversion(kind)
    low, high = _bounds(array)
    return {
        "size": array.shape,
        "style": {"kind": kind, "format": conversion, "min": str(low), "max": str(high)},
        "cells": [
            [_cell(conversion, value) for value in row]
            for row in array[window.slices(*array.shape)]
        ],
    }


def _view_table(table: Any, window: _Window, conversion: str) -> Reply:
    is_heading = window.rows == window.columns == 0
    if is_heading:
        window = _Window(0, 0, _LABELS_IN_A_HEADING, _LABELS_IN_A_HEADING)
    if not conversion:
        conversion = _default_conversion(table.dtypes.iloc[0].kind) if table.shape[1] == 1 else "s"
    rows, columns = window.slices(*table.shape)
    headers, cells = [], []
    for label, column in table.iloc[:, columns].items():
        style = _column_style(column, conversion)
        headers.append({"label": _label(label), "style": style})
        cells.append([_cell(style["format"], value) for value in column.iloc[rows]])
    return {
        "size": table.shape,
        "style": {"kind": "", "format": conversion, "min": "0", "max": "0"},
        "labels": {"columns": headers, "rows": [_label(label) for label in table.index[rows]]},
        "cells": [] if is_heading else list(zip(*cells, strict=True)),
    }


def _column_style(column: Any, conversion: str) -> dict[str, str]:
    kind = column.dtype.kind
    if kind not in _NUMERIC_KINDS or (kind == "f" and conversion == "s"):
        conversion = _default_conversion(kind)
    low, high = _bounds(column.dropna().to_numpy()) if kind in _NUMERIC_KINDS else (0, 0)
    return {
        "kind": kind,
        "format": conversion,
        "min": _cell(conversion, low),
        "max": _cell(conversion, high),
    }


def _bounds(array: Any) -> tuple[Any, Any]:
    """The ends of the IDE's colour scale, which one NaN or infinity would flatten."""
    if array.dtype.kind == "f":
        array = array[sys.modules["numpy"].isfinite(array)]
    if array.dtype.kind not in _NUMERIC_KINDS or not array.size:
        return 0, 0
    return array.min(), array.max()


def _span(first: int, count: int, total: int) -> range:
    return range(total)[first : None if count < 0 else first + count]


def _formats_a_number(format: str) -> bool:
    try:
        format % 0.5
    except (TypeError, ValueError):
        return False
    return format.startswith("%")


def _default_conversion(kind: str) -> str:
    return {"f": ".5f", "i": "d", "u": "d"}.get(kind, "s")


def _cell(conversion: str, value: object) -> str:
    try:
        return f"%{conversion}" % (value,)
    except Exception:  # Such as a NaN, a masked element or a string under "%d".
        return str(value)


def _label(label: object) -> str:
    return "/".join(map(str, label)) if isinstance(label, tuple) else str(label)
