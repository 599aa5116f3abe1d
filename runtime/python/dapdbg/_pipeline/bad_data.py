"""The filters that look at what a stage returns, and at how long it takes.

While they are off, stages leave the hooks out, so nothing here runs for any sample.
"""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._base.errors import summarize
from dapdbg._pipeline import failures
from dapdbg._state import config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dapdbg._pipeline.outline import Outline
    from dapdbg._pipeline.stage import Stage
    from dapdbg._runtime import Arguments, Keywords


class BadData(Exception):
    """Never raised. `value` is what the stage returned."""

    def __init__(self, message: str, value: object) -> None:
        super().__init__(message)
        self.value = value


class Checks:
    """The checks on one stage. `key` tells apart the functions that share its boundary.

    A stage that puts together the results `of` another does not stop again for their NaN.
    """

    def __init__(
        self,
        stage: Stage,
        *,
        yields_samples: bool = True,
        key: Callable[[Arguments], object] = lambda arguments: None,
        of: Checks | None = None,
    ) -> None:
        self._stage = stage
        self._yields_samples = yields_samples
        self._key = key
        self._of = of
        self._usual: dict[object, Outline] = {}
        self._has_passed_on_nan = False

    def before(self, *_call: object) -> None:
        global _is_timing
        if self._yields_samples and (limit := config.checks.get("slowSample")) is not None:
            from dapdbg._pipeline import slow_samples

            _is_timing = True
            slow_samples.begin(limit)

    def after(self, arguments: Arguments, _keywords: Keywords, result: object) -> None:
        caller = sys._getframe().f_back

        def stop_if(name: str, complaint: str) -> bool:
            if complaint:
                site = self._stage.site or (self._stage.name, "<native code>", 0)
                call = site, {"result": result, **self._stage.inputs(arguments)}
                failures.stop(name, BadData(complaint, result), caller, self._stage, [call])
            return bool(complaint)

        stop_if("slowSample", stop_clock())
        is_known = self._of is not None and self._of._has_passed_on_nan
        if self._of is not None:
            self._of._has_passed_on_nan = False
        looks_for_nan = "nonFinite" in config.checks and not is_known
        if looks_for_nan and stop_if("nonFinite", _check(_non_finite_part, result)):
            # Not reached by a replay. And the user may have mended the result.
            self._has_passed_on_nan = bool(_check(_non_finite_part, result))
        if self._yields_samples and "shapeChange" in config.checks:
            stop_if("shapeChange", _check(self._change_in, result, self._key(arguments)))

    def _change_in(self, result: object, key: object) -> str:
        from dapdbg._pipeline import outline

        found = outline.outline(result)
        change = outline.difference(found, self._usual.setdefault(key, found))
        return "result{} has {}, but the first had {}".format(*change) if change else ""


#: Whether this process has ever timed a sample.
_is_timing = False


def stop_clock() -> str:
    """Ends the timing of this thread's sample, and returns the complaint if one is still due."""
    if not _is_timing:
        return ""
    from dapdbg._pipeline import slow_samples

    return slow_samples.end()


def _check(check: Callable[..., str], *arguments: object) -> str:
    """The data is the program's, and one odd value must not end the checks on the rest."""

    def tell(error: Exception) -> None:
        text = f"dapdbg cannot check some of the data: {summarize(error)}\n"
        _runtime.output("console", text, "unchecked data")

    return registry.attempt(check, tell, *arguments) or ""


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
