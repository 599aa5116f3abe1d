"""Trainers that read batches ahead, and move them to a device before the step gets them."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._pipeline import history
from dapdbg._state.integration import Integration


def adapt_accelerate(integration: Integration) -> None:
    integration.patch("send_to_device", "tensor", when=_runtime.is_observed, after=_on_moved)


def adapt_lightning(integration: Integration) -> None:
    integration.patch("move_data_to_device", "batch", when=_runtime.is_observed, after=_on_moved)


def _on_moved(arguments: _runtime.Arguments, _keywords: object, moved: object) -> None:
    if moved is not arguments[0]:
        history.follow_copy(arguments[0], moved)
