"""How frames, source lines and breakpoints look."""

from __future__ import annotations

import linecache
import os
import textwrap
from collections.abc import Container

from .breakpoints import Breakpoint
from .dap import Client, DapError, Json
from .screen import Screen, Style, one_line
from .session import Frame


def short_path(path: str) -> str:
    try:
        return one_line(path.removeprefix(os.path.join(os.getcwd(), "")))
    except FileNotFoundError:  # The working directory was deleted.
        return one_line(path)


def place_of(point: Breakpoint) -> str:
    return point.location.function or f"{short_path(point.location.path)}:{point.line}"


class View:
    def __init__(self, screen: Screen, client: Client) -> None:
        self._screen = screen
        self._client = client

    def source_of(self, frame: Frame) -> list[str]:
        """Empty if neither this host nor the job has the text."""
        reference = frame.source.get("sourceReference", 0)
        if not reference and os.path.isfile(frame.path):
            linecache.checkcache(frame.path)
            return [line.rstrip("\n") for line in linecache.getlines(frame.path)]
        try:
            reply = self._client.request("source", source=frame.source, sourceReference=reference)
        except DapError:
            return []
        # Not splitlines(), which also breaks at characters that Python's tokenizer does not.
        return str(reply["content"]).replace("\r\n", "\n").removesuffix("\n").split("\n")

    def frame_heading(self, frame: Frame, margin: str = "  ") -> None:
        if frame.is_label:
            self._screen.line(margin, Style.DIM(one_line(frame.function)))
        elif frame.is_library:
            text = f"{short_path(frame.path)}:{frame.line} in {one_line(frame.function)}"
            self._screen.line(margin, Style.DIM(text))
        else:
            place = Style.CYAN(f"{short_path(frame.path)}:{frame.line}")
            self._screen.line(margin, place, " in ", Style.BOLD(one_line(frame.function)))

    def frame(self, frame: Frame, selected: bool = True) -> None:
        self.frame_heading(frame, "> " if selected else "  ")
        lines = [] if frame.is_label else self.source_of(frame)
        if 0 < frame.line <= len(lines):
            self._screen.line("-> " if selected else "   ", lines[frame.line - 1].strip())

    def listing(self, lines: list[str], numbers: range, here: int, marked: Container[int]) -> None:
        for number in numbers:
            text = lines[number - 1].expandtabs()
            self._screen.line(
                Style.DIM(f"{number:4} "),
                Style.RED("B") if number in marked else " ",
                Style.BOLD(f"-> {text}") if number == here else f"   {text}".rstrip(),
            )

    def breakpoint(self, point: Breakpoint) -> None:
        notes = [
            f"if {point.condition}" if point.condition else "",
            f"prints {point.message!r}" if point.message else "",
            f"ignores {point.ignored} hit{'s' * (point.ignored > 1)}" if point.ignored else "",
            "temporary" if point.temporary else "",
            "" if point.enabled else "disabled",
            f"hit {point.hits} time{'s' * (point.hits > 1)}" if point.hits else "",
        ]
        self._screen.line(
            f"{'Logpoint' if point.message else 'Breakpoint'} {point.number} at ",
            Style.CYAN(place_of(point)),
            *(f", {note}" for note in notes if note),
            Style.YELLOW(f" ({point.remark})") if point.remark else "",
        )
        for line in point.commands:
            self._screen.line(Style.DIM(textwrap.indent(line, "    ")))

    def filters(self, filters: list[Json], conditions: dict[str, str]) -> None:
        """`conditions` has those that are on."""
        width = max((len(each["filter"]) for each in filters), default=0)
        for each in filters:
            condition = conditions.get(each["filter"])
            self._screen.line(
                Style.BOLD(each["filter"].ljust(width)),
                Style.DIM("  off  ") if condition is None else Style.GREEN("  on   "),
                str(each.get("description", each["label"])),
                f" Condition: {condition}" if condition else "",
            )
