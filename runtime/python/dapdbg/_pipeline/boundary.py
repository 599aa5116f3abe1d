"""The call by which a framework enters a stage. It keeps the arguments, so it can be made again."""

from __future__ import annotations

import sys
from _thread import get_native_id

from dapdbg import _runtime
from dapdbg._pipeline import failures
from dapdbg._pipeline.stage import Stage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from dapdbg._pipeline.stage import Replay
    from dapdbg._runtime import Arguments, Keywords

#: By native thread id: the call whose failure that thread is stopped for.
failed_calls: dict[int, tuple[Boundary, Arguments, Keywords, BaseException]] = {}


class Boundary(Stage):
    """Stops for a stage's failure, and makes its call again for a replay."""

    #: Whether a failure with no frame of the user's is left alone.
    needs_user_code = True

    def __init__(self, name: str, meter: _runtime.Meter | None = None) -> None:
        super().__init__(name)
        #: How its calls are entered in the journal.
        self.meter: _runtime.Meter | None = meter or _runtime.Meter("task", name, argument=0)

    def hooks(self) -> dict[str, Any]:
        """For `Integration.wrap` or `patch`.

        A replay from a breakpoint also needs a reader that sets `Position.boundary` to this.
        """
        return {"failed": self.on_failure, "retry": self._on_replay, "meter": self.meter}

    def on_failure(self, arguments: Arguments, keywords: Keywords, error: BaseException) -> None:
        self.note_failure(arguments, error)
        if self.hides(error, caller := sys._getframe().f_back):
            self.report(arguments, keywords, error, caller)
        if self is TASK and isinstance(error, SystemExit):
            from dapdbg._pipeline import exits

            if exits.is_failing(error.code):
                exits.report_in_worker(error, caller, self)

    def report(
        self,
        arguments: Arguments,
        keywords: Keywords,
        error: BaseException,
        caller: FrameType | None,
    ) -> bool:
        """`failures.report`, with the call's arguments at hand for a recording."""
        failed_calls[thread := get_native_id()] = self, arguments, keywords, error
        try:
            return failures.report(error, caller, self, needs_user_code=self.needs_user_code)
        finally:
            failed_calls.pop(thread, None)

    def hides(self, error: BaseException, caller: FrameType | None) -> bool:
        """Whether a failure would be lost to the user past here, so that this is where to stop."""
        return True

    def note_failure(self, arguments: Arguments, error: BaseException) -> None:
        """Called first when a call fails or is unwound."""

    def rewind(self) -> None:
        """Undoes what can be undone of the call, before it is made again."""

    def _on_replay(
        self, arguments: Arguments, _keywords: Keywords, replay: Replay
    ) -> Arguments | None:
        if replay.boundary is not self:
            return None
        replay.__traceback__ = None  # Frees what the abandoned frames hold.
        self.rewind()
        return replay.revise(arguments)


class InProcess(Boundary):
    """A stage that may run under the user's own call, whose `except` is left to do its work."""

    def hides(self, error: BaseException, caller: FrameType | None) -> bool:
        from dapdbg._pipeline import handlers  # It imports much, and few jobs need it.

        return isinstance(error, Exception) and not handlers.may_be_handled(error, caller)


#: A function that a pool or a cluster runs for the user.
TASK = Boundary("task")
