"""Functions that a compiler runs in place of the interpreter, so that their lines never stop."""

from __future__ import annotations

import os
from types import CodeType
from typing import Any

from dapdbg import _runtime
from dapdbg._state import config


class CompiledCode:
    def __init__(self) -> None:
        self._lines: dict[str, set[int]] = {}
        self._names: set[str] = set()
        self._seen: set[tuple[str, CodeType]] = set()

    def add(self, code: CodeType) -> None:
        if (code.co_filename, code) not in self._seen:
            self._seen.add((code.co_filename, code))
            self._names.add(code.co_name)
            # The `def` line runs in the enclosing scope, and is not compiled.
            lines = {line for _, _, line in code.co_lines() if line}
            known = self._lines.setdefault(os.path.realpath(code.co_filename), set())
            known.update(lines - {code.co_firstlineno} or lines)

    def breakpoints(self) -> list[dict[str, Any]]:
        return list(filter(self._holds, config.breakpoints())) if self._seen else []

    def refuse_breakpoints(self, reason: str) -> None:
        for each in self.breakpoints():
            _runtime.refuse_breakpoint(each["id"], reason)

    def _holds(self, breakpoint: dict[str, Any]) -> bool:
        if breakpoint["function"]:
            return breakpoint["function"].rpartition(".")[2] in self._names
        return breakpoint["line"] in self._lines.get(os.path.realpath(breakpoint["path"]), ())
