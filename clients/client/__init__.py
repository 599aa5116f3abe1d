"""What the terminal, the profiler, the notebook and the agent server share: a DAP client."""
