"""Measures dapdbg against the plain run and against debugpy. See docs/performance.md."""
