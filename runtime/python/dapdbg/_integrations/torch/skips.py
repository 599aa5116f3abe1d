"""Keeps the samples that the user has skipped out of a DataLoader's batches."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dapdbg._integrations.torch import loaders
from dapdbg._pipeline import outline, skipping
from dapdbg._pipeline.datasets import as_index

_MOST_TRIES = 50


def without_skipped(loader: str | None, fetcher: Any, indices: Any) -> Any:
    """For a map-style dataset, before its batch is begun."""

    def is_kept(index: object) -> bool:
        return not skipping.is_skipped(loaders.skip_key(loader, index))

    given = indices if fetcher.auto_collation else [indices]
    kept = list(filter(is_kept, given))
    if not kept and len(given) > 0:
        kept = list(islice(filter(is_kept, indices_after(fetcher.dataset, given[-1])), 1))
    if not kept or kept == list(given):
        return indices
    return kept if fetcher.auto_collation else kept[0]


def item_key(item: object) -> str:
    """A stream's item has no index, so it is known by its key, or else by what it holds."""
    digest = hashlib.sha256()
    if type(item) is dict and "__key__" in item:
        item = item.get("__url__"), item["__key__"]
    for _, part in outline.parts(item):
        if outline.array_package(part) or hasattr(type(part), "tobytes"):
            digest.update(
                repr(part.tolist()).encode() if hasattr(part, "tolist") else part.tobytes()
            )
        elif isinstance(part, str | bytes | int | float):
            digest.update(repr(part).encode())
    return f"item {digest.hexdigest()}"


def indices_after(dataset: Any, index: object) -> Iterator[int]:
    if (start := as_index(index)) is not None and hasattr(type(dataset), "__len__"):
        size = len(dataset)
        yield from ((start + step) % size for step in range(1, min(size, _MOST_TRIES)))
