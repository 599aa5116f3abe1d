"""What a stop needs to know of a pipeline's stage. boundary.py puts one around a call."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dapdbg._base.frames import Site
    from dapdbg._runtime import Arguments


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
    """The samples that a thread is putting together."""

    def samples(self) -> list[Any] | None:
        raise NotImplementedError

    def sampler_index(self, dataset: object, sample: Any) -> Any:
        """What the sampler called one of them."""
        raise NotImplementedError

    def fetch_again(self) -> Replay:
        """Raises ValueError if it cannot be done, as does `leave_out`."""
        raise NotImplementedError

    def leave_out(self, sample: Any) -> Replay:
        raise NotImplementedError
