"""Shows a DataLoader's batches to the `duplicateData` filter, while that is on."""

from __future__ import annotations

import sys
from types import FunctionType
from typing import TYPE_CHECKING, Any

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._base.errors import summarize
from dapdbg._base.side_table import SideTable
from dapdbg._integrations.stdlib import handover
from dapdbg._pipeline import positions
from dapdbg._state import config, registry
from dapdbg._state.integration import Integration

if TYPE_CHECKING:
    from collections.abc import Callable

    from dapdbg._pipeline.duplicates import Finding, Watch

_FETCH = "torch.utils.data._utils.fetch"

#: For each fetcher, which lasts for one epoch of one worker. False where looking has failed.
_watches = SideTable()


def adapt(integration: Integration) -> None:
    def is_on() -> bool:
        return config.filter_condition("duplicateData") is not None

    hooks: dict[str, Any] = {"when": is_on, "before": _on_batch, "after": _on_made}
    parameters = ("self", "possibly_batched_index")
    integration.patch(f"{_FETCH}:_MapDatasetFetcher.fetch", *parameters, **hooks)
    integration.patch(
        f"{_FETCH}:_IterableDatasetFetcher.fetch", *parameters, failed=_on_failure, **hooks
    )
    integration.patch("_BaseDataLoaderIter.__init__", "self", "loader", when=is_on, before=_on_iter)


def _on_iter(arguments: _runtime.Arguments, _keywords: object) -> None:
    """A loader that is built anew for each epoch may deal its shards differently each time."""
    key = _readings_key(arguments[1].dataset)
    handover.inherited[key] = handover.inherited.get(key, 0) + 1


def _readings_key(dataset: object) -> str:
    return f"readings of {type(dataset).__name__}"


def _fetcher(arguments: _runtime.Arguments) -> Any:
    """`self` may be the stand-in of fetchers.py."""
    return getattr(arguments[0], "fetcher", arguments[0])


def _on_batch(arguments: _runtime.Arguments, _keywords: object) -> None:
    fetcher = _fetcher(arguments)
    stream = getattr(fetcher, "dataset_iter", None)
    if _watches.get(fetcher) is None:
        from dapdbg._pipeline.duplicates import Watch

        worker = sys.modules["torch.utils.data"].get_worker_info()
        reading = handover.inherited.get(_readings_key(fetcher.dataset), 0)
        position = positions.locate(frames.callers(sys._getframe(1)))
        watch = Watch(position, worker and worker.num_workers, None if stream is None else reading)
        _watches.set(fetcher, watch)
    _look(fetcher, lambda watch: watch.begin_batch([fetcher.dataset, fetcher.collate_fn, stream]))


def _on_made(arguments: _runtime.Arguments, _keywords: object, batch: object) -> None:
    fetcher, indices = _fetcher(arguments), arguments[1]
    size = len(indices) if type(indices) is list else 1
    _look(fetcher, lambda watch: watch.end_batch(fetcher.dataset, batch, size))


def _on_failure(arguments: _runtime.Arguments, _keywords: object, error: BaseException) -> None:
    if isinstance(error, StopIteration):
        fetcher = _fetcher(arguments)
        _look(fetcher, lambda watch: watch.end_stream(fetcher.dataset))


def _look(fetcher: Any, look: Callable[[Watch], list[Finding] | None]) -> None:
    """The data is the program's, and one odd dataset must not end the checks on the rest."""

    def give_up(error: Exception) -> None:
        _watches.set(fetcher, False)
        name = type(fetcher.dataset).__name__
        text = f"dapdbg cannot check {name} for duplicate data: {summarize(error)}\n"
        _runtime.output("console", text, text)

    if watch := _watches.get(fetcher):
        for finding in registry.attempt(look, give_up, watch) or ():
            watch.offer(finding, _site_of(fetcher), sys._getframe(2))


def _site_of(fetcher: Any) -> frames.Site:
    name = "__iter__" if hasattr(fetcher, "dataset_iter") else "__getitem__"
    method = getattr(type(fetcher.dataset), name, None)
    is_python = type(method) is FunctionType
    return frames.site_of(method.__code__) if is_python else (name, "<native code>", 0)  # type: ignore[union-attr]
