"""Commands that show values."""

from __future__ import annotations

import ast
import shutil

from ..debugger import Debugger
from ..functions import function_of
from ..screen import Style, one_line
from ..session import CommandError


def print_value(debugger: Debugger, expression: str) -> None:
    """Print a value; an array or tensor as a one-line summary."""
    debugger.screen.line(debugger.session.evaluate(_required(expression), "watch"))


def pretty_print(debugger: Debugger, expression: str) -> None:
    """Print a whole value, laid out by pprint."""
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
    values = _locals(debugger)
    _show(debugger, {name: values.get(name, "<deleted>") for name in function.parameters})


def show_locals(debugger: Debugger, _: str) -> None:
    """Print the selected frame's variables."""
    _show(debugger, _locals(debugger))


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
    result = debugger.session.evaluate(source, "repl")
    if result not in ("", "None"):  # As at Python's own prompt.
        debugger.screen.line(result)


def _locals(debugger: Debugger) -> dict[str, str]:
    client = debugger.session.client
    scopes = client.request("scopes", frameId=debugger.session.selected().frame.id)["scopes"]
    replies = (
        client.request("variables", variablesReference=scope["variablesReference"])
        for scope in scopes
        if scope.get("presentationHint") == "locals"
    )
    return {each["name"]: each["value"] for reply in replies for each in reply["variables"]}


def _show(debugger: Debugger, values: dict[str, str]) -> None:
    for name, value in values.items():
        debugger.screen.line(Style.BOLD(one_line(name)), f" = {value}")


def _required(expression: str) -> str:
    if not expression:
        raise CommandError("an expression is missing. To see a variable named like this, use `!`")
    return expression
