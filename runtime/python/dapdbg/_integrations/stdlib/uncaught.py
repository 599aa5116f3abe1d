"""The `uncaught` filter: stops when an exception ends a thread or a process.

Only then is it certain that nothing handles it. Its traceback still holds every frame's locals.
"""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from dapdbg._runtime import Arguments
    from dapdbg._state.integration import Integration


def adapt_sys(integration: Integration) -> None:
    _patch_hook(integration, "excepthook", _on_main_failure)
    _patch_hook(integration, "unraisablehook", _on_unraisable)
    integration.provide(registry.on_exit, _on_exit)


def adapt_exit(integration: Integration) -> None:
    """A runner such as Hydra or click prints the program's exception, and exits by itself."""
    integration.patch("exit", before=_on_exit_call)


def adapt_threading(integration: Integration) -> None:
    def on_failure(arguments: Arguments, _keywords: object) -> None:
        _report(getattr(arguments[0], "exc_value", None) if arguments else None, None)

    _patch_hook(integration, "excepthook", on_failure)


def adapt_traceback(integration: Integration) -> None:
    """A `multiprocessing.Process` prints the exception from `run` itself, and calls no hook."""
    integration.patch("print_exc", before=_on_process_ending)


def adapt_processes(integration: Integration) -> None:
    """In older versions it first waits for its own children, which may be for ever."""
    integration.need("multiprocessing.process:BaseProcess._bootstrap")
    integration.patch("_exit_function", before=_on_process_ending)


def _on_exit_call(arguments: Arguments, _keywords: object) -> None:
    handled, caller = sys.exc_info()[1], sys._getframe().f_back
    if arguments and handled is not None and caller is not None and _runtime.is_observed():
        from dapdbg._pipeline import exits

        if exits.is_failing(arguments[0]):
            exits.report_conversion(handled, caller)


def _on_process_ending(*_call: object) -> None:
    caller = sys._getframe().f_back
    if caller is not None and caller.f_code.co_name == "_bootstrap":
        exception = sys.exc_info()[1]
        # A child that was forked in an `except` block still has its parent's.
        if exception and exception.__traceback__ and exception.__traceback__.tb_frame is caller:
            _report(exception, caller)


def _patch_hook(integration: Integration, name: str, hook: object) -> None:
    """The default, to which the program's hook may pass on, and one that it has set already."""
    default = f"__{name}__"
    integration.patch(default, before=hook)
    if type(getattr(sys.modules[integration.module], name, None)) is type(_report):
        integration.patch(name, before=hook)


def _report(exception: object, caller: FrameType | None) -> None:
    """Stops for an exception, unless it has been stopped for."""
    if isinstance(exception, BaseException) and _runtime.filter_matches("uncaught", exception):
        from dapdbg._pipeline import failures

        failures.report_uncaught(exception, caller)


def _on_main_failure(arguments: Arguments, _keywords: object) -> None:
    if len(arguments) == 3:
        _report(arguments[1], None)


def _on_exit() -> None:
    """Catches what an excepthook of the program's own kept from us."""
    exception = getattr(sys, "last_value", None)
    traceback = getattr(exception, "__traceback__", None)
    if traceback is None or traceback.tb_frame.f_back is not None:
        return  # Not the program's end: `code` and pytest set it too.
    if traceback.tb_frame.f_globals.get("__name__") in ("__main__", "runpy"):
        _report(exception, None)


def _on_unraisable(arguments: Arguments, _keywords: object) -> None:
    # With no frame below, it ended a `_thread` or a native thread's callback, not just a `__del__`.
    if arguments and sys._getframe().f_back is None:
        _report(getattr(arguments[0], "exc_value", None), None)
