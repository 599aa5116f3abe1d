"""The prompt's commands. A handler's docstring is its help."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass

from ..debugger import Debugger
from ..screen import Style
from ..session import CommandError
from . import breaking, data, running, stack


@dataclass(frozen=True)
class Command:
    #: The full name comes first.
    names: tuple[str, ...]
    arguments: str
    run: Callable[[Debugger, str], None]
    #: An empty line runs it again.
    repeats: bool = False

    @property
    def usage(self) -> str:
        return f"{', '.join(self.names)} {self.arguments}".rstrip()

    @property
    def help(self) -> str:
        return inspect.getdoc(self.run) or ""


def show_help(debugger: Debugger, name: str) -> None:
    """List the commands, or explain one."""
    if name in BY_NAME:
        debugger.screen.line(Style.BOLD(BY_NAME[name].usage), "\n", BY_NAME[name].help)
        return
    if name:
        raise CommandError(f"there is no command {name}")
    width = max(len(command.usage) for command in COMMANDS) + 2
    for command in COMMANDS:
        debugger.screen.line(Style.BOLD(command.usage.ljust(width)), command.help.split("\n")[0])
    debugger.screen.line("Any other line runs as Python in the selected frame; `!` forces that.")


COMMANDS = (
    Command(("break", "b"), "[PLACE[, CONDITION]]", breaking.set_breakpoint),
    Command(("tbreak",), "PLACE[, CONDITION]", breaking.set_temporary_breakpoint),
    Command(("clear", "cl"), "[NUMBER...]", breaking.clear),
    Command(("condition",), "NUMBER [CONDITION]", breaking.set_condition),
    Command(("disable",), "NUMBER...", breaking.disable),
    Command(("enable",), "NUMBER...", breaking.enable),
    Command(("continue", "c", "cont"), "", running.continue_, repeats=True),
    Command(("next", "n"), "", running.step_over, repeats=True),
    Command(("step", "s"), "", running.step_in, repeats=True),
    Command(("return", "r"), "", running.step_out, repeats=True),
    Command(("jump", "j"), "LINE", running.jump),
    Command(("replay",), "", running.replay),
    Command(("pause",), "", running.pause),
    Command(("list", "l"), "[FIRST[, LAST] | .]", stack.list_source, repeats=True),
    Command(("longlist", "ll"), "", stack.list_function),
    Command(("where", "w", "bt"), "", stack.where),
    Command(("up", "u"), "[COUNT]", stack.up, repeats=True),
    Command(("down", "d"), "[COUNT]", stack.down, repeats=True),
    Command(("threads",), "", stack.list_threads),
    Command(("thread",), "NUMBER", stack.switch_thread),
    Command(("stacks",), "", stack.all_stacks),
    Command(("p",), "EXPRESSION", data.print_value),
    Command(("pp",), "EXPRESSION", data.pretty_print),
    Command(("args", "a"), "", data.show_arguments),
    Command(("locals",), "", data.show_locals),
    Command(("display",), "[EXPRESSION]", data.display),
    Command(("undisplay",), "[EXPRESSION]", data.undisplay),
    Command(("detach",), "", running.detach),
    Command(("quit", "q", "exit"), "", running.quit_),
    Command(("help", "h"), "[COMMAND]", show_help),
)

BY_NAME = {name: command for command in COMMANDS for name in command.names}
