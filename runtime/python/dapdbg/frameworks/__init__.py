"""Knowledge of frameworks. A module here is loaded only once the program imports its framework."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg.imports import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: The program's module, then ours and its function that takes the program's.
_ADAPTERS = [
    ("tensorflow.python.autograph.pyct.loader", "autograph", "adapt_loader"),
    ("tensorflow.python.data.ops.structured_function", "tf_data", "adapt_tracing"),
]


def install() -> None:
    for theirs, ours, function in _ADAPTERS:
        _adapt_on_import(theirs, ours, function)


def _adapt_on_import(theirs: str, ours: str, function: str) -> None:
    def adapt(module: Any) -> None:
        try:
            getattr(__import__(f"{__name__}.{ours}", fromlist=[function]), function)(module)
        except Exception as error:
            warning = (
                f"dapdbg does not recognise this version of {theirs} ({error!r}), "
                "and debugs it as plain Python.\n"
            )
            _runtime.output("console", warning, theirs)

    when_imported(theirs, adapt)
