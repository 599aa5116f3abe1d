"""A journal that a parent makes for its child, so that it can read it once the child is dead.

Every observed process has a journal (protocol/link/journal.hpp), and otherwise makes its own.
"""

from __future__ import annotations

import os

from dapdbg import _runtime


class ChildJournal:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        #: For `_runtime.adopt_journal` in the child, however it was started.
        self.address = f"/proc/{os.getpid()}/fd/{descriptor}", os.fstat(descriptor).st_ino

    def last_work(self) -> _runtime.Work | None:
        """The sample or the batch that the child was on, or else its last batch."""
        if not self._is_intact() or (read := _runtime.read_journal(self._descriptor)) is None:
            return None
        for thread in read["threads"]:
            stages = thread["open"]
            for outer, inner in zip(stages, [*stages[1:], None], strict=False):
                if outer["kind"] == "batch":
                    return inner or outer
        return next((each for each in reversed(read["recent"]) if each["kind"] == "batch"), None)

    def _is_intact(self, fstat: object = os.fstat) -> bool:
        """False once the program has closed the descriptor, whose number may be in use again."""
        try:
            return bool(fstat(self._descriptor).st_ino == self.address[1])  # type: ignore[operator]
        except OSError:
            return False

    def __del__(self, close: object = os.close) -> None:
        if self._is_intact():
            close(self._descriptor)  # type: ignore[operator]


def create_for_child() -> ChildJournal | None:
    descriptor = _runtime.create_journal()
    return ChildJournal(descriptor) if descriptor >= 0 else None
