"""Lets the ranks of one job share a port."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from typing import Any

#: Set for an adapter that a rank starts, so that the other ranks can tell it from another job's.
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


def is_own_jobs_adapter(pid: int | None) -> bool | None:
    """Whether the process that holds a port was started by another rank. None if it cannot tell."""
    entries = b""
    if pid is not None:
        with contextlib.suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
            entries = file.read()
    if not entries:
        time.sleep(0.1)  # The holder may be handing its socket to its detached child.
        return None
    return os.fsencode(f"{JOB_VARIABLE}={job_key()}") in entries.split(b"\0")
