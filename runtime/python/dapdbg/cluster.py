"""Brings processes that dapdbg did not start into one session."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

#: Set for an adapter that a rank starts, so that the other ranks can tell it from a stranger's.
JOB_VARIABLE = "DAPDBG_JOB"
#: What launchers give to every rank of one job, and to no other job on the host.
_JOB_MARKS = [
    ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE"),
    ("PMIX_NAMESPACE",),
    ("OMPI_MCA_ess_base_jobid",),
    ("SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_STEP_NUM_TASKS"),
]


def job_key() -> str:
    """The same in each rank of a job. Empty in a process that is not a rank."""
    for names in _JOB_MARKS:
        values = [os.environ.get(name) for name in names]
        if all(values) and not (len(values) == 3 and values[-1] == "1"):
            return " ".join(map(str, [names[0], *values]))
    # As with torch.multiprocessing.spawn, whose ranks set their own variables later.
    process: Any = sys.modules.get("multiprocessing.process")
    parent = process and process.parent_process()
    return f"parent {parent.pid}" if parent else ""


def is_held_by_own_job(complaint: str) -> bool | None:
    """Whether the port that an adapter found in use is another rank's. None if it cannot tell."""
    holder = complaint.partition("in use by pid ")[2].partition(".")[0]
    try:
        with open(f"/proc/{int(holder)}/environ", "rb") as file:
            entries = file.read()
    except (ValueError, OSError):
        entries = b""
    if not entries:
        time.sleep(0.1)  # The holder may be handing its socket to its detached child.
        return None
    return os.fsencode(f"{JOB_VARIABLE}={job_key()}") in entries.split(b"\0")


def dask_plugin(address: int | tuple[str, int] | None = None) -> Any:
    """For `client.register_plugin`: makes every Dask worker, present or future, join a session.

    By default it is the session of this process. DAPDBG_TOKEN goes along.
    """
    base: Any = __import__("distributed").WorkerPlugin
    variables = _invitation(address)

    # It is local so that it is pickled whole: the scheduler need not have dapdbg.
    class Join(base):  # type: ignore[misc]
        name = "dapdbg"

        def setup(self, worker: object) -> None:
            import dapdbg

            dapdbg.join(variables["DAPDBG_LINK"], token=variables.get("DAPDBG_TOKEN"))

    return Join()


def ray_runtime_env(address: int | tuple[str, int] | None = None) -> dict[str, Any]:
    """For `ray.init(runtime_env=...)`: makes the Ray job's workers join a session.

    By default it is the session of this process. DAPDBG_TOKEN goes along.
    """
    hook = "dapdbg.bootstrap.start"
    return {"env_vars": _invitation(address), "worker_process_setup_hook": hook}


def _invitation(address: int | tuple[str, int] | None) -> dict[str, str]:
    from dapdbg.api import spell_address

    link = os.environ.get("DAPDBG_ADDRESS") if address is None else spell_address(address)
    if link is None:
        raise RuntimeError("this process's job has no port: call dapdbg.listen(), or give one")
    host, _, port = link.rpartition(":")
    if host in ("0.0.0.0", "[::]"):
        link = f"{os.uname().nodename}:{port}"
    token = os.environ.get("DAPDBG_TOKEN")
    return {"DAPDBG_LINK": link, **({"DAPDBG_TOKEN": token} if token else {})}
