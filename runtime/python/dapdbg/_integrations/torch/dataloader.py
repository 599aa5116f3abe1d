"""PyTorch's DataLoader. Its three parts rely on each other, so they are one integration."""

from __future__ import annotations

from dapdbg._integrations.torch import batches, datasets, fetchers, loaders
from dapdbg._state.integration import Integration


def adapt(integration: Integration) -> None:
    for part in (datasets, loaders, fetchers, batches):
        part.adapt(integration)
