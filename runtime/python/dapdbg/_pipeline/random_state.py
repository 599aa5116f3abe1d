"""The global generators of `random`, NumPy and PyTorch on the CPU, where the program has them."""

from __future__ import annotations

import sys

from dapdbg import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    State: TypeAlias = list[tuple[Callable[[Any], object], Any]]


class _Memo:
    """Asking a Mersenne Twister for its state builds 624 numbers, and most samples draw from none.

    Its object holds that state, so the last answer stands while the object's bytes are the same.
    """

    def __init__(self) -> None:
        self._last: tuple[object, object] = (None, None)

    def get(self, fingerprint: object, ask: Callable[[], object]) -> object:
        last = self._last
        if fingerprint is None or fingerprint != last[0]:
            last = self._last = (fingerprint, ask())
        return last[1]


_of_random, _of_numpy = _Memo(), _Memo()


def capture() -> State:
    state: State = []
    if random := sys.modules.get("random"):
        state.append((random.setstate, _of_random.get(_mark_random(random), random.getstate)))
    if numpy := sys.modules.get("numpy.random"):
        saved = _of_numpy.get(_mark_numpy(numpy), lambda: numpy.get_state(legacy=False))
        state.append((numpy.set_state, saved))
    if torch := sys.modules.get("torch"):
        state.append((torch.set_rng_state, torch.get_rng_state()))
    return state


def restore(state: State) -> None:
    for put_back, value in state:
        put_back(value)


def _mark_random(random: Any) -> object:
    generator = getattr(random.getstate, "__self__", None)
    if type(generator) is not random.Random:
        return None
    return _runtime.bytes_of(generator), generator.gauss_next  # type: ignore[union-attr]


def _mark_numpy(numpy: Any) -> object:
    generator = getattr(numpy.get_state, "__self__", None)
    bits = getattr(generator, "_bit_generator", None)
    if type(bits) is not numpy.MT19937:
        return None
    return _runtime.bytes_of(generator), _runtime.bytes_of(bits)
