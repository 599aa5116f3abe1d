"""Finds the worker's failure behind a cell's error, among the post-mortems that workers leave."""

from __future__ import annotations

import math
import os
import pickle
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from dapdbg._inspector.post_mortems import MOST_BYTES, MOST_FILES, NEW, Call, Heading
from dapdbg._pipeline import facts, reported


class Failure(NamedTuple):
    heading: Heading
    calls: list[Call]
    #: Whether it is the cell's own exception, whose traceback has the real frames.
    is_at_hand: bool
    #: Whether other failures have the same message, so that the cell's error may be one of theirs.
    is_one_of_several: bool


class Folder:
    """Only its user can write in it, so its pickles are the job's own."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="dapdbg-")
        self._owner = os.getpid()

    def take(self, error: BaseException) -> Failure | None:
        for each in facts.with_causes(error):
            original = reported.trace_original(each)
            if original and (failure := self._take(original, is_cells_own=each is error)):
                return failure
        return None

    def tidy(self) -> None:
        """After a cell. The latest stay, since a later cell may take the batch or the result."""
        room = MOST_BYTES
        for count, file in enumerate(sorted(self._files(), key=os.path.getmtime, reverse=True)):
            room -= file.stat().st_size
            if room < 0 or count >= MOST_FILES:
                file.unlink()
            elif file.name.startswith(NEW):
                file.rename(file.with_name(file.name.removeprefix(NEW)))

    def remove(self) -> None:
        if os.getpid() == self._owner:
            shutil.rmtree(self.path, ignore_errors=True)

    def _files(self) -> list[Path]:
        return list(Path(self.path).glob("[!.]*"))  # The others are being written.

    def _take(self, original: dict[str, Any], *, is_cells_own: bool) -> Failure | None:
        headings = {file: _read_heading(file) for file in self._files()}
        alike = [file for file in headings if headings[file].identity in original["text"]]
        found = [file for file in alike if _may_be(headings[file], original)]
        if not found:
            return None
        file = max(found, key=lambda each: headings[each].time)
        with file.open("rb") as stream:
            heading, calls = pickle.load(stream), pickle.load(stream)
        is_sure = "key" in original or original.get("batch") is not None
        # One of a cell that is run again must not be taken for the next run's.
        for each in [file] if is_sure else found:
            each.unlink()
        is_at_hand = is_cells_own and "key" in original
        return Failure(heading, calls, is_at_hand, not is_sure and len(alike) > 1)


def _read_heading(file: Path) -> Heading:
    with file.open("rb") as stream:
        heading: Heading = pickle.load(stream)
    return heading


def _may_be(heading: Heading, original: dict[str, Any]) -> bool:
    """`original` is what `reported.trace_original` knows."""
    if "key" in original:
        return (heading.pid, heading.key) == (os.getpid(), original["key"])
    batch = original.get("batch")
    is_in_time = heading.time <= (original.get("arrived") or math.inf)
    return is_in_time and (batch is None or heading.batch in (None, batch))
