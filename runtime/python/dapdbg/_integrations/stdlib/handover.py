"""Hands a note to the `multiprocessing` child that a thread is starting, however it is started.

A forked child finds it in memory. Any other gets it with the data that prepares its interpreter,
where a key that is not known is passed over. So nothing is put on the `Process`.
"""

from __future__ import annotations

import _thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._runtime import Arguments
    from dapdbg._state.integration import Integration

_KEY = "dapdbg"
_INHERITED = "dapdbg inherited"

#: By thread. A note is plain data, since the child may be an interpreter without dapdbg.
_notes: dict[int, Any] = {}
#: Counts that every child starts with, as they stood when it was started.
inherited: dict[str, int] = {}


def adapt(integration: Integration) -> None:
    integration.patch("get_preparation_data", after=_on_sending)
    integration.patch("prepare", "data", before=_on_received)


def leave(note: object) -> None:
    _notes[_thread.get_ident()] = note


def take() -> Any:
    """In the child, and in the parent once the child has started. None if there is no note."""
    return _notes.pop(_thread.get_ident(), None)


def _on_sending(_arguments: Arguments, _keywords: object, data: dict[str, Any]) -> None:
    if (note := _notes.get(_thread.get_ident())) is not None:
        data[_KEY] = note
    if inherited:
        data[_INHERITED] = inherited.copy()


def _on_received(arguments: Arguments, _keywords: object) -> None:
    inherited.update(arguments[0].get(_INHERITED, {}))
    if _KEY in arguments[0]:
        leave(arguments[0][_KEY])
