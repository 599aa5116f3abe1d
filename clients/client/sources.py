"""A frame's source text, and how its path is shown."""

from __future__ import annotations

import linecache
import os

from .dap import Client, DapError
from .screen import one_line
from .session import Frame


def short_path(path: str) -> str:
    try:
        return one_line(path.removeprefix(os.path.join(os.getcwd(), "")))
    except FileNotFoundError:  # The working directory was deleted.
        return one_line(path)


def source_of(client: Client, frame: Frame) -> list[str]:
    """Empty if neither this host nor the job has the text."""
    if not frame.source:  # A native frame.
        return []
    reference = frame.source.get("sourceReference", 0)
    if not reference and os.path.isfile(frame.path):
        linecache.checkcache(frame.path)
        return [line.rstrip("\n") for line in linecache.getlines(frame.path)]
    try:
        reply = client.request("source", source=frame.source, sourceReference=reference)
    except DapError:
        return []
    # Not splitlines(), which also breaks at characters that Python's tokenizer does not.
    return str(reply["content"]).replace("\r\n", "\n").removesuffix("\n").split("\n")
