"""What a recording holds of every process, as protocol/recording/recording.hpp names it.

A job may have hundreds of processes, and each is asked at once. So this imports little.
"""

from __future__ import annotations

import os
import sys

import dapdbg
from dapdbg import _runtime
from dapdbg._base import json_text
from dapdbg._inspector import activity, threads
from dapdbg._pipeline import facts, history, names, positions
from dapdbg._state import registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_BATCHES = 8
_MOST_SAMPLES = 1024


def overview(_thread: int) -> dict[str, str]:
    process = {
        "rank": names.rank(),
        "threads": [_describe_thread(*each) for each in _runtime.threads()],
        "recent_batches": [_describe_batch(each) for each in history.recent()[-_MOST_BATCHES:]],
    }
    return {"json": json_text.dumps({"process": process, **_describe_program()})}


def _describe_thread(thread: int, identifier: int) -> dict[str, Any]:
    frames = activity.own_frames(thread)
    awaits, pid = registry.waits.first(frames) or ("", 0)
    return {
        "id": thread,
        "name": threads.name_of(thread, identifier),
        "pipeline": facts.pipeline_rows(positions.locate(frames)),
        "awaits": awaits,
        "awaited_pid": pid,
    }


def _describe_batch(batch: history.Delivery) -> dict[str, Any]:
    position = positions.Position()
    position.contents = batch
    batch.describe(position)
    return {
        "loader": position.loader,
        "epoch": position.epoch,
        "batch": position.batch,
        "worker": "" if position.worker is None else str(position.worker),
        "samples": [f"{each!r:.80}" for each in (position.samples or [])[:_MOST_SAMPLES]],
    }


def _describe_program() -> dict[str, Any]:
    versions = {"python": sys.version.split()[0], "dapdbg": dapdbg.__version__}
    files = []
    standard = os.path.dirname(os.__file__) + os.sep
    for name, module in list(sys.modules.items()):
        if not issubclass(type(module), type(sys)):
            continue
        # By its dict, since a lazy module would load on any attribute.
        members = object.__getattribute__(module, "__dict__")
        path, version = members.get("__file__"), members.get("__version__")
        if type(path) is not str or (path.startswith(standard) and "-packages/" not in path):
            continue
        if "." not in name and issubclass(type(version), str):
            versions.setdefault(name, str.__str__(version))
        is_possible = name == "__main__" or (path.endswith(".py") and "-packages/" not in path)
        if is_possible and _runtime.owner_of(path) == "user":
            files.append(_runtime.source_path(path))
    return {
        "python": sys.executable,
        "versions": [{"name": name, "version": version} for name, version in versions.items()],
        "user_files": files,
    }
