"""PyTorch's autograd engine, which calls backward functions and hooks from C++."""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._pipeline import positions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any


def adapt(autograd: Any) -> None:
    # A hook has no Python caller to wrap, but the engine hands its exception back, frames and all.
    run = autograd._engine_run_backward
    autograd._engine_run_backward = _runtime.Intercept(run, failed=_on_failure)
    positions.add_reader(run, _read)
    positions.add_reader(autograd.function.BackwardCFunction.apply, _read)


def _on_failure(_arguments: object, _keywords: object, exception: BaseException) -> None:
    positions.report_failure(exception, sys._getframe().f_back)


def _read(_frame: FrameType, position: positions.Position) -> None:
    position.stage, position.boundary = "backward", None
