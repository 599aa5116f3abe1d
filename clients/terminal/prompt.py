"""The loop that reads commands and carries them out."""

from __future__ import annotations

import codeop
import functools
import re
import warnings

from .commands import BY_NAME, Command, data, running
from .completion import complete
from .dap import DapError
from .debugger import Debugger
from .line_input import PROMPT, LineInput
from .session import CommandError

# `n = 3` and `c += 1` are Python, though they begin like commands.
_ASSIGNMENT = re.compile(r"([-+*/%@&|^]|//|\*\*|<<|>>)?=")


class Prompt:
    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger
        self._input = LineInput(debugger.screen, functools.partial(complete, debugger.session))
        self._to_repeat: Command | None = None

    def run(self, *, start_job: bool) -> None:
        """Returns when the job has ended, or the user has left it."""
        debugger = self._debugger
        while not debugger.session.ended:
            try:
                if start_job:
                    start_job = False
                    running.continue_(debugger, "")
                else:
                    self._take_turn()
            except (CommandError, DapError) as error:
                debugger.report_error(error)
            except KeyboardInterrupt:
                debugger.screen.line()
            except EOFError:
                self._end_of_input()

    def _take_turn(self) -> None:
        debugger = self._debugger
        debugger.catch_up()
        if debugger.session.ended:
            return
        line = self._input.read().strip()
        command, argument = _parse(line) if line else (self._to_repeat, "")
        self._to_repeat = command if command and command.repeats else None

        # A stop that came during typing must be seen before a command moves past it.
        overtaken = debugger.catch_up() and command is not None and command.repeats
        if overtaken or debugger.session.ended:
            return
        if command is not None:
            command.run(debugger, argument)
        elif argument:
            data.execute(debugger, self._read_rest_of(argument))

    def _read_rest_of(self, source: str) -> str:
        while _is_incomplete(source):
            source += "\n" + self._input.read("... ".rjust(len(PROMPT)))
        return source

    def _end_of_input(self) -> None:
        if self._input.interactive:
            self._debugger.screen.line()
            running.quit_(self._debugger, "")
        else:
            running.detach(self._debugger, "")


def _parse(line: str) -> tuple[Command | None, str]:
    """A command and its argument, or None and Python source."""
    name, argument = [*line.split(maxsplit=1), ""][:2]
    command = BY_NAME.get(name)
    if command is None or _ASSIGNMENT.match(argument) or (argument and not command.arguments):
        return None, line.removeprefix("!").lstrip()
    return command, argument


def _is_incomplete(source: str) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return codeop.compile_command(source) is None
        except (SyntaxError, ValueError, OverflowError):
            return False  # The job's own Python has the last word on that.
