"""While a job is recorded: keeps the random state and the input that each batch or call began with.

runtime/cpython/intercepts/bookmarks.hpp writes them. This says whose they are, and of what.
"""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base import json_text
from dapdbg._pipeline import names
from dapdbg._pipeline.recorded import generators
from dapdbg._pipeline.recorded.survey import Survey
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dapdbg._base.members import Member


def make(
    facts: dict[str, Any],
    roots: Callable[[], list[Member]] = list,
    *,
    kept: int = 0,
    most_input_bytes: int = 0,
) -> _runtime.Bookmarker:
    """`facts` say whose they are. See `Survey` for `roots`, and `Bookmarker` for the rest."""

    def describe() -> tuple[bytes, list[tuple[object, int | str, int]]]:
        survey = Survey(roots())
        found = [(each, each.pieces()) for each in survey.generators]
        description = {
            **facts,
            "rank": names.rank(),
            "epochs": survey.epochs(),
            "generators": [
                {"path": each.path, "kind": each.kind, "size": sum(size for *_, size in pieces)}
                for each, pieces in found
            ],
        }
        return json_text.dumps(description).encode(), [it for _, pieces in found for it in pieces]

    return _runtime.Bookmarker(
        lambda: registry.attempt(describe, registry.report_fault), kept, most_input_bytes
    )


def prepare() -> None:
    """Does now what each forked worker would otherwise do for itself."""
    generators.prepare(generators.known_types().values())
