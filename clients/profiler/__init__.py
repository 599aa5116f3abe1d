"""Says why a loader is slow. `dapdbg profile` is an ordinary client of the adapter."""
