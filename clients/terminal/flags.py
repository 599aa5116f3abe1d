"""The flags that set up a session. adapter/cli/options.cpp takes them too, and passes them on."""

from __future__ import annotations

import argparse

from .commands import breaking, catching
from .debugger import Debugger


def add_to(parser: argparse.ArgumentParser) -> None:
    for names, destination, value, purpose in (
        (("-b", "--break"), "places", "PLACE", "set a breakpoint: FILE:LINE[, CONDITION]"),
        (("--logpoint",), "logpoints", "PLACE", "print and run on: 'FILE:LINE, loss {loss}'"),
        (("--catch",), "catches", "FILTER", "stop on exceptions or bad data: FILTER[, CONDITION]"),
        (("--uncatch",), "uncatches", "FILTER", "turn off a filter that is on by default"),
    ):
        parser.add_argument(
            *names, action="append", default=[], dest=destination, metavar=value, help=purpose
        )
    parser.add_argument(
        "--no-just-my-code",
        action="store_false",
        dest="just_my_code",
        help="step into libraries, and catch what they raise",
    )


def ask_for_a_stop(options: argparse.Namespace) -> bool:
    """Whether the user has said what to look for, so that the job need not wait at the start."""
    return bool(options.places or options.logpoints or options.catches)


def apply(options: argparse.Namespace, debugger: Debugger) -> None:
    for command, texts in (
        (breaking.set_breakpoint, options.places),
        (breaking.set_logpoint, options.logpoints),
        (catching.uncatch, options.uncatches),
        (catching.catch, options.catches),
    ):
        for text in texts:
            command(debugger, text)
