"""The workers of a loader that we do not know, as far as `get_worker_info()` describes them."""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

from dapdbg._integrations.torch import loaders
from dapdbg._pipeline.positions import Position
from dapdbg._state import registry
from dapdbg._state.integration import Integration

_WORKER = "torch.utils.data._utils.worker"


def adapt(integration: Integration) -> None:
    integration.need(f"{_WORKER}:get_worker_info")
    integration.read("multiprocessing.process:BaseProcess._bootstrap", _read_process)
    integration.provide(registry.process_names, _name_process)


def _info() -> Any:
    return None if loaders.is_under_known_worker() else sys.modules[_WORKER].get_worker_info()


def _read_process(_frame: FrameType, position: Position) -> None:
    if (info := _info()) is not None:
        position.stage, position.worker = "fetch", info.id
        position.seed = getattr(info, "seed", None)
        position.dataset = getattr(info, "dataset", None)


def _name_process() -> str:
    return "" if (info := _info()) is None else f"DataLoader worker {info.id}"
