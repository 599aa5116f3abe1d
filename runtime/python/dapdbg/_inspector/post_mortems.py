"""A worker's failure, left in a folder for the notebook that is about to get only its message.

A file is complete before the exception leaves the worker, so the notebook never waits for one.
"""

from __future__ import annotations

import _thread
import os
import pickle
import time
from typing import TYPE_CHECKING, NamedTuple

from dapdbg import render
from dapdbg._base import frames
from dapdbg._base.errors import summarize
from dapdbg._inspector import nodes, pickles, rows, stack, threads
from dapdbg._pipeline import reported

if TYPE_CHECKING:
    from dapdbg._pipeline.positions import Position

#: Begins the name of a file that the notebook has not seen. It renames them after each cell.
NEW = "new-"
#: For the failures of one cell.
MOST_FILES = 128
MOST_BYTES = 128 << 20

#: A job may fail a million times in one way, and handle each.
_MOST_ALIKE_IN_THREAD = 2
_MOST_COPIED_IN_PROCESS = 4
_BYTES_OF_COPIES = 64 << 20
_SECONDS_OF_COPIES = 2
_MOST_CALLS = 50
_MOST_VARIABLES = 100
#: How far an object that cannot be copied is taken apart, as for `self.dataset.paths`.
_MOST_LEVELS = 2


class Variable(NamedTuple):
    text: str
    #: A pickle, or else why there is none.
    copy: bytes | str
    #: Of one that has no copy.
    attributes: dict[str, Variable]


class Call(NamedTuple):
    name: str
    path: str
    first_line: int
    line: int
    module: str
    parameters: tuple[str, ...]
    #: None for a library's call.
    variables: dict[str, Variable] | None


class Heading(NamedTuple):
    """What the notebook knows a failure by. In a file, the list of calls follows it."""

    identity: str
    key: int
    pid: int
    time: float
    batch: int | None
    thread: str
    summary: str
    note: str


def save(folder: str, exception: BaseException, position: Position, note: str) -> None:
    kind = abs(hash((type(exception), *(each.line for each in rows.of_traceback(exception)))))
    in_process = f"{NEW}{os.getpid()}-{kind:x}-"
    in_thread = f"{in_process}{_thread.get_native_id()}-"
    try:
        names = [name for name in os.listdir(folder) if name.startswith(NEW)]
        if len(names) >= MOST_FILES or _count(names, in_thread) >= _MOST_ALIKE_IN_THREAD:
            return
        room = MOST_BYTES - sum(os.path.getsize(f"{folder}/{name}") for name in names)
        if _count(names, in_process) >= _MOST_COPIED_IN_PROCESS:
            room = 0
        heading = _heading(exception, position, note)
        calls = _calls(exception, _Copier(min(room, _BYTES_OF_COPIES)))
        name = f"{in_thread}{time.time_ns()}"
        with open(f"{folder}/.{name}", "wb") as file:
            pickle.dump(heading, file)
            pickle.dump(calls, file)
        os.rename(file.name, f"{folder}/{name}")
    except OSError:
        pass  # The notebook has ended, is on another host, or has no room on its disk.


def _count(names: list[str], prefix: str) -> int:
    return sum(name.startswith(prefix) for name in names)


def _heading(exception: BaseException, position: Position, note: str) -> Heading:
    return Heading(
        reported.identity(exception),
        reported.key_of(exception),
        os.getpid(),
        time.time(),
        position.batch,
        threads.name_of(_thread.get_native_id(), _thread.get_ident()),
        summarize(exception),
        note,
    )


def _calls(exception: BaseException, copier: _Copier) -> list[Call]:
    """From the user's last frame outwards, or with none, from the one that raised."""
    entries = [each for each in rows.of_traceback(exception) if each.owner != "debugger"]
    top = next((at for at, each in enumerate(entries) if each.owner == "user"), 0)
    calls: list[Call] = []
    for entry in entries[top:][:_MOST_CALLS]:
        assert entry.frame is not None
        code, place, variables = entry.frame.f_code, stack.describe(entry), None
        if entry.owner == "user" or not calls:
            found = nodes.Locals(entry.frame, {}).rows("all", 0, 0)
            own = found if frames.is_function(entry.frame) else []
            variables = copier.copy({each.name: each.value for each in own})
        calls.append(
            Call(
                place["name"],
                place["path"],
                code.co_firstlineno if place["line"] == entry.line else place["line"],
                place["line"],
                str(entry.frame.f_globals.get("__name__")),
                code.co_varnames[: code.co_argcount + code.co_kwonlyargcount],
                variables,
            )
        )
    return calls


class _Copier:
    """Copies variables within one allowance of room and time."""

    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._deadline = time.monotonic() + _SECONDS_OF_COPIES
        #: By id, with the value, so that the id is not used again.
        self._done: dict[int, tuple[object, Variable]] = {}

    def copy(self, values: dict[str, object], level: int = 0) -> dict[str, Variable]:
        names = list(values)[:_MOST_VARIABLES]
        texts = dict(zip(names, render.describe_all(map(values.get, names)), strict=True))
        # `self` is often the whole dataset, which must not use up the allowance first.
        for name in sorted(names, key="self".__eq__):
            if id(value := values[name]) not in self._done:
                self._done[id(value)] = value, self._copy(value, texts[name].text, level)
        return {name: self._done[id(values[name])][1] for name in names}

    def _copy(self, value: object, text: str, level: int) -> Variable:
        if self._room <= 0 or time.monotonic() > self._deadline:
            return Variable(text, "the room or the time for copies had run out", {})
        try:
            data = pickles.dump_unasked(value, self._room // 2, self._deadline)
        except Exception as error:
            why = str(error) if isinstance(error, pickles.Refused) else summarize(error)
            members = _members_of(value) if level < _MOST_LEVELS else {}
            return Variable(text, why, self.copy(members, level + 1))
        self._room -= len(data)
        return Variable(text, data, {})


def _members_of(value: object) -> dict[str, object]:
    if issubclass(type(value), type | type(os)):
        return {}
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}
