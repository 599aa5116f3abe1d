"""PyTorch's DataLoader. Its parts rely on each other, so they are one integration."""

from __future__ import annotations

from dapdbg._integrations.torch import batches, datasets, deliveries, fetchers, loaders
from dapdbg._state.integration import Integration


def adapt(integration: Integration) -> None:
    for part in (datasets, loaders, fetchers, batches, deliveries):
        part.adapt(integration)
