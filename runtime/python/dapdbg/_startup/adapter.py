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
    is_kept = _runtime.adopts_orphans()
    log = f"/dev/fd/{3 if is_kept else passed[0]}" if passed else log_place
    command = command if log is None else [*command, "--log-to", str(log)]
    try:
        if is_kept:
            out, errors = _run_under_keeper(command, environment, passed)
            return subprocess.CompletedProcess(command, 0, out, errors)
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=environment,
            pass_fds=passed,
        )
    finally:
        for descriptor in passed:
            os.close(descriptor)


def _run_under_keeper(
    command: list[str], environment: dict[str, str], passed: list[int]
) -> tuple[str, str]:
    """Returns its output and errors, which are short. `passed` are its descriptors from 3 on."""
    variables = [f"{name}={value}" for name, value in environment.items()]
    given = [os.open(os.devnull, os.O_RDONLY)]
    out, errors = os.pipe(), os.pipe()
    given += [out[1], errors[1], *map(os.dup, passed)]
    with open(out[0], "rb") as out_file, open(errors[0], "rb") as errors_file:
        try:
            _runtime.spawn_under_keeper(command, variables, given)
        finally:
            for descriptor in given:
                os.close(descriptor)
        return os.fsdecode(out_file.read()), os.fsdecode(errors_file.read())
