"""Picks the bookmarks that lead to a recording's failure, and makes a plan of them.

The plan is JSON for runtime/python/dapdbg/_pipeline/recorded. Each has these keys:

- `kind`: "batch" for a DataLoader's, or "call" for a task or a callback.
- `title`, `failure` and `hint`: what is made again, how it failed, and why it might not again.
- `generators`: the random state to begin with.
- `earlier`: the input of each batch or call between that state and the one that failed.
- `data`: the bytes that the inputs refer to, in Base64.
"""

from __future__ import annotations

import base64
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
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CommandError(f"{recording.file} has damaged data for a replay ({error!r})") from None
    if plan.get("epoch") and not each_epoch:
        plan["hint"] += " `dapdbg replay --each-epoch` goes through the earlier epochs too."
    data = base64.b64encode(recording.blob("replay/data")).decode()
    return plan | {"failure": recording.cause["summary"], "each_epoch": each_epoch, "data": data}


class _Planner:
    def __init__(self, recording: Recording) -> None:
        self._pipeline = recording.pipeline
        self._pid = recording.cause["pid"]
        self._bookmarks = bookmarks.read(recording)
        #: The failed work's input as it was at the failure, if the process could say.
        self._input: dict[str, Any] = recording.replay.get("input", {})

    def plan(self) -> Plan:
        stage, number = self._text("stage"), self._number("batch")
        loader = {"role": "batch", "name": self._text("loader"), "epoch": self._number("epoch")}
        if stage in ("fetch", "collate") and loader["name"]:
            if bookmark := self._find(pid=self._pid, **loader):
                place = len(bookmark.numbers()) - 1
                return self._batch(bookmark, place, "sample" if stage == "fetch" else "collate")
        elif stage in ("task", "map"):
            bookmark = self._find(pid=self._pid, role="call")
            function = bookmark and (bookmark.facts.get("function") or self._input.get("function"))
            if bookmark and function and self._text("task") in function:
                return self._call(bookmark, function)
        elif stage in ("", "backward") and number is not None:
            for bookmark in self._bookmarks:
                if bookmark.has(**loader) and number in bookmark.numbers():
                    return self._batch(bookmark, bookmark.numbers().index(number), "step")
        else:
            raise NoShortcut("the failure was not in a sample, a batch, a task or a callback")
        raise NoShortcut("the recording lacks the start of the work that failed")

    def _batch(self, bookmark: Bookmark, place: int, stage: str) -> Plan:
        facts = bookmark.facts
        start = self._find(role="pass", pid=facts["pid"], key=facts["key"], epoch=facts["epoch"])
        consumer = self._find(role="consumer", pid=self._pid)
        described = self._input if stage != "step" else {}
        return {
            **{name: facts[name] for name in ("key", "epoch", "rank", "seed", "is_stream")},
            "kind": "batch",
            "stage": stage,
            "title": self._title(facts, bookmark.numbers()[place], stage),
            "hint": _HINTS["step" if stage == "step" else "batch"],
            "worker": facts["worker"] or 0,
            "batch": bookmark.numbers()[place],
            "count": facts["count"] + place,
            "indices": _input_of(facts["work"][place], described, "indices"),
            "earlier": bookmark.inputs_before(place),
            "sample": self._pipeline.get("sample"),
            "source": self._literal("source"),
            "initial_seed": facts.get("initial_seed"),
            "sampler_index": self._pipeline.get("sampler_index"),
            "item": self._number("item") if stage == "sample" else None,
            "epochs": facts["epochs"],
            "generators": bookmark.generators,
            # A stream's state at the start of its pass, and the consumer's as it got the batch.
            "pass": start.generators if start else [],
            "consumer": consumer.generators if consumer and facts["worker"] is not None else [],
        }

    def _title(self, facts: dict[str, Any], number: int, stage: str) -> str:
        batch = f"batch {number}"
        what = {"step": f"the step on {batch}", "collate": f"the collation of {batch}"}.get(stage)
        unit = "item" if facts["is_stream"] else "sample"
        what = what or (f"{unit} {self._pipeline[unit]}" if unit in self._pipeline else batch)
        whose = [f"{it} {facts[it]}" for it in ("rank", "worker") if facts[it] is not None]
        return ", ".join([f"{what} in epoch {facts['epoch']} of {facts['name']}", *whose])

    def _call(self, bookmark: Bookmark, function: str) -> Plan:
        return {
            "kind": "call",
            "title": f"the failed call of {function}",
            "hint": _HINTS["call"],
            "function": function,
            "arguments": _input_of(bookmark.facts["work"][-1], self._input, "arguments"),
            "keywords": self._input.get("keywords", {"dict": []}),
            "earlier": bookmark.inputs_before(-1),
            "generators": bookmark.generators,
        }

    def _find(self, **facts: object) -> Bookmark | None:
        return next((each for each in self._bookmarks if each.has(**facts)), None)

    def _text(self, name: str) -> str:
        return self._pipeline.get(name, "").strip("'\"")

    def _literal(self, name: str) -> str:
        """Empty if it was cut short, masked or has an escape, and so is not as it was."""
        return "" if set(text := self._text(name)) & set("…<\\") else text

    def _number(self, name: str) -> int | None:
        return int(text) if (text := self._text(name)).isdecimal() else None


def _input_of(work: dict[str, Any], described: dict[str, Any], name: str) -> Any:
    """A bookmark's comes first. It is from before the work began, which may have changed it."""
    if "input" in work:
        return work["input"]
    if name in described:
        return described[name]
    raise NoShortcut(f"the recording lacks the {name}, which were not simple values")
