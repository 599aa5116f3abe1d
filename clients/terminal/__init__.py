"""dapdbg in a terminal: ordinary DAP clients, with no private way into the adapter."""
