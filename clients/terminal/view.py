"""How frames, source lines and breakpoints look."""

from __future__ import annotations

import textwrap
from collections.abc import Container

from dapdbg.client.breakpoints import Breakpoint
from dapdbg.client.dap import Client, Json
from dapdbg.client.screen import Screen, Style, one_line
from dapdbg.client.session import Frame
from dapdbg.client.sources import short_path, source_of


def place_of(point: Breakpoint) -> str:
    return point.location.function or f"{short_path(point.location.path)}:{point.line}"


class View:
    def __init__(self, screen: Screen, client: Client) -> None:
        self._screen = screen
        self._client = client

    def source_of(self, frame: Frame) -> list[str]:
        return source_of(self._client, frame)

    def frame_heading(self, frame: Frame, margin: str = "  ") -> None:
        if frame.is_label or not frame.source:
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
