"""The signals that end `multiprocessing` children.

The client is told of one that the parent did not send, such as the OOM killer's: a pool that loses
a worker waits for its task for ever, and says nothing. The parent's own waits for a stop to end.
"""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg._integrations.stdlib import recorder_news
from dapdbg._state import config, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from dapdbg._runtime import Arguments
    from dapdbg._state.integration import Integration


class Child:
    def __init__(self, name: str, last_work: Callable[[], str] = str) -> None:
        self.name = name
        #: Says what it was loading when it died, if that is known.
        self.last_work = last_work
        #: The signals that the parent sent on purpose.
        self.expected: set[int] = set()


#: Those that have not been seen to end, by pid.
living: dict[int, Child] = {}
registry.on_fork.add(living.clear)


def adapt(integration: Integration) -> None:
    """Spawned children have the same class, but for how they start."""
    integration.need("Popen", fields=("pid",))
    integration.patch("Popen.__init__", "self", "process_obj", after=_on_started)
    integration.patch("Popen.poll", "self", after=_on_polled)
    integration.patch("Popen._send_signal", "self", "sig", before=_on_signal)


def adapt_forkserver(integration: Integration) -> None:
    integration.patch("Popen.poll", "self", after=_on_polled)


def poll_dead_children() -> None:
    """Reports the deaths that nobody has waited for yet, and leaves them to be waited for."""
    for pid in list(living):
        try:
            status = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            continue
        if status is not None and status.si_code != os.CLD_EXITED:
            _on_ended(pid, -status.si_status)


def _on_started(arguments: Arguments, _keywords: object, _result: object) -> None:
    popen, process = arguments
    living[popen.pid] = Child(process.name)


def _on_signal(arguments: Arguments, _keywords: object) -> None:
    popen, number = arguments
    if (child := living.get(popen.pid)) is not None:
        child.expected.add(number)
        recorder_news.tell("signalled", pid=popen.pid, signal=int(number))
        # As when a loader or a pool shuts down, another rank has failed, or the parent exits.
        if number == sys.modules["signal"].SIGTERM and config.is_job_stopped():
            from dapdbg._pipeline import pauses

            pauses.wait_for_child(popen, child.name)


def _on_polled(arguments: Arguments, _keywords: object, status: int | None) -> None:
    if status is not None:
        _on_ended(arguments[0].pid, status)


def _on_ended(pid: int, status: int) -> None:
    child = living.pop(pid, None)
    if child is None or status >= 0 or -status in child.expected:
        return
    names = {int(each): each.name for each in sys.modules["signal"].Signals}
    text = f"{child.name} (pid {pid}) was killed by {names.get(-status, f'signal {-status}')}."
    work = child.last_work()
    recorder_news.tell("died", pid=pid, signal=-status, name=child.name, work=work)
    if work:
        text += f" It was loading {work}."
    if names.get(-status) == "SIGKILL":
        text += " The kernel does that when memory runs out."
    registry.on_child_killed.call(text)
    _runtime.output("important", f"{text}\n", "")
