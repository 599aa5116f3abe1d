"""One thread's stack and variables for a recording, as protocol/recording/recording.hpp names them.

Nothing is masked here. The adapter does that, for this and for all else that it writes.
"""

from __future__ import annotations

import os

from dapdbg import _runtime
from dapdbg._base import frames, json_text
from dapdbg._base.errors import QueryError
from dapdbg._inspector import exceptions, nodes, sources, stack, stops, threads
from dapdbg._inspector.rows import Entry, of_traceback
from dapdbg._inspector.value_trees import Forest
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: A longer stack loses its middle.
_MOST_FRAMES = 200
_MOST_CAUSES = 3
_BRIEF_INPUT_BYTES = 16 * 1024


def capture(
    _thread: int, target: int, depth: int, is_brief: bool, most_bytes: int, most_milliseconds: int
) -> dict[str, Any]:
    forest = Forest(0 if is_brief else most_bytes, most_milliseconds / 1000)
    entries, position = stops.stack_of(target), stops.position_of(target)
    stop = stops.parked.get(target)
    if stop is not None and stop.exception is not None and not is_brief:
        entries += _frames_of_causes(stop.exception)
    described = [_describe(entry) for entry in entries]
    if (excess := len(entries) - _MOST_FRAMES) > 0:
        middle = slice(_MOST_FRAMES // 2, _MOST_FRAMES // 2 + excess)
        entries[middle] = [Entry(None)]
        described[middle] = [{"name": f"{excess} frames left out", "label": True}]

    known = [nodes.Row(name, value, "") for name, value in position.known().items()]
    pipeline = forest.plant(known, 0 if is_brief else 1)
    rows = list(zip(entries, described, strict=True))
    _add_scopes(forest, rows[:1] if is_brief else rows, 0 if is_brief else depth)
    forest.grow()

    blobs = forest.blobs
    room = _BRIEF_INPUT_BYTES if is_brief else most_bytes // 8
    replay, replay_blobs = registry.replay_data.first(target, position, room) or (None, {})
    document = {
        "thread": {
            "id": target,
            "name": threads.name_of(target, dict(_runtime.threads()).get(target)),
            "frames": described,
            "pipeline": pipeline["variables"],
        },
        "exception": exceptions.exception(target) if stop and stop.exception is not None else None,
        "sources": [] if is_brief else _read_sources(described, blobs),
        "notes": forest.notes(),
        "replay": replay,
        "environment": [f"{name}={value}" for name, value in dict(os.environ).items()],
    }
    return {
        "json": json_text.dumps(document),
        "blobs": [{"name": name, "bytes": data} for name, data in (blobs | replay_blobs).items()],
    }


def _frames_of_causes(exception: BaseException) -> list[Entry]:
    """A wrapper that raises its own exception has left the frames that hold the bad value."""
    entries = []
    for _ in range(_MOST_CAUSES):
        if not (inner := exceptions.inner_of(exception)):
            break
        exception = inner[0]
        raised = [each for each in of_traceback(exception) if each.owner != "debugger"]
        if len(raised) > 1:  # The last is where it was caught.
            entries += [Entry(None, label=f"Caused by {type(exception).__name__} in"), *raised]
    return entries


def _describe(entry: Entry) -> dict[str, Any]:
    described = stack.describe(entry)
    described.pop("real_path", None)
    return described


def _add_scopes(forest: Forest, rows: list[tuple[Entry, dict[str, Any]]], depth: int) -> None:
    """The user's frames come first, innermost first, since time or room may run out."""
    modules: set[int] = set()
    for entry, described in sorted(rows, key=lambda row: not row[1].get("user_code")):
        levels = depth if described.get("user_code") else 0
        scopes = {}
        if (frame := entry.frame) is not None:
            scopes["Locals"] = nodes.Locals(frame, {}).rows("all", 0, 0)
            is_new = entry.owner == "user" and id(frame.f_globals) not in modules
            if is_new and frames.is_function(frame):
                modules.add(id(frame.f_globals))
                scopes["Globals"] = nodes.Globals(frame).rows("all", 0, 0)
        elif entry.variables:
            scopes["Locals"] = [
                nodes.Row(name, each, name) for name, each in entry.variables.items()
            ]
        described["scopes"] = [
            forest.plant(found, levels if name == "Locals" else min(levels, 1), name)
            for name, found in scopes.items()
        ]


def _read_sources(described: list[dict[str, Any]], blobs: dict[str, bytes]) -> list[dict[str, str]]:
    """The adapter reads the user's other files. It cannot read a cell, or another host's file."""
    found: list[dict[str, str]] = []
    for path in dict.fromkeys(frame["path"] for frame in described if frame.get("user_code")):
        try:
            text = sources.text_of(path)
        except QueryError:
            continue
        found.append({"path": path, "blob": f"sources/{len(found)}.py"})
        blobs[found[-1]["blob"]] = (
            text if isinstance(text, bytes) else text.encode(errors="replace")
        )
    return found
