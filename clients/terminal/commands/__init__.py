"""The prompt's commands. A handler's docstring is its help."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass

from dapdbg.client.screen import Style
from dapdbg.client.session import CommandError

from ..debugger import Debugger
from . import breaking, catching, data, running, stack


@dataclass(frozen=True)
class Command:
    #: The full name comes first.
    names: tuple[str, ...]
    arguments: str
    run: Callable[[Debugger, str], None]
    #: An empty line runs it again.
    repeats: bool = False
    #: It lets the job run, and so ends a breakpoint's list of commands.
    resumes: bool = False

    @property
    def needs_live_job(self) -> bool:
        leaves = self.run in (running.detach, running.quit_)
        return inspect.getmodule(self.run) in (breaking, catching, running) and not leaves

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
    usable = [each for each in COMMANDS if not (debugger.is_recording and each.needs_live_job)]
    width = max(len(command.usage) for command in usable) + 2
    for command in usable:
        debugger.screen.line(Style.BOLD(command.usage.ljust(width)), command.help.split("\n")[0])
    fate = "is looked up" if debugger.is_recording else "runs as Python"
    debugger.screen.line(f"Any other line {fate} in the selected frame; `!` forces that.")


COMMANDS = (
    Command(("break", "b"), "[PLACE[, CONDITION]]", breaking.set_breakpoint),
    Command(("tbreak",), "PLACE[, CONDITION]", breaking.set_temporary_breakpoint),
    Command(("logpoint",), "PLACE, MESSAGE", breaking.set_logpoint),
    Command(("clear", "cl"), "[NUMBER...]", breaking.clear),
    Command(("condition",), "NUMBER [CONDITION]", breaking.set_condition),
    Command(("ignore",), "NUMBER [COUNT]", breaking.ignore),
    Command(("commands",), "[NUMBER]", breaking.set_commands),
    Command(("disable",), "NUMBER...", breaking.disable),
    Command(("enable",), "NUMBER...", breaking.enable),
    Command(("catch",), "[FILTER[, CONDITION]]", catching.catch),
    Command(("uncatch",), "[FILTER...]", catching.uncatch),
    Command(("justmycode",), "[on | off]", catching.just_my_code),
    Command(("continue", "c", "cont"), "", running.continue_, repeats=True, resumes=True),
    Command(("%continue",), "", running.continue_all, resumes=True),
    Command(("next", "n"), "", running.step_over, repeats=True, resumes=True),
    Command(("step", "s"), "", running.step_in, repeats=True, resumes=True),
    Command(("return", "r"), "", running.step_out, repeats=True, resumes=True),
    Command(("until", "unt"), "[LINE]", running.until, repeats=True, resumes=True),
    Command(("jump", "j"), "LINE", running.jump, resumes=True),
    Command(("replay",), "", running.replay, resumes=True),
    Command(("debug", "%debug"), "CALL", running.debug, resumes=True),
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
    Command(("%all",), "EXPRESSION", data.evaluate_everywhere),
    Command(("args", "a"), "", data.show_arguments),
    Command(("locals",), "", data.show_locals),
    Command(("display",), "[EXPRESSION]", data.display),
    Command(("undisplay",), "[EXPRESSION]", data.undisplay),
    Command(("detach",), "", running.detach, resumes=True),
    Command(("quit", "q", "exit"), "", running.quit_, resumes=True),
    Command(("help", "h"), "[COMMAND]", show_help),
)

BY_NAME = {name: command for command in COMMANDS for name in command.names}
