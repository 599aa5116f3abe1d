"""Where JupyterLab and VS Code's Jupyter extension each differ from an ordinary DAP client."""

from __future__ import annotations

import ast

from dapdbg.client.dap import Client, Json

#: JupyterLab starts with every filter off, whatever its default. So this one is turned round.
_NO_WORKER = {"filter": "passWorker", "description": "Do not stop when a worker fails."}
#: Of any other type, JupyterLab's tree shows the name in the place of the value.
_SCALARS = ("bool", "float", "int", "str")
_EXACT_DIGITS = 15


class FrontEnd:
    """One that follows the protocol."""

    #: Whether it counts a cell's lines as IPython does, without the blank ones at the top.
    skips_blank_lines = False
    #: Whether it shows `output` events, and the text of a stop.
    has_console = True

    def initialize(self, client: Client, arguments: Json) -> Json:
        return client.request("initialize", **{**arguments, "supportsRunInTerminalRequest": False})

    def first_filters(self) -> list[str]:
        """Those that are on until it sets its own."""
        return []

    def revise(self, command: str, arguments: Json) -> Json:
        return arguments

    def present(self, command: str, arguments: Json, body: Json) -> Json:
        return body


class VsCode(FrontEnd):
    skips_blank_lines = True

    def present(self, command: str, arguments: Json, body: Json) -> Json:
        """Its data viewer evaluates calls that return JSON, and parses the result."""
        is_raw = command == "evaluate" and (arguments.get("format") or {}).get("rawString")
        if is_raw and body.get("type") == "str":
            try:
                return {**body, "result": ast.literal_eval(body["result"])}
            except (SyntaxError, ValueError):
                pass  # It was too long, and has been cut.
        return body


class JupyterLab(FrontEnd):
    has_console = False

    def initialize(self, client: Client, arguments: Json) -> Json:
        client.initialize()
        offered = [
            {**each, **_NO_WORKER, "label": "Pass Worker Failures", "default": False}
            if each["filter"] == "worker"
            else each
            for each in client.capabilities["exceptionBreakpointFilters"]
        ]
        return {**client.capabilities, "exceptionBreakpointFilters": offered}

    def first_filters(self) -> list[str]:
        return ["worker"]

    def revise(self, command: str, arguments: Json) -> Json:
        if command != "setExceptionBreakpoints":
            return arguments
        chosen = arguments.get("filters", [])
        others = [each for each in chosen if each != _NO_WORKER["filter"]]
        return {"filters": others if _NO_WORKER["filter"] in chosen else [*others, "worker"]}

    def present(self, command: str, arguments: Json, body: Json) -> Json:
        if command in ("variables", "inspectVariables"):
            return {"variables": [_showing_value(each) for each in body["variables"]]}
        if command == "stackTrace":
            frames = _without_headings(body["stackFrames"])
            return {"stackFrames": frames, "totalFrames": len(frames)}
        return body


def recognize(initialize: Json) -> FrontEnd:
    kinds = {"jupyterlab": JupyterLab, "vscode": VsCode}
    return kinds.get(initialize.get("clientID", ""), FrontEnd)()


def _showing_value(variable: Json) -> Json:
    # It would parse a long integer, such as a seed, and lose digits.
    is_long = variable["type"] == "int" and len(variable["value"]) > _EXACT_DIGITS
    if variable["type"] in _SCALARS and not is_long:
        return variable
    return {name: value for name, value in variable.items() if name != "type"}


def _without_headings(frames: list[Json]) -> list[Json]:
    """It needs a path in every row, so a heading goes in front of the next frame's name."""
    rows, heading = [], ""
    for frame in frames:
        if frame.get("presentationHint") == "label":
            heading = f"{frame['name']}: "
        else:
            source = {"path": frame["source"].get("name"), **frame["source"]}
            rows.append({**frame, "name": heading + frame["name"], "source": source})
            heading = ""
    return rows
