"""Turns what ends a session early into a message and an exit status."""

from __future__ import annotations

import functools
import os
import signal
import sys
from collections.abc import Callable

from .dap import DapError
from .screen import Screen
from .session import CommandError

Main = Callable[[list[str]], int]


def reporting_errors(main: Main) -> Main:
    @functools.wraps(main)
    def run(arguments: list[str]) -> int:
        try:
            return main(arguments)
        except (CommandError, DapError) as error:
            Screen(sys.stderr).line(f"dapdbg: {error}")
            return 1
        except KeyboardInterrupt:
            return 128 + signal.SIGINT
        except BrokenPipeError:
            os._exit(128 + signal.SIGPIPE)  # As in `dapdbg ... | head`. Nothing can be flushed.

    return run
