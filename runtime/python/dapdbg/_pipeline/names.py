"""This process's rank, and the names that tell its threads apart across the job."""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SEPARATOR = " · "

#: The rank of the process that started this one, if it had one.
parent_rank: int | None = None


def rank() -> int | None:
    """This process's rank in a distributed job, or that of the rank that it works for."""
    c10d: Any = sys.modules.get("torch.distributed.distributed_c10d")
    try:
        if c10d is not None and c10d.is_initialized():
            return int(c10d.get_rank())
    except Exception:
        pass  # The module is half imported, or the group is going away.
    if parent_rank is not None:
        return parent_rank
    named = os.environ.get("RANK", "")
    return int(named) if named.isdecimal() and "WORLD_SIZE" in os.environ else None


def process_name(fallback: str) -> str:
    """Such as `rank 1 · DataLoader worker 3`. `fallback` is for a process with no known role."""
    role = registry.process_names.first() or ""
    number = rank()
    if number is None:
        return role or fallback
    if not role and _has_rank_from_parent(number):
        role = fallback
    return SEPARATOR.join(filter(None, [f"rank {number}", role]))


def thread_name(native_id: int) -> str:
    return registry.thread_names.first(native_id) or ""


def _has_rank_from_parent(number: int) -> bool:
    try:
        variables = _runtime.read_file(f"/proc/{os.getppid()}/environ").split(b"\0")
    except OSError:
        variables = []
    return parent_rank == number or b"RANK=%d" % number in variables
