"""The call by which a framework enters a stage. It keeps the arguments, so it can be made again."""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._pipeline import failures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from dapdbg._pipeline.positions import Site
    from dapdbg._runtime import Arguments, Keywords


class Replay(BaseException):
    """Unwinds a thread to a boundary. `except Exception` does not swallow it."""

    def __init__(self, boundary: Boundary, revise: Callable[[Arguments], Arguments] = tuple):
        super().__init__("dapdbg is taking this thread back to the start of its stage")
        self.boundary = boundary
        #: Gives the arguments for the new call, from those of the old one.
        self.revise = revise


class Boundary:
    """One kind of call. A reader puts it in `Position.boundary` while such a call is under way."""

    #: Whether the framework keeps a failure from the code that waits for the result.
    hides_failures = True
    #: Whether a failure with no frame of the user's is left alone.
    needs_user_code = True
    #: Why the call cannot be made again, if it cannot.
    obstacle = ""
    #: Whether the new call runs any of the user's code, and so has a line to stop at.
    runs_user_code = True
    #: Where the stage's function is defined, for a stop after it has returned.
    site: Site | None = None

    def __init__(self, name: str) -> None:
        self.name = name

    def wrap(self, function: Callable[..., Any], **hooks: Any) -> _runtime.Intercept:
        """`hooks` are further ones for the `Intercept`."""
        return _runtime.Intercept(function, failed=self.on_failure, retry=self._on_replay, **hooks)

    def on_failure(self, arguments: Arguments, _keywords: Keywords, error: BaseException) -> None:
        self.note_failure(arguments, error)
        if self.hides_failures:
            caller = sys._getframe().f_back
            failures.report(error, caller, self, needs_user_code=self.needs_user_code)

    def note_failure(self, arguments: Arguments, error: BaseException) -> None:
        """Called first when a call fails or is unwound."""

    def rewind(self) -> None:
        """Undoes what can be undone of the call, before it is made again."""

    def caveat(self) -> str:
        """What the user should know of a replay from here."""
        return ""

    def _on_replay(
        self, arguments: Arguments, _keywords: Keywords, replay: Replay
    ) -> Arguments | None:
        if replay.boundary is not self:
            return None
        replay.__traceback__ = None  # Frees what the abandoned frames hold.
        self.rewind()
        return replay.revise(arguments)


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


#: A function that a pool or a cluster runs for the user.
TASK = Boundary("task")


def guard(function: Callable[..., Any]) -> _runtime.Intercept:
    """Stands in for a task's function: stops if it fails, and can run it again.

    A replay from a breakpoint also needs a reader that sets `Position.boundary` to `TASK`.
    """
    return TASK.wrap(function)
