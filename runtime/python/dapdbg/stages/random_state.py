"""The global generators of `random`, NumPy and PyTorch on the CPU, where the program has them."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    State: TypeAlias = list[tuple[Callable[[Any], object], Any]]


def capture() -> State:
    state: State = []
    if random := sys.modules.get("random"):
        state.append((random.setstate, random.getstate()))
    if numpy := sys.modules.get("numpy.random"):
        state.append((numpy.set_state, numpy.get_state(legacy=False)))
    if torch := sys.modules.get("torch"):
        state.append((torch.set_rng_state, torch.get_rng_state()))
    return state


def restore(state: State) -> None:
    for put_back, value in state:
        put_back(value)
