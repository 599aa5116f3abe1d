"""Reads and writes a frame's variables, alike on every version."""

from __future__ import annotations

import sys

from dapdbg import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

_CO_OPTIMIZED = 0x1
_CO_VARARGS = 0x4
_CELL: Any = type((lambda value: lambda: value)(0).__closure__[0])  # type: ignore[index]
_UNBOUND = object()

# Before 3.13, `f_locals` of a function is a snapshot. It keeps every value alive until the call
# ends, even past a `del` that should free GPU memory, and writing it back undoes what other threads
# did to shared cells. So slots are used instead, and the snapshot only for names that have none.
_HAS_PROXY = sys.version_info >= (3, 13)
_frames_with_extras: set[int] = set()


def is_function(frame: FrameType) -> bool:
    """Whether a frame's variables are in slots, unlike a module's or a class body's."""
    return bool(frame.f_code.co_flags & _CO_OPTIMIZED)


def slots_of(code: CodeType) -> dict[str, tuple[int, bool]]:
    """Each variable's index in the frame, and whether a cell is kept there."""
    cells = code.co_cellvars
    if sys.version_info >= (3, 11):
        cells = tuple(name for name in cells if name not in code.co_varnames)
    names = code.co_varnames + cells + code.co_freevars
    in_cells = code.co_cellvars + code.co_freevars
    return {name: (index, name in in_cells) for index, name in enumerate(names)}


def read_locals(frame: FrameType) -> dict[str, Any]:
    if _HAS_PROXY:
        return dict(frame.f_locals)
    found: dict[str, Any] = {}
    if not is_function(frame) or id(frame) in _frames_with_extras:
        found.update(frame.f_locals)
    for name, (index, is_cell) in slots_of(frame.f_code).items():
        try:
            value = _runtime.read_slot(frame, index, _UNBOUND)
            if is_cell and type(value) is _CELL:
                value = value.cell_contents
        except (IndexError, ValueError):
            continue
        if value is not _UNBOUND:
            found[name] = value
    return found


def write_local(frame: FrameType, name: str, value: object) -> None:
    """A name that the code does not have is kept with the frame, for the console."""
    slot = None if _HAS_PROXY else slots_of(frame.f_code).get(name)
    if slot is not None:
        index, is_cell = slot
        held = _runtime.read_slot(frame, index, _UNBOUND)
        if is_cell and type(held) is _CELL:
            held.cell_contents = value
            return
        if is_function(frame) or held is not _UNBOUND:
            _runtime.write_slot(frame, index, value)
            return
    _frames_with_extras.add(id(frame))
    frame.f_locals[name] = value


def namespace_of(frame: FrameType) -> dict[str, Any]:
    """Globals and locals in one new dict, so that a comprehension or a lambda sees both."""
    return {**frame.f_globals, **read_locals(frame)}


def is_from_signal_handler(error: BaseException) -> bool:
    """A handler is known by its arguments: a number, and the frame that it interrupted."""
    traceback = error.__traceback__
    while traceback is not None:
        frame, traceback = traceback.tb_frame, traceback.tb_next
        if frame.f_back is None or not is_function(frame):
            continue
        code, values = frame.f_code, frame.f_locals
        arguments = [values.get(name) for name in code.co_varnames[: code.co_argcount]]
        if code.co_flags & _CO_VARARGS:
            rest = values.get(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
            arguments += rest if type(rest) is tuple else ()
        for at, number in enumerate(arguments[:-1]):
            if type(number) is int and arguments[at + 1] is frame.f_back:
                return True
    return False
