"""PyTorch's DataLoader. Its parts rely on each other, so they are one integration."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._integrations.torch import batches, datasets, deliveries, fetchers, loaders
from dapdbg._state.integration import Integration


def adapt(integration: Integration) -> None:
    for part in (datasets, loaders, fetchers, batches, deliveries):
        part.adapt(integration)


def adapt_signal_handlers(integration: Integration) -> None:
    """A worker installs handlers that pass a signal on to no other, so ours go in after them."""
    integration.patch(
        "torch.utils.data._utils.signal_handling:_set_worker_signal_handlers",
        after=lambda *_call: _runtime.reinstall_crash_handlers(),
    )
