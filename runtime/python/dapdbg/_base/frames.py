"""Reads and writes a frame's variables, alike on every version."""

from __future__ import annotations

import sys

from dapdbg import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, TypeAlias

    #: A function's name, its file and a line.
    Site: TypeAlias = tuple[str, str, int]

_CO_OPTIMIZED = 0x1
_CO_VARARGS = 0x4
_CELL: Any = type((lambda value: lambda: value)(0).__closure__[0])  # type: ignore[index]
_UNBOUND = object()

# Before 3.13, `f_locals` of a function is a snapshot. It keeps every value alive until the call
# ends, even past a `del` that should free GPU memory, and writing it back undoes what other threads
# did to shared cells. So slots are used instead, and the snapshot only for names that have none.
_HAS_PROXY = sys.version_info >= (3, 13)
_frames_with_extras: set[int] = set()
_slots: dict[CodeType, dict[str, tuple[int, bool]]] = {}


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


def site_of(code: CodeType) -> Site:
    """A frame with a breakpoint may run a copy of its function's code, which has the same site."""
    return code.co_name, code.co_filename, code.co_firstlineno


def local(frame: FrameType, name: str) -> Any:
    """A variable of a library's frame, or None. A condition may ask for it on every sample."""
    if sys.version_info >= (3, 13):
        return frame.f_locals.get(name)
    if (slots := _slots.get(frame.f_code)) is None:
        slots = _slots[frame.f_code] = slots_of(frame.f_code)
    if name not in slots:
        return None
    index, is_cell = slots[name]
    value = _runtime.read_slot(frame, index, None)
    return getattr(value, "cell_contents", None) if is_cell else value


def callers(frame: FrameType | None) -> list[FrameType]:
    """A frame and those below it."""
    found = []
    while frame is not None:
        found.append(frame)
        frame = frame.f_back
    return found


def is_native(frame: FrameType) -> bool:
    """Cython makes up a frame, with no instructions of its own, for each entry of a traceback."""
    code = frame.f_code
    return not (code.co_consts or code.co_names or code.co_varnames or is_function(frame))


def owner_of(frame: FrameType) -> str:
    return "library" if is_native(frame) else _runtime.owner_of(frame.f_code.co_filename)


def hide_ours(error: BaseException) -> None:
    """For an exception of the program's that is leaving one of our hooks, such as Ctrl-C."""
    rest = error.__traceback__
    while rest and owner_of(rest.tb_frame) == "debugger":
        rest = rest.tb_next
    error.__traceback__ = rest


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
