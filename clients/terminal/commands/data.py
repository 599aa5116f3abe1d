"""Commands that show values."""

from __future__ import annotations

import ast
import shutil

from dapdbg.client.dap import DapError, Json
from dapdbg.client.screen import Style, one_line
from dapdbg.client.session import CommandError

from ..debugger import Debugger
from ..functions import function_of
from . import running


def print_value(debugger: Debugger, expression: str) -> None:
    """Print a value; an array or tensor as a one-line summary."""
    value = debugger.session.evaluate(_required(expression), "watch")
    if _is_pipeline(debugger, expression):
        _show(debugger, _values(debugger.session.scope("Pipeline")))
    else:
        debugger.screen.line(value)


def pretty_print(debugger: Debugger, expression: str) -> None:
    """Print a whole value, laid out by pprint."""
    if debugger.is_recording:
        _print_tree(debugger, _required(expression))
        return
    width = shutil.get_terminal_size().columns
    # The newline keeps a comment in the expression from swallowing the rest of the call.
    call = f"__import__('pprint').pformat(({_required(expression)}\n), width={width})"
    quoted = debugger.session.evaluate(call, "clipboard")
    try:
        debugger.screen.line(str(ast.literal_eval(quoted)))
    except (SyntaxError, ValueError):
        debugger.screen.line(quoted)  # Cut short by the adapter's limit.


def show_arguments(debugger: Debugger, _: str) -> None:
    """Print the parameters of the selected frame's function."""
    function = function_of(debugger.session.selected().frame, debugger.selected_source())
    values = _values(debugger.session.scope("Locals"))
    _show(debugger, {name: values.get(name, "<deleted>") for name in function.parameters})


def show_locals(debugger: Debugger, _: str) -> None:
    """Print the selected frame's variables.

    A module's imports, functions and classes are only named.
    """
    session = debugger.session
    rows = session.scope("Locals")
    _show(debugger, _values(rows))
    for group in filter(_is_group, rows):
        if group["name"] != "special variables":
            names = ", ".join(member["name"] for member in session.children(group))
            debugger.screen.line(Style.DIM(f"{group['name']}: {names}"))


def evaluate_everywhere(debugger: Debugger, expression: str) -> None:
    """Print a value in every process of the job."""
    execute(debugger, f"%all {expression}")


def display(debugger: Debugger, expression: str) -> None:
    """Print a value at each stop in this function, if it changed."""
    displays = debugger.displays_here()
    for each in [expression] if expression else list(displays):
        displays.pop(each, None)
        debugger.display(each)


def undisplay(debugger: Debugger, expression: str) -> None:
    """Stop displaying this expression, or all, in this function."""
    displays = debugger.displays_here()
    if not expression:
        displays.clear()
    elif displays.pop(expression, None) is None:
        raise CommandError(f"{expression} is not displayed here")


def execute(debugger: Debugger, source: str) -> None:
    if running.FETCH.match(source) and not debugger.is_recording:
        running.debug(debugger, source)
    elif (result := debugger.session.evaluate(source, "repl")) not in (
        "",
        "None",
    ):  # As at Python's own prompt.
        debugger.screen.line(result)


def _print_tree(debugger: Debugger, expression: str) -> None:
    """A recording has no objects to lay out, only the rows that were recorded under each."""

    def print_below(parent: Json, margin: str) -> None:
        if parent["variablesReference"] and not parent.get("indexedVariables"):
            for row in debugger.session.children(parent):
                debugger.screen.line(
                    margin, Style.BOLD(one_line(row["name"])), f" = {row['value']}"
                )
                print_below(row, margin + "  ")

    value = debugger.session.ask_frame("evaluate", expression=expression, context="clipboard")
    debugger.screen.line(value["result"])
    print_below(value, "  ")


def _is_pipeline(debugger: Debugger, expression: str) -> bool:
    """The program may have a `pipeline` of its own."""
    if expression not in ("pipeline", "__pipeline__"):
        return False
    try:
        if debugger.is_recording:
            evaluate = debugger.session.evaluate
            return evaluate(expression, "watch") == evaluate("__pipeline__", "watch")
        return debugger.session.evaluate(f"{expression} is __pipeline__", "watch") == "True"
    except DapError:
        return False


def _is_group(row: Json) -> bool:
    return not row["value"] and not row.get("type") and row["variablesReference"] > 0


def _values(rows: list[Json]) -> dict[str, str]:
    return {row["name"]: row["value"] for row in rows if not _is_group(row)}


def _show(debugger: Debugger, values: dict[str, str]) -> None:
    for name, value in values.items():
        debugger.screen.line(Style.BOLD(one_line(name)), f" = {value}")


def _required(expression: str) -> str:
    if not expression:
        raise CommandError("an expression is missing. To see a variable named like this, use `!`")
    return expression
