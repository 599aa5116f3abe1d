"""Writes JSON with no import, which a process that is failing may be unable to make."""

from __future__ import annotations

# A file's name may hold a lone surrogate, which no JSON parser takes. It is spelled out.
_ESCAPES = {
    **{code: f"\\u{code:04x}" for code in range(0x20)},
    **{code: f"\\\\u{code:04x}" for code in range(0xD800, 0xE000)},
    ord('"'): '\\"',
    ord("\\"): "\\\\",
}


def dumps(value: object) -> str:
    """Takes dicts, lists, strings, finite numbers, booleans and None."""
    if isinstance(value, str):
        return f'"{str.translate(value, _ESCAPES)}"'
    if isinstance(value, dict):
        return "{" + ",".join(f"{dumps(key)}:{dumps(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dumps, value)) + "]"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, int | float):
        return (int if isinstance(value, int) else float).__repr__(value)
    raise TypeError(f"JSON has no place for a {type(value).__name__}")
