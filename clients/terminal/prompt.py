"""The loop that reads commands and carries them out."""

from __future__ import annotations

import codeop
import functools
import re
import warnings

from dapdbg.client.breakpoints import Breakpoint
from dapdbg.client.dap import DapError
from dapdbg.client.session import CommandError

from .commands import BY_NAME, Command, data, running
from .completion import complete
from .debugger import Debugger
from .line_input import PROMPT, LineInput

# `n = 3` and `c += 1` are Python, though they begin like commands.
_ASSIGNMENT = re.compile(r"([-+*/%@&|^]|//|\*\*|<<|>>)?=")


class Prompt:
    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger
        self._input = LineInput(debugger.screen, functools.partial(complete, debugger))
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
                debugger.queued_lines.clear()
                debugger.screen.line()
            except EOFError:
                self._end_of_input()

    def _take_turn(self) -> None:
        debugger = self._debugger
        debugger.catch_up()
        if debugger.session.ended:
            return
        if debugger.queued_lines:
            self._run(*_parse(debugger.queued_lines.popleft()))
            return
        line = self._input.read().strip()
        command, argument = _parse(line) if line else (self._to_repeat, "")
        self._to_repeat = command if command and command.repeats else None

        # A stop that came during typing must be seen before a command moves past it.
        overtaken = debugger.catch_up() and command is not None and command.repeats
        if overtaken or debugger.session.ended:
            return
        self._run(command, argument if command or not argument else self._read_rest_of(argument))

    def _run(self, command: Command | None, argument: str) -> None:
        debugger = self._debugger
        if command is not None and command.needs_live_job and debugger.is_recording:
            raise CommandError(
                f"`{command.names[0]}` needs a running job, and this is a recording. "
                "`dapdbg replay FILE` runs its failed sample again"
            )
        if command is not None:
            command.run(debugger, argument)
        elif argument:
            data.execute(debugger, argument)
        if point := debugger.awaiting_commands:
            debugger.awaiting_commands = None
            self._read_commands(point)

    def _read_commands(self, point: Breakpoint) -> None:
        """Ctrl-C leaves the breakpoint with the commands that it had."""
        lines = []
        while (line := self._input.read("(com) ").strip()) != "end":
            if not line:
                continue
            command, source = _parse(line)
            lines.append(
                line if command else line.removesuffix(source) + self._read_rest_of(source)
            )
            if command and command.resumes:
                break
        point.commands = lines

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
