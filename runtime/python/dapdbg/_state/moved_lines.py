"""Where the lines of old code now are in its edited file. reload/old_code.py works that out."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

#: By id, since code objects of different files can be equal. Holding one keeps its id its own.
_numbers: dict[int, tuple[CodeType, dict[int, int]]] = {}


def register(code: CodeType, numbers: dict[int, int]) -> None:
    _numbers[id(code)] = code, numbers


def codes_of(filename: str) -> list[CodeType]:
    return [code for code, _ in list(_numbers.values()) if code.co_filename == filename]


def in_file(code: CodeType, line: int) -> int:
    """A line that the edit has removed takes the nearest one above."""
    numbers = _numbers.get(id(code), (code, {}))[1]
    return numbers.get(max((each for each in numbers if each <= line), default=0), line)


def in_code(code: CodeType, line: int) -> int | None:
    """None for a line that the code does not have."""
    if id(code) not in _numbers:
        return line
    return next((was for was, now in _numbers[id(code)][1].items() if now == line), None)
