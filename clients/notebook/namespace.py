"""The notebook's own variables, which a front end lists while no thread is stopped."""

from __future__ import annotations

import os
import re
import threading
from typing import Any

from dapdbg import render
from dapdbg._inspector import nodes, notebook_requests
from dapdbg.client.dap import DapError, Json

#: The adapter's references stay far below this.
_FIRST_REFERENCE = 2**30
_HISTORY = re.compile(r"_{1,3}|_i{1,3}|_i?\d+|_[iod]h")

#: A worker that is forked in the middle of a listing could inherit a library's lock.
_listing = threading.RLock()
os.register_at_fork(
    before=_listing.acquire,
    after_in_parent=_listing.release,
    after_in_child=_listing._at_fork_reinit,  # type: ignore[attr-defined]
)


class Namespace:
    """A reference stands for a path of names, so that `del` frees a value that was looked at."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._references: dict[tuple[str, ...], int] = {}
        self._last_listing: list[Json] = []

    def is_hidden(self, name: str) -> bool:
        """Whether a global is IPython's own. The user may have taken its name, as with `_`."""
        values, hidden = self._shell.user_ns, self._shell.user_ns_hidden
        is_untouched = name in hidden and hidden[name] is values.get(name)
        return is_untouched or (name.startswith("_") and _HISTORY.fullmatch(name) is not None)

    def owns(self, reference: object) -> bool:
        return isinstance(reference, int) and reference >= _FIRST_REFERENCE

    def variables(self, is_cell_running: bool) -> list[Json]:
        """JupyterLab asks at each line that a cell prints, which must not slow the cell."""
        if not is_cell_running:
            self._last_listing = self._list((), {})
        return self._last_listing

    def children(self, arguments: Json) -> list[Json]:
        paths = list(self._references)
        if (number := arguments["variablesReference"] - _FIRST_REFERENCE) >= len(paths):
            raise DapError("there is no such variable")
        return self._list(paths[number], arguments)

    def mime_bundle(self, name: str) -> Json:
        if name not in self._shell.user_ns:
            raise DapError(f"the notebook has no variable `{name}`")
        with _listing:
            return notebook_requests.bundle_of(self._shell.user_ns[name])

    def _list(self, path: tuple[str, ...], page: Json) -> list[Json]:
        with _listing:
            rows = self._find(path).rows(
                page.get("filter", "all"), page.get("start", 0), page.get("count", 0)
            )
            values = [None if _is_group(row) else row.value for row in rows]
            described = zip(rows, render.describe_all(values), strict=True)
            return [self._describe(path, row, description) for row, description in described]

    def _find(self, path: tuple[str, ...]) -> nodes.Node:
        values = dict(self._shell.user_ns)
        node = nodes.of_namespace({it: values[it] for it in values if not self.is_hidden(it)})
        for name in path:
            row = next((each for each in node.rows("all", 0, 0) if each.name == name), None)
            if row is None:
                raise DapError(f"`{name}` is gone")
            node = row.value if _is_group(row) else nodes.Value(row.value, row.expression, None)  # type: ignore[assignment]
        return node

    def _describe(
        self, path: tuple[str, ...], row: nodes.Row, description: render.Description
    ) -> Json:
        described: Json = {"name": row.name, "value": "", "type": "", "variablesReference": 0}
        if not _is_group(row):
            described |= {"value": description.text, "type": description.type}
        if row.expression:
            described["evaluateName"] = row.expression
        if _is_group(row) or row.lazy or description.has_named or description.indexed:
            unused = _FIRST_REFERENCE + len(self._references)
            described["variablesReference"] = self._references.setdefault((*path, row.name), unused)
        return described


def _is_group(row: nodes.Row) -> bool:
    return issubclass(type(row.value), nodes.Node)
