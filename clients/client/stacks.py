"""The answer to `dapdbg/stacks` as text, with identical stacks grouped."""

from __future__ import annotations

import os
from itertools import groupby

from .dap import Json
from .screen import Screen, Style, one_line

_STATES = {
    "holdsGil": Style.RED("holds the GIL"),
    "awaitsGil": Style.YELLOW("waits for the GIL"),
    "runsWithoutGil": Style.GREEN("runs without the GIL"),
    "blocked": Style.DIM("blocked"),
    "stopped": Style.CYAN("stopped"),
}


def name_of(process: Json, thread: Json) -> str:
    """A process cannot give names while its GIL is stuck."""
    role = "main thread" if thread["thread"] == process["pid"] else f"thread {thread['thread']}"
    program = os.path.basename(process["program"])
    return one_line(thread.get("name") or f"{program} (pid {process['pid']}) · {role}")


def _describe_native(frame: Json) -> str:
    if not frame["address"]:
        return f"… {frame['function']}"
    library = f" ({os.path.basename(frame['library'])})" if frame["library"] else ""
    place = f"  {frame['path']}:{frame['line']}" if frame["path"] else ""
    return f"{frame['function'] or hex(frame['address'])}{library}{place}"


def describe(frame: Json) -> str:
    if frame.get("native"):
        return one_line(_describe_native(frame))
    callee = f" → {frame['callee']}()" if frame["callee"] else ""
    return one_line(f"{frame['function']}  {frame['path']}:{frame['line']}{callee}")


def show(screen: Screen, processes: list[Json]) -> None:
    has_hosts = len({process["host"] for process in processes}) > 1
    groups: dict[tuple[str, ...], list[tuple[Json, Json]]] = {}
    for process in processes:
        if "error" in process:
            screen.line(Style.RED(f"pid {process['pid']} on {process['host']}: {process['error']}"))
        for thread in process.get("threads", ()):
            groups.setdefault(tuple(map(describe, thread["frames"])), []).append((process, thread))
    # The odd one out is usually the cause, so it comes first.
    for stack, members in sorted(groups.items(), key=lambda group: len(group[1])):
        for process, thread in members:
            host = one_line(f" on {process['host']}") if has_hosts else ""
            wait = one_line(f", {thread['awaits']}") if "awaits" in thread else ""
            name = Style.BOLD(name_of(process, thread))
            screen.line(name, f" [{thread['thread']}{host}]: ", _STATES[thread["state"]], wait)
        for frame, repeats in groupby(stack):
            count = len(list(repeats))
            screen.line("    ", frame, f"  ({count} times)" if count > 1 else "")
        screen.line()
