"""Whether the user has changed what the job computes, so that no cache takes it for its own."""

from __future__ import annotations

from dapdbg import _runtime

#: Whether this process runs code that was edited since it started.
has_edits = False
_own = 0


def note(*, is_edit: bool = False, skipped: str = "", failure_log: str = "") -> None:
    """For an edit, a sample that is left out, a jump, or a value that is set.

    The last two are for every process of the job, as `link::Altered` describes.
    """
    global _own, has_edits
    _own += 1
    has_edits = has_edits or is_edit
    _runtime.note_alteration(skipped, failure_log)


def count() -> int:
    """Grows with each one: at once for this process's, and within moments for another's."""
    return _own + _runtime.alterations()
