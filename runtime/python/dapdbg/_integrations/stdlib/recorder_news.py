"""What the recorder must be told in advance, since a process that has died cannot be asked."""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg._state import config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg._runtime import Arguments
    from dapdbg._state.integration import Integration


def tell(event: str, **fields: object) -> None:
    """`Recorder::take_notice` has the events."""
    if config.is_recording():
        from dapdbg._base import json_text

        _runtime.notify(f"recorder/{event}", json_text.dumps(fields))


def adapt_ends(integration: Integration) -> None:
    """A process that ends without a word is taken for killed. These ends would say none."""
    first_pid = os.getpid()

    def on_exit_call(arguments: Arguments, _keywords: object) -> None:
        if arguments and isinstance(arguments[0], int):
            # A forked worker is not the job's end, so it need not wait.
            _runtime.announce_exit(arguments[0] & 0xFF, os.getpid() == first_pid)

    def on_exit() -> None:
        if config.is_recording() and type(getattr(sys, "last_value", None)) is KeyboardInterrupt:
            _runtime.announce_exit(130, True)

    def on_kill(arguments: Arguments, _keywords: object) -> None:
        match arguments:
            case (int(pid), int(number)) if 0 < pid < 2**31 and 0 < number < 2**7:
                if pid != os.getpid():
                    tell("sent", pid=pid, signal=number)

    integration.patch("posix:_exit", when=config.is_recording, before=on_exit_call)
    for name in ("kill", "killpg"):
        integration.patch(f"posix:{name}", when=config.is_recording, before=on_kill)
    integration.provide(registry.on_exit, on_exit)


def adapt_imports(integration: Integration) -> None:
    has_told_all = False

    def on_config() -> None:
        nonlocal has_told_all
        if config.is_recording() and not has_told_all:
            from dapdbg._pipeline import inventory

            has_told_all = True
            tell("loaded", **inventory.of_process())

    def on_loaded(arguments: Arguments, _keywords: object, module: object) -> None:
        from dapdbg._pipeline import inventory

        if any((news := inventory.of_modules({arguments[0]: module})).values()):
            tell("loaded", **news)

    integration.patch("_find_and_load_unlocked", "name", when=config.is_recording, after=on_loaded)
    integration.follow_config(on_config)
