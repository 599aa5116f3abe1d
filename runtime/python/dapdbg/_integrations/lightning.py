"""When one rank fails, Lightning kills the others. It waits first for those that are at a stop."""

from __future__ import annotations

from dapdbg._pipeline import pauses
from dapdbg._state import config
from dapdbg._state.integration import Integration


def adapt(integration: Integration) -> None:
    integration.patch("_ChildProcessObserver._terminate_all", before=_wait_for_stops)


def _wait_for_stops(*_call: object) -> None:
    if config.stopped_pids():
        pauses.tell(
            "a rank has failed. Lightning will end the others once none of them is stopped."
        )
        pauses.wait_while(lambda: bool(config.stopped_pids()))
