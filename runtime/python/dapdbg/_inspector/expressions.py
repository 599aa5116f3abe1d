"""Compiles a condition or a log message, once, for runtime/cpython/state/expression.cpp."""

from __future__ import annotations

import _ast

from dapdbg._base import frames, syntax
from dapdbg._inspector import predicates
from dapdbg._pipeline import positions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any, TypeAlias

    #: A function of the frame; a function of the values in some slots, if those suffice; the slots;
    #: and for such a condition, its native form.
    Compiled: TypeAlias = tuple[
        Callable[[FrameType], Any],
        Callable[..., Any] | None,
        list[tuple[int, bool]],
        predicates.Node | None,
    ]

_NEED_THE_FRAME = {"locals", "vars", "dir", "eval", "exec"}
_PLAIN = frozenset(map(id, (type(None), bool, int, float, str)))


def _shown(value: object) -> object:
    if id(type(value)) in _PLAIN:  # Most messages need none of the renderers.
        return value
    from dapdbg.render.logs import for_log

    return for_log(value)


#: In view unless the program has the same name.
_OUR_NAMES = {
    "pipeline": positions.Here(),
    "__pipeline__": positions.Here(),
    "__label__": positions.log_label,
    "__shown__": _shown,
}


def condition(source: str, frame: FrameType) -> Compiled:
    return _compile(_parse(source), frame, is_condition=True)


def log_message(template: str, frame: FrameType) -> Compiled:
    """Text with `{expression}` in it. As in an f-string, `{x!r}`, `{x:.3f}` and `{{` work.

    A plain `{x}` gives an array's one-line summary.
    """
    joined = syntax.parse("f'{__label__()}'", "eval").body
    for is_field, text in _split(template):
        joined.values += _parse_field(text) if is_field else [syntax.parse(repr(text), "eval").body]
    return _compile(joined, frame)


def _parse(source: str) -> Any:
    return syntax.parse(f"({source}\n)", "eval").body


def _parse_field(text: str) -> list[Any]:
    try:
        value = _parse(text)
    except SyntaxError:
        quotes = "'''" if '"' in text else '"""'
        joined = syntax.parse(f"f{quotes}{{{text}}}{quotes}", "eval").body
        if not isinstance(joined, _ast.JoinedStr):  # Its own quotes have ended the string.
            raise
        return list(joined.values)
    field = syntax.parse("f'{__shown__(0)}'", "eval").body.values[0]
    field.value.args = [value]
    return [field]


def _split(template: str) -> list[tuple[bool, str]]:
    parts = []
    while template:
        if template.startswith(("{{", "}}")):
            parts.append((False, template[0]))
            template = template[2:]
        elif template.startswith("{"):
            end = _closing_brace(template)
            parts.append((True, template[1:end]))
            template = template[end + 1 :]
        else:
            end = next(
                (at for at, letter in enumerate(template) if at and letter in "{}"), len(template)
            )
            parts.append((False, template[:end]))
            template = template[end:]
    return parts


def _closing_brace(text: str) -> int:
    depth = 0
    quote = ""
    is_escaped = False
    for at, letter in enumerate(text):
        if quote:
            quote = "" if letter == quote and not is_escaped else quote
            is_escaped = letter == "\\" and not is_escaped
        elif letter in "'\"":
            quote = letter
        elif letter in "{}":
            depth += 1 if letter == "{" else -1
            if depth == 0:
                return at
    raise SyntaxError("a '{' is never closed. Write '{{' for the brace itself")


def _compile(tree: Any, frame: FrameType, is_condition: bool = False) -> Compiled:
    syntax.mangle(tree, frame)
    function = syntax.parse("lambda: 0", "eval")
    function.body.body = tree
    syntax.build(function, "eval")  # Rejects `await`, which the next line would let through.
    code = syntax.build(_ast.Expression(tree), "eval")

    names = {node.id for node in syntax.walk(tree) if isinstance(node, _ast.Name)}
    ours = {name: _OUR_NAMES[name] for name in names & _OUR_NAMES.keys()}

    def in_frame(running: FrameType) -> Any:
        return eval(code, {**ours, **frames.namespace_of(running)})

    has_own_namespace = not frames.is_function(frame) and frame.f_locals is not frame.f_globals
    if has_own_namespace or names & _NEED_THE_FRAME:
        return in_frame, None, [], None

    slots = {name: slot for name, slot in frames.slots_of(frame.f_code).items() if name in names}
    unshadowed = {name: ours[name] for name in ours.keys() - slots.keys() - frame.f_globals.keys()}
    function = syntax.parse(f"lambda {', '.join([*slots, *unshadowed])}: 0", "eval")
    function.body.body = tree
    direct = eval(syntax.build(function, "eval"), frame.f_globals)
    direct.__defaults__ = tuple(unshadowed.values())
    predicate = predicates.translate(tree, slots, unshadowed) if is_condition else None
    return in_frame, direct, list(slots.values()), predicate
