"""The sample or call that a replay is after: the stop at its start, and the word on its outcome."""

from __future__ import annotations

import importlib
import struct
from types import FrameType
from typing import TYPE_CHECKING, Any

from dapdbg import _runtime
from dapdbg._base import members
from dapdbg._base.errors import summarize
from dapdbg._pipeline import failures, pauses
from dapdbg._pipeline.recorded.generators import Generator
from dapdbg._pipeline.recorded.survey import Survey
from dapdbg._pipeline.stage import Stage

if TYPE_CHECKING:
    from dapdbg._base.frames import Site


def restore(recorded: list[dict[str, str]], roots: list[members.Member]) -> None:
    """Gives each generator the state that the plan has for it, and names any that it cannot."""
    if any(each["kind"].startswith("numpy") for each in recorded):
        importlib.import_module("numpy.random")  # NumPy leaves that to the first use.
    found = {(each.path, each.kind): each for each in Survey(roots).generators}
    lost = []
    for each in recorded:
        try:
            found[each["path"], each["kind"]].restore(bytes.fromhex(each["state"]))
        except (KeyError, ValueError, RuntimeError, struct.error):
            lost.append(f"`{each['path']}`")
    if lost:
        names = ", ".join(dict.fromkeys(lost))
        pauses.tell(f"cannot put back the random state of {names}, so its numbers will differ.")


def arrive(plan: dict[str, Any]) -> bool:
    """Whether this is the first in the job to get there. `dapdbg replay` looks for the file too."""
    try:
        open(plan["arrival_file"], "x").close()
    except OSError:
        return False
    return True


class Target:
    """Its methods are called around the stage, for each try. `roots` are as for `Survey`."""

    def __init__(
        self, plan: dict[str, Any], roots: list[members.Member], stage: Stage, site: Site | None
    ) -> None:
        self._plan = plan
        self._roots = roots
        self._stage = stage
        self._site = site or (stage.name, "<native code>", 0)
        self._states: list[tuple[Generator, bytes]] | None = None

    def begin(self, inputs: dict[str, object], caller: FrameType | None) -> None:
        if self._states is not None:
            for generator, state in self._states:
                generator.restore(state)
            return  # The user has asked for this try, and that stops it.
        found = Survey(self._roots).generators
        self._states = [(each, state) for each in found if (state := each.state())]
        pauses.tell(f"this is the start of {self._plan['title']}.")
        if self._site[2] and _runtime.owner_of(self._site[1]) == "user":
            _runtime.step_into_next_call()
        else:
            failures.stop_after([(self._site, inputs)], caller, self._stage)

    def fail(self, error: BaseException) -> None:
        if not isinstance(error, Exception):
            return
        recorded = self._plan["failure"]
        if summarize(error).partition("\n")[0] == recorded:
            pauses.tell("the recorded failure has come back.")
        else:
            pauses.tell(f"this failure differs from the recorded one, which was: {recorded}")

    def succeed(self, inputs: dict[str, object], result: object, caller: FrameType | None) -> None:
        """Stops, since the program would otherwise run on for hours."""
        text = f"the failure did not come back: the {self._stage.name} has returned `result`."
        pauses.tell(f"{text} {self._plan['hint']}")
        failures.stop_after([(self._site, {"result": result, **inputs})], caller, self._stage)
