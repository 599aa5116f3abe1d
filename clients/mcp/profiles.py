"""A profile for an agent. Each one has a connection of its own."""

from __future__ import annotations

from collections.abc import Callable

from dapdbg.client import connections
from dapdbg.client.dap import Client, Json
from dapdbg.client.session import CommandError
from dapdbg.profiler import collect, model, text

from .answer import Answer

_KEPT_CHARACTERS = 1000


def of_program(launch: Json, seconds: float, give_up: Callable[[], bool]) -> Answer:
    """The program is ended afterwards."""
    client = connections.start_adapter()
    output = ""

    def keep(_category: str, printed: str) -> None:
        nonlocal output
        output = (output + printed)[-_KEPT_CHARACTERS:]

    try:
        if not collect.open_job(client, "launch", launch, give_up):
            raise CommandError("the job did not start in time")
        profile = collect.Profile(client, on_output=keep)
        profile.start()
        client.request("configurationDone")
        profile.wait(seconds, give_up=give_up)
        report = profile.stop()
    finally:
        client.close()
    if report.exit_status:
        return (
            _answer(report)
            .say(f"The program failed, with exit status {report.exit_status}. `run` shows why.")
            .quote("Output", [output.rstrip()], keeps_end=True)
        )
    return _answer(report)


def of_job(client: Client, seconds: float, give_up: Callable[[], bool]) -> Answer:
    try:
        client.initialize()
        profile = collect.Profile(client)
        profile.start()
        profile.wait(seconds, give_up=give_up)
        return _answer(profile.stop())
    finally:
        client.close()


def _answer(report: model.Report) -> Answer:
    return Answer().quote("Profile", [text.render(report).strip("\n")], 4400)
