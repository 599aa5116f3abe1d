"""Finds the process that stands for a whole job, when no adapter started it.

A batch script may start several interpreters, at once or in turn. They meet at an address that is
named after the script's shell, with no file and no variable to pass it on.
"""

from __future__ import annotations

import os

_SHELLS = {"ash", "bash", "busybox", "csh", "dash", "fish", "ksh", "sh", "tcsh", "zsh"}


def root_for(variable: str) -> int:
    """The outermost ancestor that has this variable, or else the script that set it."""
    assignment = os.fsencode(f"{variable}={os.environ[variable]}")
    root = os.getpid()
    for pid in ancestors(root)[1:]:
        if _is_shell(pid) and not _runs_script(pid):
            break  # At a prompt, each command is a job.
        if assignment not in _read(f"/proc/{pid}/environ").split(b"\0"):
            # Slurm's tasks get their variables from a daemon of their step, which has none.
            is_step = _read(f"/proc/{pid}/comm") == b"slurmstepd\n"
            return pid if is_step or _is_shell(pid) else root
        root = pid
    return root


def ancestors(pid: int) -> list[int]:
    """The process itself comes first."""
    found = []
    while fields := _status_of(pid):
        found.append(pid)
        pid = int(fields[1])
    return found


def link_address(root: int, folder: str) -> str:
    digest = int.from_bytes(os.fsencode(folder), "big") % (2**61 - 1)
    return f"{_prefix(root)}{digest:x}"


def is_listening(address: str) -> bool:
    return address in _listeners()


def link_of(pid: int) -> str | None:
    """For a process whose environment did not name its link when it started."""
    listening = _listeners()
    prefixes = map(_prefix, ancestors(pid))
    return next((each for start in prefixes for each in listening if each.startswith(start)), None)


def _prefix(root: int) -> str:
    """A pid is used again, and in other containers. With the time that it started, it is not."""
    return f"@dapdbg-job-{root}-{b''.join(_status_of(root)[19:20]).decode()}-"


def _listeners() -> list[str]:
    names = (line.rpartition(b" ")[2] for line in _read("/proc/net/unix").splitlines())
    return [os.fsdecode(name) for name in names if name.startswith(b"@dapdbg-job-")]


def _is_shell(pid: int) -> bool:
    try:
        return os.path.basename(os.readlink(f"/proc/{pid}/exe")) in _SHELLS
    except OSError:
        return False


def _runs_script(shell: int) -> bool:
    words = _read(f"/proc/{shell}/cmdline").split(b"\0")[1:-1]
    # An editor's terminal has a start-up file of its own.
    is_prompt = bool({b"-i", b"--init-file", b"--rcfile"} & set(words[:2]))
    return not is_prompt and any(not word.startswith(b"-") for word in words)


def _status_of(pid: int) -> list[bytes]:
    """The fields of its `stat` after its name. None at all if it is gone."""
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
