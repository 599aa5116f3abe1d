"""The one way to the user's terminal. Text from the debugged program is shown, never obeyed."""

from __future__ import annotations

import enum
import os
import re
from typing import NamedTuple, TextIO

# C0 and C1 controls except tab and newline; line separators; the overrides that reorder text; and
# lone surrogates, which cannot be encoded.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape(text: str) -> str:
    r"""Spells out what a terminal would act on: ESC becomes the four characters `\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """For a name, which must not be able to forge the rows below its own."""
    return text.replace("\n", "\\n")


class Style(enum.Enum):
    BOLD = 1
    DIM = 2
    RED = 31
    GREEN = 32
    YELLOW = 33
    CYAN = 36

    def __call__(self, text: object) -> Styled:
        return Styled(self, str(text))


class Styled(NamedTuple):
    style: Style
    text: str


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


class Screen:
    """Escapes all that it is given, so no caller can forget to: `line("at ", Style.CYAN(path))`."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._colour = wants_colour(stream)

    def render(self, *parts: str | Styled) -> str:
        return "".join(map(self._render_part, parts))

    def write(self, *parts: str | Styled) -> None:
        encoding = self._stream.encoding
        self._stream.write(
            self.render(*parts).encode(encoding, "backslashreplace").decode(encoding)
        )
        self._stream.flush()

    def line(self, *parts: str | Styled) -> None:
        self.write(*parts, "\n")

    def _render_part(self, part: str | Styled) -> str:
        if isinstance(part, str):
            return escape(part)
        text = escape(part.text)
        return f"\x1b[{part.style.value}m{text}\x1b[0m" if self._colour else text
