"""Starts an adapter for a program that asks for one itself."""

from __future__ import annotations

import _thread
import os

from dapdbg import _runtime
from dapdbg._base import process
from dapdbg._base.addresses import spell_address
from dapdbg._startup import ranks, session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import CompletedProcess
    from typing import TextIO

_ATTEMPTS = 5

#: Held while this process joins a session.
lock = _thread.allocate_lock()
#: Where the next adapter logs to.
log_place: str | TextIO | None = None


def open_session(flag: str, address: int | tuple[str, int], *more: str) -> tuple[str, int]:
    """Starts an adapter with these flags and joins it."""
    wanted = spell_address(address)
    with lock:
        if not _runtime.is_joined():
            started = _start_adapter(flag, wanted, *more)
            link, os.environ["DAPDBG_ADDRESS"] = started or (wanted, wanted)
            session.join(link, is_root=started is not None)
    host, _, port = os.environ.get("DAPDBG_ADDRESS", wanted).rpartition(":")
    return host.strip("[]"), int(port)


def _start_adapter(*flags: str) -> tuple[str, str] | None:
    """Returns the address of its link and the one that clients use, or None if a rank was first."""
    import json

    command = [process.ADAPTER, *flags, "--caller", str(os.getpid())]
    key = ranks.job_key()
    environment = {**os.environ, ranks.JOB_VARIABLE: key}
    for _ in range(_ATTEMPTS):
        ended = _run(command, environment)
        result = json.loads(ended.stdout or "{}")  # See `answer_caller` in adapter/cli.
        if "link" in result:
            return result["link"], result["clients"]
        if not key or "holder" not in result:
            break
        if is_ours := ranks.is_own_jobs_adapter(result["holder"]):
            return None
        if is_ours is not None:
            break
    raise RuntimeError(ended.stderr.strip().removeprefix("dapdbg: "))


def _run(command: list[str], environment: dict[str, str]) -> CompletedProcess[str]:
    import subprocess

    # A copy, since the adapter's own standard error is our pipe.
    passed = [] if log_place is None or isinstance(log_place, str) else [os.dup(log_place.fileno())]
    log = f"/dev/fd/{passed[0]}" if passed else log_place
    try:
        return subprocess.run(
            command if log is None else [*command, "--log-to", str(log)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=environment,
            pass_fds=passed,
        )
    finally:
        for descriptor in passed:
            os.close(descriptor)
