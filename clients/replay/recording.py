"""A recording, as `dapdbg show` gives it. Only the adapter opens the file."""

from __future__ import annotations

import json
import os
import subprocess
from typing import Any

from dapdbg._base.process import ADAPTER
from dapdbg.client.session import CommandError


class Recording:
    """Of the hosts in a folder, the one that failed first. Raises CommandError."""

    def __init__(self, path: str) -> None:
        shown = json.loads(_show(path, "--json"))
        self.cause: dict[str, Any] = shown["cause"]
        #: The failed thread's position, each field as text.
        self.pipeline: dict[str, str] = shown.get("pipeline") or {}
        own = shown["recordings"][0]
        self.file: str = own["file"]
        self.command: list[str] = own["command"]
        self.folder: str = own["folder"]
        self.replay: dict[str, Any] = own["replay"] or {}
        self.sources: list[dict[str, Any]] = own["sources"]

    def blob(self, name: str) -> bytes:
        """Empty if there is none."""
        try:
            return _show(self.file, f"--blob={name}")
        except CommandError:
            return b""


def _show(path: str, flag: str) -> bytes:
    # From the root, where no script called `show` can take the subcommand's place.
    done = subprocess.run(
        [ADAPTER, "show", os.path.abspath(path), flag], cwd="/", capture_output=True, check=False
    )
    if done.returncode != 0:
        raise CommandError(done.stderr.decode(errors="replace").strip().removeprefix("dapdbg: "))
    return done.stdout
