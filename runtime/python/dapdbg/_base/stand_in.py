"""Lets a library's own method run on something of ours, with the program's object unchanged."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class StandIn:
    """`self` for one call. It has a few attributes of its own, and shares all the others."""

    def __init__(self, real: object, /, **own: object) -> None:
        vars(self).update(own, _StandIn__real=real)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self)["_StandIn__real"], name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(vars(self)["_StandIn__real"], name, value)
