"""Scopes and variables, as the link carries them."""

from __future__ import annotations

from dapdbg import render
from dapdbg._base.quiet import Ignoring
from dapdbg._inspector import evaluation, handles, nodes, pipeline_view, stops
from dapdbg._state import alterations, config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from dapdbg._inspector.queries import Reply


def scopes(thread: int, depth: int) -> Reply:
    entry = stops.entry_at(thread, depth)
    frame = entry.frame
    stop = stops.parked.get(thread)
    shows_returns = depth == 0 and config.option("showReturnValue") != "false"
    found: dict[str, nodes.Node] = {}
    if frame is not None:
        found["Locals"] = nodes.Locals(frame, stop.returned if stop and shows_returns else {})
    elif entry.variables:
        rows = [
            nodes.Row(name, value, name, read_only=True) for name, value in entry.variables.items()
        ]
        found["Locals"] = nodes.Group(rows)
    if (view := pipeline_view.Pipeline(thread))._applies():
        found["Pipeline"] = pipeline_view.scope(view)
    if frame is not None:
        found["Globals"] = nodes.Globals(frame)
    if stop is not None and stop.exception is not None:
        found["Exception"] = nodes.Group(
            [nodes.Row("__exception__", stop.exception, "__exception__")]
        )
    return {
        "items": [
            {"name": name, "handle": handles.issue(thread, node)} for name, node in found.items()
        ]
    }


def variables(thread: int, handle: int, kind: str, start: int, count: int, hex: bool) -> Reply:
    parent = handles.find(thread, handle)
    rows = parent.rows(kind, start, count)
    values = [None if _is_node(row.value) else row.value for row in rows]
    descriptions = render.describe_all(values, hex=hex)
    return {
        "items": [
            _variable(thread, row, description, parent.frame)
            for row, description in zip(rows, descriptions, strict=True)
        ]
    }


def set_variable(thread: int, handle: int, name: str, expression: str, hex: bool) -> Reply:
    parent = handles.find(thread, handle)
    value = evaluation.Console(thread, parent.frame).evaluate(expression)
    parent.assign(name, value)
    alterations.note()
    return _result(thread, value, "", parent.frame, hex)


def set_expression(thread: int, depth: int, target: str, expression: str, hex: bool) -> Reply:
    console = evaluation.Console.at(thread, depth)
    value = console.evaluate(expression)
    console.assign(target, value)
    return _result(thread, value, target, console.frame, hex)


def evaluate(thread: int, depth: int, source: str, context: str, hex: bool) -> Reply:
    console = evaluation.Console.at(thread, depth)
    command, _, rest = source.strip().partition(" ")
    if command == "%debug" and context == "repl":
        from dapdbg._inspector import detour

        return {"value": detour.begin(thread, rest.strip(), eval, *console.compile(rest))}
    value = _guarded(console.run if context == "repl" else _quietly(console.evaluate), source)
    if value is evaluation.NO_VALUE:
        return {}
    expression = source.strip() if source.strip().isidentifier() else f"({source.strip()})"
    is_one_expression = context != "repl" or ("\n" not in expression and ";" not in expression)
    full = context in ("repl", "clipboard")
    return _result(thread, value, expression if is_one_expression else "", console.frame, hex, full)


def _quietly(evaluate: Callable[[str], object]) -> Callable[[str], object]:
    """An editor evaluates hovers and watches by itself, so their warnings are not the user's."""

    def run(source: str) -> object:
        with Ignoring():
            return evaluate(source)

    return run


def _guarded(run: Callable[[str], object], source: str) -> object:
    registry.on_evaluation.call()
    try:
        return run(source)
    finally:
        registry.after_evaluation.call()


def _is_node(value: object) -> bool:
    return issubclass(type(value), nodes.Node)  # `isinstance` would run a `__class__` property.


def _result(
    thread: int,
    value: object,
    expression: str,
    frame: FrameType | None,
    hex: bool,
    full: bool = False,
) -> Reply:
    description = render.describe(value, hex=hex, full=full)
    return _variable(thread, nodes.Row("", value, expression), description, frame)


def _variable(
    thread: int, row: nodes.Row, description: render.Description, frame: FrameType | None
) -> Reply:
    if _is_node(row.value):
        group: nodes.Node = row.value  # type: ignore[assignment]
        return {"name": row.name, "handle": handles.issue(thread, group), "read_only": True}
    expands = row.lazy or description.has_named or description.indexed > 0
    return {
        "name": row.name,
        "value": description.text,
        "type": description.type,
        "shape": description.shape,
        "evaluate_name": row.expression,
        "handle": handles.issue(thread, nodes.Value(row.value, row.expression, frame))
        if expands
        else 0,
        "indexed": description.indexed,
        "lazy": row.lazy,
        "read_only": row.read_only,
    }
