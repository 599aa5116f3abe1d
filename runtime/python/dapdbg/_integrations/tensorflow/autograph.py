"""TensorFlow's AutoGraph, which runs a rewritten copy of the user's function from a temporary file.

A `py_function` body defined inside such a function runs from the copy too, for each element.
"""

from __future__ import annotations

import re
import sys
from typing import Any

from dapdbg._state import generated
from dapdbg._state.integration import Integration

#: Lines that AutoGraph adds around a statement's own work.
_SETUP_LINE = re.compile(
    r"\s*(def |try:|(do_return|continue_|break_)[_\d]* = |\w+ = ag__\.Undefined)"
)
_OWN_VARIABLE = re.compile(
    r"(ag__|fscope|lscope|do_return|retval_|continue_|break_|get_state|set_state"
    r"|if_body|else_body|loop_body|loop_test|extra_test|itr)(_\d+)?"
)


def adapt(integration: Integration) -> None:
    integration.need("tensorflow.python.autograph.pyct.origin_info:OriginInfo", fields=("loc",))
    integration.patch("load_ast", after=_on_loaded)
    # What was converted before the debugger came.
    api = sys.modules.get("tensorflow.python.autograph.impl.api")
    if transpiler := getattr(api, "_TRANSPILER", None):
        for variants in list(transpiler._cache._cache.values()):
            for factory in variants.values():
                with open(factory.module.__file__, encoding="utf-8") as file:
                    _register(factory.module, file.read(), factory.source_map)


def _on_loaded(_arguments: object, _keywords: object, loaded: tuple[Any, str, Any]) -> None:
    _register(*loaded)


def _register(module: Any, source: str, source_map: dict[Any, Any] | None) -> None:
    text = source.split("\n")
    copies: dict[tuple[str, int], list[int]] = {}
    functions: dict[int, str | None] = {}
    for place, origin in (source_map or {}).items():
        functions[place.lineno] = origin.function_name
        copies.setdefault((origin.loc.filename, origin.loc.lineno), []).append(place.lineno)

    origins = {}
    for original, lines in copies.items():
        working = [line for line in lines if not _SETUP_LINE.match(text[line - 1])]
        chosen = min(working or lines)
        origins.update({line: (*original, line == chosen) for line in lines})

    def original_name(name: str, line: int) -> str:
        """Each branch and loop body has become a function of its own."""
        return (_is_scaffolding(name) and functions.get(line)) or name.removeprefix("tf__")

    generated.register(module.__file__, generated.Rewrite(origins, original_name, _is_scaffolding))


def _is_scaffolding(name: str) -> bool:
    return _OWN_VARIABLE.fullmatch(name) is not None
