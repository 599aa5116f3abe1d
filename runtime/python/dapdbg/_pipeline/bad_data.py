"""The filters that look at what a stage returns, and at how long it takes.

While they are off, stages leave the hooks out, so nothing here runs for any sample.
"""

from __future__ import annotations

import sys

from dapdbg._pipeline import failures
from dapdbg._state import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from dapdbg._pipeline.boundary import Boundary
    from dapdbg._pipeline.outline import Outline
    from dapdbg._runtime import Arguments, Keywords

#: The filters that are on, each with its condition. A change replaces the dict.
enabled: dict[str, str] = {}


class BadData(Exception):
    """Never raised. `value` is what the stage returned."""

    def __init__(self, message: str, value: object) -> None:
        super().__init__(message)
        self.value = value


class Checks:
    """The checks on one stage. `key` tells apart the functions that share its boundary."""

    def __init__(
        self,
        boundary: Boundary,
        *,
        yields_samples: bool = True,
        key: Callable[[Arguments], object] = lambda arguments: None,
    ) -> None:
        self._boundary = boundary
        self._yields_samples = yields_samples
        self._key = key
        self._usual: dict[object, Outline] = {}

    def before(self, *_call: object) -> None:
        if self._yields_samples and (limit := enabled.get("slowSample")) is not None:
            from dapdbg._pipeline import slow_samples

            slow_samples.begin(limit)

    def after(self, arguments: Arguments, _keywords: Keywords, result: object) -> None:
        caller = sys._getframe().f_back
        if complaint := stop_clock():
            self._stop("slowSample", complaint, result, caller)
        if "nonFinite" in enabled and (complaint := _non_finite_part(result)):
            self._stop("nonFinite", complaint, result, caller)
        checks_shape = self._yields_samples and "shapeChange" in enabled
        if checks_shape and (complaint := self._change_in(result, self._key(arguments))):
            self._stop("shapeChange", complaint, result, caller)

    def _change_in(self, result: object, key: object) -> str:
        from dapdbg._pipeline import outline

        found = outline.outline(result)
        change = outline.difference(found, self._usual.setdefault(key, found))
        return "result{} has {}, but the first had {}".format(*change) if change else ""

    def _stop(self, name: str, complaint: str, result: object, caller: FrameType | None) -> None:
        failures.stop(name, BadData(complaint, result), caller, self._boundary)


def stop_clock() -> str:
    """Ends the timing of this thread's sample, and returns the complaint if one is still due."""
    end = getattr(sys.modules.get("dapdbg._pipeline.slow_samples"), "end", None)
    return end() if end else ""


def _non_finite_part(result: object) -> str:
    from dapdbg._pipeline import outline

    for path, value in outline.parts(result):
        if kind := _non_finite_kind(value, outline.array_package(value)):
            return f"result{path} holds {kind}"
    return ""


def _non_finite_kind(value: Any, package: str) -> str:
    if isinstance(value, float):
        return "NaN" if value != value else "inf" if abs(value) == float("inf") else ""
    if package == "torch":
        if not (value.is_floating_point() or value.is_complex()) or value.is_meta:
            return ""
        value = value.detach()
        is_dense = value.layout == sys.modules["torch"].strided and not value.is_nested
        if not is_dense or value.isfinite().all():
            return ""
        return "NaN" if value.isnan().any() else "inf"
    if package:
        numpy = sys.modules["numpy"]
        array = numpy.asarray(value)
        if array.dtype.kind in "fc" and not numpy.isfinite(array).all():
            return "NaN" if numpy.isnan(array).any() else "inf"
    return ""


def _read_filters() -> None:
    global enabled
    names = ("nonFinite", "shapeChange", "slowSample")
    wanted = {name: text for name in names if (text := config.filter_condition(name)) is not None}
    if wanted != enabled:
        enabled = wanted


config.listeners.append(_read_filters)
_read_filters()
