"""Breakpoints as an agent gives them. It knows a line's text better than its number."""

from __future__ import annotations

import linecache
import os
from dataclasses import dataclass

from dapdbg.client.breakpoints import Location, parse_location
from dapdbg.client.session import CommandError

_MOST_LISTED = 10


@dataclass(frozen=True)
class Place:
    """`file` with `line` or with `text`, a part of one line; or else a `function` by its name.

    `condition` is Python, such as `pipeline.sample == 7`. With `log`, such as `x is {x}`, the
    breakpoint prints and does not stop.
    """

    file: str = ""
    line: int = 0
    text: str = ""
    function: str = ""
    condition: str = ""
    log: str = ""

    def locate(self, folder: str) -> Location:
        """In the file as it is now, so that a breakpoint by text follows an edit."""
        if self.function and not (self.file or self.line or self.text):
            return parse_location(self.function, [])
        if self.function or not self.file or bool(self.line) == bool(self.text.strip()):
            raise CommandError("give `file` with one of `line` and `text`, or `function` alone")
        path = os.path.join(folder, os.path.expanduser(self.file))
        # Only an absolute path can mean a file on the job's host that is not on this one.
        if (self.text or not os.path.isabs(self.file)) and not os.path.isfile(path):
            raise CommandError(f"there is no file {path}")
        return parse_location(f"{path}:{self.line or _find(self.text.strip(), path)}", [])


def _find(text: str, path: str) -> int:
    linecache.checkcache(path)
    lines = {number: line.strip() for number, line in enumerate(linecache.getlines(path), 1)}
    found = [number for number, line in lines.items() if line == text]
    found = found or [number for number, line in lines.items() if text in line]
    if not found:
        raise CommandError(f"no line of {path} has {text!r}")
    if len(found) > 1:
        listed = "".join(f"\n{number}: {lines[number]}" for number in found[:_MOST_LISTED])
        raise CommandError(f"{len(found)} lines of {path} have {text!r}. Give `line`:{listed}")
    return found[0]
