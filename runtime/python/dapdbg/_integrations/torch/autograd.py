"""PyTorch's autograd engine, which calls backward functions and hooks from C++."""

from __future__ import annotations

import sys
from types import FrameType

from dapdbg._pipeline import failures
from dapdbg._pipeline.positions import Position
from dapdbg._state.integration import Integration


def adapt(integration: Integration) -> None:
    # A hook has no Python caller to wrap, but the engine hands its exception back, frames and all.
    integration.patch("_engine_run_backward", failed=_on_failure)
    integration.read("_engine_run_backward", _read)
    integration.read("torch.autograd.function:BackwardCFunction.apply", _read)


def _on_failure(_arguments: object, _keywords: object, exception: BaseException) -> None:
    failures.report(exception, sys._getframe().f_back)


def _read(_frame: FrameType, position: Position) -> None:
    position.stage, position.boundary = "backward", None
