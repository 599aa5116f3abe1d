"""Has a job recorded from inside: for `dapdbg.record`, and for DAPDBG_RECORD.

The second runs before the program's first line, so this imports nothing that is not loaded yet.
"""

from __future__ import annotations

import os
import time

from dapdbg import _runtime
from dapdbg._base import job_roots, json_text, process
from dapdbg._startup import session
from dapdbg._state import config

#: By the names in adapter/recorder/settings.hpp: the flag, the variable, the least and the most.
SETTINGS = {
    "stall": ("--stall", "DAPDBG_STALL", 0.1, 1e6),
    "hold": ("--hold", "DAPDBG_HOLD", 0, 1e5),
    "depth": ("--record-depth", "DAPDBG_RECORD_DEPTH", 0, 8),
    "seconds": ("--record-seconds", "DAPDBG_RECORD_SECONDS", 1, 600),
    "megabytes": ("--record-megabytes", "DAPDBG_RECORD_MEGABYTES", 1, 256),
}
_ANSWER_SECONDS = 5


def check(name: str, value: object, spelling: str) -> float:
    """Raises ValueError, which calls the setting `spelling`."""
    _, _, least, most = SETTINGS[name]
    kind = int if name == "depth" else float
    try:
        if least <= (number := kind(str(value))) <= most:
            return number
    except ValueError:
        pass
    wanted = "a whole number" if kind is int else "a number"
    raise ValueError(f"{spelling} must be {wanted} from {least:g} to {most:.0f}, not {value!r}")


def settings_from_environment() -> dict[str, float]:
    given = ((name, variable, os.getenv(variable)) for name, (_, variable, *_) in SETTINGS.items())
    return {name: check(name, text, variable) for name, variable, text in given if text}


def start(folder: str, settings: dict[str, float], root: int) -> None:
    """All the processes that name the same `root` and folder share one adapter, and so one file.

    Raises RuntimeError.
    """
    if config.is_recording():
        return
    folder = os.path.abspath(folder)
    if _runtime.is_joined():
        _ask_adapter(folder, settings)
        return
    address = job_roots.link_address(root, folder)
    flags = [f"{SETTINGS[name][0]}={value}" for name, value in settings.items()]
    if not job_roots.is_listening(address):
        _run_adapter(["--record", folder, *flags, "--link", address, "--caller", str(root)])
    try:
        session.join(address, is_root=root == os.getpid())
    except ConnectionError as error:
        os.environ.pop("DAPDBG_LINK", None)
        raise RuntimeError(f"cannot reach the recorder: {error}") from None


def _ask_adapter(folder: str, settings: dict[str, float]) -> None:
    if not os.getenv("DAPDBG_LINK", "@").startswith("@"):
        raise RuntimeError("the job's adapter is reached by a port. Give it --record")
    _runtime.notify("recorder/start", json_text.dumps({"folder": folder, **settings}))
    deadline = time.monotonic() + _ANSWER_SECONDS
    while not config.is_recording():
        if time.monotonic() > deadline:
            raise RuntimeError("the job's adapter does not answer")
        time.sleep(0.001)


def _run_adapter(flags: list[str]) -> None:
    """It gets our standard error, for its reports. Its output closes once it is listening."""
    command = [process.ADAPTER, *flags]
    try:
        done, output = os.pipe()
        try:
            pid = _spawn(command, output)
        finally:
            os.close(output)
            os.read(done, 1)
            os.close(done)
        if pid is not None:
            os.waitpid(pid, 0)
    except ChildProcessError:
        pass  # The program ignores SIGCHLD.
    except OSError as error:
        raise RuntimeError(f"cannot start the recorder: {error.strerror}") from None


def _spawn(command: list[str], output: int) -> int | None:
    if _runtime.adopts_orphans():
        variables = [f"{name}={value}" for name, value in os.environ.items()]
        _runtime.spawn_under_keeper(command, variables, [output, output, 2])
        return None
    actions = [(os.POSIX_SPAWN_DUP2, output, 1)]
    return os.posix_spawn(command[0], command, os.environ, file_actions=actions)
