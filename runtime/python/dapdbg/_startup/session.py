"""This process's membership of a debug session."""

from __future__ import annotations

import atexit
import os
import sys

from dapdbg import _integrations, _runtime
from dapdbg._base import process
from dapdbg._state import config, registry

_is_installed = False


def join(address: str, *, is_root: bool) -> None:
    """Joins the job whose link is at `address`, and has child processes do the same.

    Raises ConnectionError.
    """
    global _is_installed
    if is_root:
        process.root_pid = os.getpid()
    if not _is_installed:
        _is_installed = True
        _install()
    _invite_children(address)
    token = os.environ.get("DAPDBG_TOKEN", "")
    _runtime.join(
        address,
        token,
        os.uname().nodename,
        process.program_name(),
        process.working_folder(),
        _on_config,
    )
    _integrations.announce()


def follow_children(is_wanted: bool) -> None:
    """The client's `subProcess: false` still wins."""
    os.environ["DAPDBG_SUBPROCESS"] = "" if is_wanted else "false"
    if config.current is not None:
        _renew_invitation()


def _install() -> None:
    _runtime.set_layout(process.PACKAGE, _libraries(), process.command_text() is not None)
    os.register_at_fork(
        before=_runtime.before_fork,
        after_in_parent=_runtime.after_fork_in_parent,
        after_in_child=_after_fork_in_child,
    )
    # Handlers run last to first, so the program's own still hit breakpoints.
    atexit.register(_finish)
    if folder := os.getenv("DAPDBG_POST_MORTEMS"):
        from dapdbg._startup import post_mortems

        post_mortems.leave_in(folder)
    _integrations.install()


def _after_fork_in_child() -> None:
    registry.on_fork.call()
    _runtime.after_fork_in_child(_follows_children())


def _finish() -> None:
    try:
        registry.on_exit.call()
    finally:
        _runtime.finish()
        _integrations.uninstall()


def _libraries() -> list[str]:
    """A script such as `torchrun` is a library's too, unless it is what the user asked to debug."""
    folders = [os.path.dirname(os.__file__)]
    if process.root_pid is None:
        folders += [f"{sys.prefix}/bin", f"{sys.prefix}/condabin", "/usr/local/bin"]
        folders += [f"{home}/.local/bin"] if (home := os.environ.get("HOME")) else []
    return folders


def _follows_children() -> bool:
    return "false" not in (os.environ.get("DAPDBG_SUBPROCESS"), config.option("subProcess"))


def _invite_children(address: str) -> None:
    os.environ["DAPDBG_LINK"] = address
    boot = os.path.join(process.PACKAGE, "boot")
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if not any(entry.endswith("/dapdbg/boot") for entry in entries):
        os.environ["PYTHONPATH"] = os.pathsep.join([boot, *entries] if any(entries) else [boot])


_withheld_link: str | None = None


def _renew_invitation() -> None:
    global _withheld_link
    if not (_follows_children() and _runtime.is_joined()):
        _withheld_link = os.environ.pop("DAPDBG_LINK", _withheld_link)
    elif _withheld_link is not None:
        os.environ.setdefault("DAPDBG_LINK", _withheld_link)
        _withheld_link = None


def _on_config(new: _runtime.Config) -> None:
    config.update(new)
    _renew_invitation()
    registry.on_config.call()
