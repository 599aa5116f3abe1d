"""Joins a session from a process that was started without one. The adapter injects the call."""

from __future__ import annotations

import os
import sys

from dapdbg._base import process


def join(link: bytes, port: bytes, token: bytes, *, is_root: bool, with_children: bool) -> None:
    """Runs on a thread of the adapter's making, or between two bytecodes of the main thread."""
    address = os.fsdecode(link)
    is_invited = os.environ.get("DAPDBG_LINK") == address
    is_starting = is_invited and "dapdbg._startup.session" not in sys.modules
    if not is_root and (is_starting or process.is_resource_tracker()):
        return
    try:
        from dapdbg import _runtime
        from dapdbg._startup import session
    except ImportError as error:
        raise ImportError(f"{error}. Install dapdbg into {sys.executable}") from None

    if _runtime.is_joined():
        if is_invited:
            return
        known = os.environ.get("DAPDBG_ADDRESS")
        raise RuntimeError("dapdbg is debugging it already" + (f", on {known}" if known else ""))

    if token:
        os.environ["DAPDBG_TOKEN"] = os.fsdecode(token)
    _set_variable("DAPDBG_ADDRESS", os.fsdecode(port))
    _set_variable("DAPDBG_SUBPROCESS", "" if with_children else "false")
    _runtime.mute_thread(+1)
    try:
        session.join(address, is_root=is_root)
    finally:
        _runtime.mute_thread(-1)


def _set_variable(name: str, value: str) -> None:
    """An empty value removes what an earlier session left."""
    if value:
        os.environ[name] = value
    else:
        os.environ.pop(name, None)
