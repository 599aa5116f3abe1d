"""Keeps warnings that the debugger causes out of the program's output."""

from __future__ import annotations

import _thread
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Ignoring:
    """Ignores the calling thread's warnings, or those of them whose text meets `test`.

    `warnings.catch_warnings` will not do: it swaps the filters for every thread, and makes the
    program repeat warnings that it has shown once.
    """

    def __init__(self, test: Callable[[str], bool] = lambda text: True) -> None:
        self._test = test
        self._thread = 0
        self._entry = ("ignore", self, Warning, None, 0)
        self._filters: list[Any] = []

    def match(self, text: str) -> bool:
        """Stands in for the filter's regular expression."""
        return _thread.get_ident() == self._thread and self._test(text)

    def __enter__(self) -> None:
        self._thread = _thread.get_ident()
        module: Any = sys.modules.get("warnings") or sys.modules["_warnings"]
        self._filters = module._get_filters() if hasattr(module, "_get_filters") else module.filters
        self._filters.insert(0, self._entry)

    def __exit__(self, *_exception: object) -> None:
        self._thread = 0  # Another thread may have copied the filters, and idents are reused.
        if self._entry in self._filters:
            self._filters.remove(self._entry)
