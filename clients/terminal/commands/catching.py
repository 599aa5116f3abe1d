"""Commands that say which exceptions stop the job, and whose code counts."""

from __future__ import annotations

import re

from dapdbg.client.session import CommandError

from ..debugger import Debugger


def catch(debugger: Debugger, text: str) -> None:
    """Stop on a kind of exception or bad data, or list the kinds.

    For exceptions the CONDITION lists types: `catch raised, OSError, !FileNotFoundError`.
    For slow samples it is in milliseconds: `catch slowSample, 500`.
    """
    catches = debugger.catches
    if not text:
        debugger.view.filters(catches.offered, catches.conditions)
        return
    name, condition = [*re.split(r"\s*,\s*|\s+", text.strip(), maxsplit=1), ""][:2]
    wanted = catches.named(name)
    catches.turn_on(wanted, condition)
    debugger.view.filters([wanted], catches.conditions)


def uncatch(debugger: Debugger, names: str) -> None:
    """Turn these filters off, or all."""
    catches = debugger.catches
    unwanted = [catches.named(name) for name in names.replace(",", " ").split()] or catches.offered
    for each in unwanted:
        catches.turn_off(each)
    debugger.view.filters(unwanted, catches.conditions)


def just_my_code(debugger: Debugger, setting: str) -> None:
    """Say whether steps and `catch raised` pass over libraries."""
    if setting not in ("", "on", "off"):
        raise CommandError(f"expected on or off, not {setting!r}")
    session = debugger.session
    if setting:
        session.set_just_my_code(setting == "on")
    debugger.screen.line(
        "justmycode is on: steps and `catch raised` pass over libraries"
        if session.just_my_code
        else "justmycode is off: steps and `catch raised` stop in libraries too"
    )
