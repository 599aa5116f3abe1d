"""How the user's files differ now from those in a recording."""

from __future__ import annotations

import difflib
import os
import re
from pathlib import Path
from typing import Any

from .recording import Recording

#: How the runtime says where a loader was built, or a function defined.
_SITE = re.compile(r"\(([^()]+):(\d+)\)")


def _is_same(recorded: bytes, current: bytes) -> bool:
    """A line in which a secret was masked matches any."""
    old, new = recorded.split(b"\n"), current.split(b"\n")
    return len(old) == len(new) and all(
        was == now or b"<masked>" in was for was, now in zip(old, new, strict=True)
    )


class Sources:
    """The files under the recorded folder are looked for under the current one."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.missing: list[str] = []
        #: By each file's path here, the blob with its old text.
        self.changed: dict[str, str] = {}
        for source in recording.sources:
            path, status = self._find(source)
            if status == "missing":
                self.missing.append(path)
            elif status == "changed":
                self.changed[path] = source["blob"]

    def _find(self, source: dict[str, Any]) -> tuple[str, str]:
        old, folder = Path(source["path"]), self._recording.folder
        new = Path.cwd() / old.relative_to(folder) if folder and old.is_relative_to(folder) else old
        if not old.is_absolute():
            return str(old), "same"  # Such as `<string>`.
        if new == old or not new.is_file():
            return str(old), source["status"]
        is_same = _is_same(self._recording.blob(source["blob"]), new.read_bytes())
        return str(new), "same" if is_same else "changed"

    def follow_edits(self, name: str) -> str:
        """Gives a name such as `work (train.py:12)` the line that it has now."""
        return _SITE.sub(lambda site: f"({site[1]}:{self._line_now(site[1], int(site[2]))})", name)

    def _line_now(self, file: str, line: int) -> int:
        path = next((each for each in self.changed if os.path.basename(each) == file), None)
        if path is None:
            return line
        old = self._recording.blob(self.changed[path]).splitlines()
        new = Path(path).read_bytes().splitlines()
        matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
        for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if old_start < line <= old_end and change == "equal":
                return new_start + line - old_start
            if old_start < line <= old_end and change == "replace":
                (closest,) = difflib.get_close_matches(old[line - 1], new[new_start:new_end], 1, 0)
                return new.index(closest, new_start) + 1
        return line
