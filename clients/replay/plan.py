"""Picks the bookmarks that lead to a recording's failure, and makes a plan of them.

The plan is JSON for runtime/python/dapdbg/_pipeline/recorded. Each has these keys:

- `kind`: "batch" for a DataLoader's, or "call" for a task or a callback.
- `title`, `failure` and `hint`: what is made again, how it failed, and why it might not again.
- `generators`: the random state to begin with.
"""

from __future__ import annotations

import json
import struct
from typing import Any

from dapdbg.client.session import CommandError

from . import bookmarks
from .bookmarks import Bookmark
from .recording import Recording
from .sources import Sources

Plan = dict[str, Any]

_OUTSIDE = "Its cause may be outside the recording, such as a file that has changed"
_HINTS = {
    "batch": f"{_OUTSIDE}, or what earlier samples left behind.",
    "step": f"{_OUTSIDE}, or the model's weights.",
    "call": f"{_OUTSIDE}, or what other calls did.",
}


class NoShortcut(Exception):
    """The failure is not in work that a replay can jump to. The message says why."""


def make(recording: Recording, sources: Sources, *, each_epoch: bool) -> Plan:
    if recording.cause["kind"] == "snapshot":
        raise CommandError(f"{recording.file} is a snapshot, and has no failure to replay")
    try:
        plan = _Planner(recording).plan()
        key = "key" if plan["kind"] == "batch" else "function"
        plan[key] = sources.follow_edits(plan[key])
    except (ValueError, KeyError, TypeError, RecursionError, struct.error) as error:
        raise CommandError(f"{recording.file} has damaged data for a replay ({error!r})") from None
    if plan.get("epoch") and not each_epoch:
        plan["hint"] += " `dapdbg replay --each-epoch` goes through the earlier epochs too."
    return plan | {"failure": recording.cause["summary"], "each_epoch": each_epoch}


class _Planner:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._pipeline = recording.pipeline
        self._all = bookmarks.read(recording.blob("replay/bookmarks"))
        self._own = [each for each in self._all if each.pid == recording.cause["pid"]]

    def plan(self) -> Plan:
        stage = self._text("stage")
        if stage in ("fetch", "collate"):
            bookmark = self._latest(self._own, role="batch", **self._loader())
            return self._batch(bookmark, "sample" if stage == "fetch" else "collate")
        if stage in ("task", "map"):
            thread = self._recording.cause["thread"]
            in_thread = [each for each in self._own if each.facts["thread"] == thread]
            return self._call(self._latest(in_thread or self._own, role="call"))
        if stage == "generator":
            raise NoShortcut("a generator cannot be taken forward to the item that failed")
        if stage in ("", "backward") and (number := self._number("batch")) is not None:
            numbered = [each for each in self._all if _number_of(each) == number]
            epoch = self._number("epoch")
            return self._batch(self._latest(numbered, role="batch", epoch=epoch, **self._loader()))
        raise NoShortcut("the failure was not in a sample, a batch, a task or a callback")

    def _batch(self, bookmark: Bookmark, stage: str = "step") -> Plan:
        facts = bookmark.facts
        of_worker = [each for each in self._all if each.pid == bookmark.pid]
        start = _matching(of_worker, role="pass", key=facts["key"], epoch=facts["epoch"])
        consumer = _matching(self._own, role="consumer")
        indices = None if facts["is_stream"] else self._input(bookmark, "indices", stage != "step")
        return {
            **{name: facts[name] for name in ("key", "epoch", "rank", "seed", "is_stream")},
            "kind": "batch",
            "stage": stage,
            "title": self._title(bookmark, stage),
            "hint": _HINTS["step" if stage == "step" else "batch"],
            "worker": facts["worker"] or 0,
            "batch": _number_of(bookmark),
            "count": bookmark.count,
            "indices": indices,
            "sample": self._pipeline.get("sample"),
            "sampler_index": self._pipeline.get("sampler_index"),
            "item": self._number("item") if stage == "sample" else None,
            "epochs": facts["epochs"],
            "generators": bookmark.generators(),
            # A stream's state at the start of its pass, and the consumer's as it got the batch.
            "pass": start[0].generators() if start else [],
            "consumer": consumer[0].generators() if consumer and facts["seed"] is not None else [],
        }

    def _title(self, bookmark: Bookmark, stage: str) -> str:
        facts, batch = bookmark.facts, f"batch {_number_of(bookmark)}"
        what = {"step": f"the step on {batch}", "collate": f"the collation of {batch}"}.get(stage)
        unit = "item" if facts["is_stream"] else "sample"
        what = what or (f"{unit} {self._pipeline[unit]}" if unit in self._pipeline else batch)
        whose = [f"{it} {facts[it]}" for it in ("rank", "worker") if facts[it] is not None]
        return ", ".join([f"{what} in epoch {facts['epoch']} of {facts['name']}", *whose])

    def _call(self, bookmark: Bookmark) -> Plan:
        return {
            "kind": "call",
            "title": f"the failed call of {bookmark.facts['function']}",
            "hint": _HINTS["call"],
            "function": bookmark.facts["function"],
            "arguments": self._input(bookmark, "arguments"),
            "keywords": self._described().get("keywords", {"dict": []}),
            "generators": bookmark.generators(),
        }

    def _input(self, bookmark: Bookmark, name: str, is_under_way: bool = True) -> Any:
        """A bookmark's is from before the work began, which may have changed it."""
        if bookmark.input:
            return bookmark.given()
        if is_under_way and name in (described := self._described()):
            return described[name]
        raise NoShortcut(f"the recording lacks the {name}, which were not simple values")

    def _described(self) -> dict[str, Any]:
        blob = self._recording.blob(f"replay/input-{self._recording.cause['thread']}")
        return dict(json.loads(blob)) if blob else {}

    def _latest(self, among: list[Bookmark], **facts: object) -> Bookmark:
        if not (found := _matching(among, **facts)):
            raise NoShortcut("the recording lacks the start of the work that failed")
        return found[0]

    def _loader(self) -> dict[str, str]:
        return {"name": name} if (name := self._text("loader")) else {}

    def _text(self, name: str) -> str:
        return self._pipeline.get(name, "").strip("'\"")

    def _number(self, name: str) -> int | None:
        return int(text) if (text := self._text(name)).isdecimal() else None


def _matching(among: list[Bookmark], **facts: object) -> list[Bookmark]:
    return [each for each in among if all(each.facts.get(k) == v for k, v in facts.items())]


def _number_of(bookmark: Bookmark) -> int:
    """With no workers, a loader does not number its batches."""
    return bookmark.count if bookmark.facts.get("worker") is None else bookmark.number
