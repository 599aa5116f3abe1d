"""What a stop needs to know of a pipeline's stage. boundary.py puts one around a call."""

from __future__ import annotations

from dapdbg._pipeline import provenance
from dapdbg._pipeline.datasets import is_meant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dapdbg._base.frames import Site
    from dapdbg._pipeline.datasets import Level
    from dapdbg._runtime import Arguments

_MADE = "this batch has been made already. `pipeline.skip(N)` leaves a sample out of later ones"


class Stage:
    """One kind of call. A reader puts it in `Position.boundary` while such a call is under way."""

    #: Why the call cannot be made again, if it cannot.
    obstacle = ""
    #: Whether the new call runs any of the user's code, and so has a line to stop at.
    runs_user_code = True
    #: Where the stage's function is defined, for a stop after it has returned.
    site: Site | None = None

    def __init__(self, name: str) -> None:
        self.name = name

    def caveat(self) -> str:
        """What the user should know of a replay from here."""
        return ""

    def inputs(self, arguments: Arguments) -> dict[str, object]:
        """What the call was given, by name, for a stop after it has returned."""
        return {"arguments": arguments}


class Replay(BaseException):
    """Unwinds a thread to a stage's boundary. `except Exception` does not swallow it."""

    def __init__(self, boundary: Stage, revise: Callable[[Arguments], Arguments] = tuple):
        super().__init__("dapdbg is taking this thread back to the start of its stage")
        self.boundary = boundary
        #: Gives the arguments for the new call, from those of the old one.
        self.revise = revise


class Batch:
    """The samples that a thread is putting together, or has been given.

    The methods that plan a replay raise ValueError if it cannot be done.
    """

    def levels(self) -> list[Level] | None:
        """Each sample as the sampler names it, in order. None where they have no index."""
        return None

    def samples(self) -> list[Any] | None:
        levels = self.levels()
        return None if levels is None else [provenance.follow(each)[-1].index for each in levels]

    def sources(self) -> list[str | None] | None:
        found = [provenance.source_of(provenance.follow(each)[-1]) for each in self.levels() or ()]
        return found if any(found) else None

    def level_of(self, sample: Any) -> Level | None:
        """`sample` is one of `samples`, or else a `Level` with the sampler's index."""
        pairs = zip(self.levels() or (), self.samples() or (), strict=False)
        found = {repr(level.index): level for level, name in pairs if is_meant(sample, level, name)}
        if len(found) > 1:
            raise ValueError(
                f"several samples of this batch are called {sample!r}. Say which, with one of "
                + ", ".join(f"`sampler_index={index}`" for index in found)
            )
        return next(iter(found.values()), None)

    def sampler_level(self, entry: Level) -> Level | None:
        """What the sampler called the sample that a reader has found."""
        return None

    def note_in_hand(self, entry: Level, sample: Any) -> None:
        """Frames have shown where a wrapper took that sample from."""

    def fetch_again(self) -> Replay:
        raise ValueError(_MADE)

    def leave_out(self, sample: Any) -> Replay:
        raise ValueError(_MADE)

    def skip(self, sample: Any) -> Replay | None:
        """Has `skipping` leave it out from now on, and of this batch too if that can be done."""
        raise ValueError("this library's samples cannot be skipped")
