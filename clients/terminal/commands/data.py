"""Commands that show values."""

from __future__ import annotations

import ast
import shutil

from ..debugger import Debugger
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


def show_locals(debugger: Debugger, _: str) -> None:
    """Print the selected frame's variables."""
    client = debugger.session.client
    scopes = client.request("scopes", frameId=debugger.session.selected().frame.id)["scopes"]
    for scope in scopes:
        if scope.get("presentationHint") != "locals":
            continue
        reply = client.request("variables", variablesReference=scope["variablesReference"])
        for variable in reply["variables"]:
            debugger.screen.line(Style.BOLD(one_line(variable["name"])), f" = {variable['value']}")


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


def _required(expression: str) -> str:
    if not expression:
        raise CommandError("an expression is missing. To see a variable named like this, use `!`")
    return expression
