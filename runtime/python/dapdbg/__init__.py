"""A debugger for Python data pipelines. docs/usage.md describes this API."""

# Every process of a debugged job imports this before its first line, so it must stay light.
from __future__ import annotations

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg.api import breakpoint, connect, is_client_connected, listen, wait_for_client
    from dapdbg.render import register_renderer

__all__ = [
    "breakpoint",
    "connect",
    "is_client_connected",
    "listen",
    "register_renderer",
    "wait_for_client",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'dapdbg' has no attribute {name!r}")
        home = "dapdbg.render" if name == "register_renderer" else "dapdbg.api"
        return getattr(__import__(home, fromlist=[name]), name)
