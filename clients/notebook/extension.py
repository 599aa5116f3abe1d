"""`%load_ext dapdbg`, for any IPython. It is no client of the job, so one can still attach."""

from __future__ import annotations

import atexit
import sys
from typing import Any

from dapdbg._integrations.stdlib import children
from dapdbg._startup import post_mortems
from dapdbg._state import registry
from dapdbg.client.dap import DapError
from dapdbg.client.screen import escape
from IPython.core.error import UsageError
from IPython.display import display

from . import failure_text, hosting, rebuilt_frames
from .failures import Failure, Folder

_loaded: Extension | None = None


def load(shell: Any) -> None:
    global _loaded
    try:
        remarks = hosting.join(shell)
        _loaded = Extension(shell)
    except (DapError, OSError) as error:
        raise UsageError(f"cannot load dapdbg: {error}") from None
    sys.stderr.writelines(remarks)


def unload() -> None:
    global _loaded
    if _loaded is not None:
        _loaded.close()
    _loaded = None


def dapdbg_profile(line: str, cell: str) -> object:
    """Runs the cell, and says why its loaders are slow. It does so after an interrupt too.

    %%dapdbg_profile [--page] [--html FILE] [--trace FILE] [--json FILE]

    --page shows the page with the timeline and the flame graph. The others are `dapdbg profile`'s.
    """
    from .profile_magic import profile_cell

    return profile_cell(line, cell)


class Extension:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._folder = Folder()
        #: The last error that was looked into, by its `__dict__` since that keeps no frame alive.
        self._explained: tuple[object, Failure | None] = None, None
        #: What is known of the workers that were killed during this cell.
        self._kills: list[str] = []
        self._note_kill = self._kills.append
        self._shells_debugger = shell.debugger
        shell.debugger = self._debug
        # Before the stop for a cell's error, after which that error would count as an original.
        shell.events.callbacks["post_run_cell"].insert(0, self._after_cell)
        shell.register_magic_function(dapdbg_profile, "cell")
        registry.on_child_killed.add(self._note_kill)
        atexit.register(self._folder.remove)
        post_mortems.leave_in(self._folder.path)

    def close(self) -> None:
        post_mortems.leave_in(None)
        self._folder.remove()
        registry.on_child_killed.remove(self._note_kill)
        del self._shell.magics_manager.magics["cell"][dapdbg_profile.__name__]
        self._shell.events.unregister("post_run_cell", self._after_cell)
        self._shell.debugger = self._shells_debugger

    def _after_cell(self, result: Any) -> None:
        if (error := result and result.error_in_exec) is not None:
            children.poll_dead_children()
            for text in self._kills:
                _show(escape(f"dapdbg: {text}"))
            if failure := self._failure_behind(error):
                _show(failure_text.describe(failure, self._shell))
        self._kills.clear()
        self._folder.tidy()

    def _failure_behind(self, error: BaseException) -> Failure | None:
        if self._explained[0] is not vars(error):
            self._explained = vars(error), self._folder.take(error)
        return self._explained[1]

    def _debug(self, force: bool = False) -> None:
        """Both `%debug` and `%pdb` come here. IPython finds the traceback in three places."""
        error: Any = getattr(sys, "last_value", None)
        is_wanted = error is not None and (force or self._shell.call_pdb)
        failure = self._failure_behind(error) if is_wanted else None
        if failure is None or failure.is_at_hand:
            self._shells_debugger(force)
            return
        own = error.__traceback__
        with rebuilt_frames.joined(own, failure.calls) as traceback:
            error.__traceback__ = sys.last_traceback = self._shell.InteractiveTB.tb = traceback
            try:
                self._shells_debugger(force)
            finally:
                error.__traceback__ = sys.last_traceback = own


def _show(text: str) -> None:
    display({"text/plain": text}, raw=True)
