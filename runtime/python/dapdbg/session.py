"""This process's membership of a debug session, and the settings of its client."""

from __future__ import annotations

import atexit
import os
import sys
import time

from dapdbg import _runtime, frameworks, hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager
    from typing import Any

PACKAGE = os.path.dirname(os.path.abspath(__file__))

#: Each is called after the client's settings change, on any thread.
listeners: list[Callable[[], None]] = []
#: Each is entered around what the user evaluates in one thread.
evaluation_guards: list[Callable[[], AbstractContextManager[None]]] = []
#: The pid of the job's first process, in that process and in those forked from it.
root_pid: int | None = None
#: A file that is newer may differ from the code that runs.
started_at = time.time()

_config: _runtime.Config | None = None
_is_installed = False


def join(address: str, *, is_root: bool) -> None:
    """Joins the job whose link is at `address`, and has child processes do the same.

    Raises ConnectionError.
    """
    global _is_installed, root_pid
    if is_root:
        root_pid = os.getpid()
    if not _is_installed:
        _is_installed = True
        _install()
    _invite_children(address)
    token = os.environ.get("DAPDBG_TOKEN", "")
    _runtime.join(address, token, os.uname().nodename, program_name(), _folder(), _on_config)


def follow_children(is_wanted: bool) -> None:
    """The client's `subProcess: false` still wins."""
    os.environ["DAPDBG_SUBPROCESS"] = "" if is_wanted else "false"
    if _config is not None:
        _renew_invitation()


def option(name: str, default: str = "") -> str:
    for each in _config["options"] if _config else ():
        if each["name"] == name:
            return each["value"]
    return default


def filter_condition(name: str) -> str | None:
    """The condition of an exception filter, which may be empty, or None if the filter is off."""
    for each in _config["filters"] if _config else ():
        if each["name"] == name:
            return each["condition"]
    return None


def breakpoints() -> list[dict[str, Any]]:
    return _config["breakpoints"] if _config else []


def is_pausing() -> bool:
    return _config is not None and _config["pausing"]


def program_name() -> str:
    """The script or module. `sys.argv` does not name a module until it has been found."""
    first = sys.argv[0] if getattr(sys, "argv", None) else ""
    return sys.orig_argv[-len(sys.argv)].removeprefix("-m") if first == "-m" else first or "python"


def command_text() -> str | None:
    """The text of a program that was given with -c."""
    words = sys.orig_argv
    if "-c" not in words[:-1] or getattr(sys, "argv", [])[:1] != ["-c"]:
        return None
    text = words[words.index("-c") + 1]
    return None if "from multiprocessing." in text else text


def _folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return "/"


def _install() -> None:
    _runtime.set_layout(PACKAGE, [os.path.dirname(os.__file__)], command_text() is not None)
    os.register_at_fork(
        before=_runtime.before_fork,
        after_in_parent=_runtime.after_fork_in_parent,
        after_in_child=lambda: _runtime.after_fork_in_child(_follows_children()),
    )
    # Handlers run last to first, so the program's own still hit breakpoints.
    atexit.register(_runtime.finish)
    hooks.install()
    frameworks.install()


def _follows_children() -> bool:
    return "false" not in (os.environ.get("DAPDBG_SUBPROCESS"), option("subProcess"))


def _invite_children(address: str) -> None:
    os.environ["DAPDBG_LINK"] = address
    boot = os.path.join(PACKAGE, "boot")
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


def _on_config(config: _runtime.Config) -> None:
    global _config
    _config = config
    _renew_invitation()
    for listener in listeners:
        listener()
