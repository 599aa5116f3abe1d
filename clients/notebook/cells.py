"""The texts of cells, and the files by which Jupyter's debug protocol names them."""

from __future__ import annotations

import difflib
import os
import stat
from dataclasses import dataclass
from typing import Any

from ipykernel.compiler import get_tmp_directory, get_tmp_hash_seed, murmur2_x86


@dataclass(frozen=True)
class Cell:
    """One version of a cell. Another text is another file."""

    path: str
    text: str

    @property
    def blank_lines(self) -> int:
        """IPython drops those at the top, and so counts fewer lines than the editor does."""
        return next((at for at, line in enumerate(self.text.splitlines()) if line.strip()), 0)

    def line_in(self, edited: Cell, line: int) -> int | None:
        """Where a line is after an edit, as the editor counts. None if it was deleted."""
        old, new = ([each.strip() for each in it.text.splitlines()] for it in (self, edited))
        changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        for kind, start, end, new_start, new_end in changes:
            if not start < line <= end:
                continue
            written = new[new_start:new_end]
            if kind == "equal" or len(written) == end - start:
                return line + new_start - start
            for likest in difflib.get_close_matches(old[line - 1], written, n=1):
                if difflib.get_close_matches(likest, old[start:end], n=1) == [old[line - 1]]:
                    return new_start + written.index(likest) + 1
        return None


class Cells:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self.folder: str = get_tmp_directory()
        self._by_path: dict[str, Cell] = {}

    def naming(self) -> dict[str, object]:
        """How a front end works out a cell's path for itself."""
        return {
            "hashMethod": "Murmur2",
            "hashSeed": get_tmp_hash_seed(),
            "tmpFilePrefix": self.folder + os.sep,
            "tmpFileSuffix": ".py",
        }

    def at(self, path: object) -> Cell | None:
        return self._by_path.get(path) if isinstance(path, str) else None

    def write(self, text: str) -> Cell:
        """The file has the Python that the cell becomes, with no magics. Raises OSError."""
        cell = Cell(f"{self.folder}/{murmur2_x86(text, get_tmp_hash_seed())}.py", text)
        if cell.path not in self._by_path or not os.path.exists(cell.path):
            self._make_folder()
            with open(cell.path, "w", encoding="utf-8") as file:
                file.write(self._python_of(text))
            self._by_path[cell.path] = cell
        return cell

    def remove_files(self) -> None:
        try:
            for path in filter(os.path.exists, list(self._by_path)):
                os.remove(path)
            os.rmdir(self.folder)
        except OSError:
            pass  # There is no folder, or others have files in it.

    def _python_of(self, text: str) -> str:
        try:
            return str(self._shell.input_transformer_manager.transform_cell(text))
        except (SyntaxError, RuntimeError):
            return text  # It is half typed. The adapter says so of its breakpoints.

    def _make_folder(self) -> None:
        """Anybody can foresee its name."""
        os.makedirs(self.folder, 0o700, exist_ok=True)
        found = os.lstat(self.folder)
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
            raise PermissionError(f"{self.folder} is a link, or belongs to another user")
