"""A debugger for Python data pipelines. docs/usage.md describes this API."""

# Every process of a debugged job imports this before its first line, so it must stay light.
from __future__ import annotations

from dapdbg import _loader

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg.api import (
        breakpoint,
        configure,
        connect,
        debug_this_thread,
        is_client_connected,
        join,
        listen,
        log_to,
        record,
        trace_this_thread,
        trigger_exception_handler,
        wait_for_client,
    )
    from dapdbg.cluster import dask_plugin, ray_runtime_env
    from dapdbg.render import register_renderer
    from dapdbg.stages import stage

__all__ = [
    "breakpoint",
    "configure",
    "connect",
    "dask_plugin",
    "debug_this_thread",
    "is_client_connected",
    "join",
    "listen",
    "log_to",
    "ray_runtime_env",
    "record",
    "register_renderer",
    "stage",
    "trace_this_thread",
    "trigger_exception_handler",
    "wait_for_client",
]


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext dapdbg`."""
    __import__("dapdbg.notebook.extension").notebook.extension.load(shell)


def unload_ipython_extension(_shell: object) -> None:
    __import__("dapdbg.notebook.extension").notebook.extension.unload()


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'dapdbg' has no attribute {name!r}")
        homes = {
            "register_renderer": "render",
            "dask_plugin": "cluster",
            "ray_runtime_env": "cluster",
            "stage": "stages",
        }
        home = "dapdbg." + homes.get(name, "api")
        return getattr(_loader.load(home), name)
