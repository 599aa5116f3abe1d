"""While a job is recorded: keeps the random state and the input that each batch or call began with.

They are in the journal's annex, where the adapter finds them also after a kill.
protocol/link/bookmark.hpp has the layout.
"""

from __future__ import annotations

import json
from _thread import get_native_id
from collections.abc import Callable
from typing import Any

from dapdbg import _runtime
from dapdbg._base import members
from dapdbg._pipeline import names
from dapdbg._pipeline.recorded import generators
from dapdbg._pipeline.recorded.survey import Survey
from dapdbg._state import registry

_SLOT_SIZE = 64 * 1024

_slots_taken = 0


def make(
    facts: dict[str, Any],
    roots: Callable[[], list[members.Member]] = list,
    *,
    kept: int = 1,
    most_input_bytes: int = _SLOT_SIZE,
) -> _runtime.Bookmarker | None:
    """`facts` say whose bookmarks they are, and the latest `kept` remain. See `Survey` for `roots`.

    The collector cannot see into the result, so `roots` may refer to its holder only weakly.
    """
    global _slots_taken
    if (annex := _runtime.journal_annex()) is None:
        return None
    # The oldest slots are used again. Their owner is usually gone, and otherwise shares them.
    if (_slots_taken + kept) * _SLOT_SIZE > len(annex):
        _slots_taken = 0
    start, _slots_taken = _slots_taken * _SLOT_SIZE, _slots_taken + kept

    def describe() -> tuple[bytes, list[tuple[object, int | str, int]]]:
        survey = Survey(roots())
        found = [(each, each.pieces()) for each in survey.generators]
        description = {
            **facts,
            "thread": get_native_id(),
            "rank": names.rank(),
            "epochs": survey.epochs(),
            "generators": [
                {"path": each.path, "kind": each.kind, "size": sum(size for *_, size in pieces)}
                for each, pieces in found
            ],
        }
        return json.dumps(description).encode(), [it for _, pieces in found for it in pieces]

    return _runtime.Bookmarker(
        annex[start : _slots_taken * _SLOT_SIZE],
        lambda: registry.attempt(describe, registry.report_fault),
        most_input_bytes,
    )


def prepare() -> None:
    """Does now what each forked worker would otherwise do for itself."""
    generators.prepare(generators.known_types().values())
