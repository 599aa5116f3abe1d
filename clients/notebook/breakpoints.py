"""The front end's breakpoints. The protocol has the kernel keep them, for a page that reloads."""

from __future__ import annotations

from collections.abc import Callable

from dapdbg.client.dap import Client, Json

from .cells import Cell


class Breakpoints:
    def __init__(self, client: Client, offset_of: Callable[[str], int]) -> None:
        """`offset_of` gives by how much the front end's lines of a file exceed the adapter's."""
        self._client = client
        self._offset_of = offset_of
        #: In the front end's lines. A file stays here once its last breakpoint is gone.
        self._by_path: dict[str, list[Json]] = {}

    def listing(self) -> list[Json]:
        return [{"source": path, "breakpoints": each} for path, each in self._by_path.items()]

    def set(self, path: str, wanted: list[Json]) -> list[Json]:
        offset = self._offset_of(path)
        asked = [{**each, "line": max(each["line"] - offset, 1)} for each in wanted]
        reply = self._client.request("setBreakpoints", source={"path": path}, breakpoints=asked)
        placed = [{**each, "line": each["line"] + offset} for each in reply["breakpoints"]]
        self._by_path[path] = [
            {**each, "line": place["line"]} for each, place in zip(wanted, placed, strict=True)
        ]
        return placed

    def has_any(self, cell: Cell) -> bool:
        return bool(self._by_path.get(cell.path))

    def follow(self, old: Cell, new: Cell) -> None:
        """Moves them to a cell's new text, unless the front end has set that one's already.

        JupyterLab does so only a second after the last key, and leaves the old ones behind.
        """
        if new.path not in self._by_path:
            moved = []
            for each in self._by_path[old.path]:
                line = old.line_in(new, each["line"] + self._skipped_in(old))
                moved += [{**each, "line": line - self._skipped_in(new)}] if line else []
            self.set(new.path, moved)
        self.set(old.path, [])
        del self._by_path[old.path]  # So that they come back if the edit is undone.

    def _skipped_in(self, cell: Cell) -> int:
        """The blank lines that the front end leaves out of its count."""
        return cell.blank_lines - self._offset_of(cell.path)
