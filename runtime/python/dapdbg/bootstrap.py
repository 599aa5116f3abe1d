"""Joins the session that the environment names, while the interpreter starts."""

import os
import sys

from dapdbg._base import process

_has_started = False


def start() -> None:
    """Called by dapdbg.pth, twice in a virtual environment, and by boot/sitecustomize.py."""
    global _has_started
    if _has_started or process.is_resource_tracker():
        return
    _has_started = True
    root = os.environ.pop("DAPDBG_ROOT", None)
    try:
        from dapdbg import _runtime
        from dapdbg._startup import session

        session.join(os.environ["DAPDBG_LINK"], is_root=root is not None)
        if root == "wait":
            _runtime.wait_for_client(True)
    except (ImportError, ConnectionError) as error:
        _give_up(error, is_root=root is not None)
    except KeyboardInterrupt:
        os._exit(130)  # Here it would end in a fatal error about the site module.


def _give_up(error: Exception, *, is_root: bool) -> None:
    """A program that was asked to be debugged does not run without. Its children do."""
    if isinstance(error, ConnectionError):
        why = f"cannot reach the adapter at {os.environ['DAPDBG_LINK']}: {error}"
    elif "main interpreter" in str(error) or "subinterpreters" in str(error):
        return
    elif sys.version_info >= (3, 16):
        why = f"{sys.executable} is not supported: dapdbg needs CPython 3.10 to 3.15"
    else:
        version = f"{sys.version_info[0]}.{sys.version_info[1]}{sys.abiflags}"
        why = (
            f"cannot load the runtime for Python {version} ({error}). "
            f"Install dapdbg into {sys.executable}"
        )
    outcome = "" if is_root else f" Process {os.getpid()} runs without the debugger."
    try:
        os.write(2, os.fsencode(f"dapdbg: {why}.{outcome}\n"))
    except OSError:
        pass
    if is_root:
        os._exit(1)
    if isinstance(error, ConnectionError):
        del os.environ["DAPDBG_LINK"]  # So that its own children do not warn again.
