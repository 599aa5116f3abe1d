"""Turns the job's first call of the recorded function into the call that failed."""

from __future__ import annotations

import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dapdbg._base import frames
from dapdbg._base.errors import summarize
from dapdbg._pipeline import pauses
from dapdbg._pipeline.recorded import functions, target, values
from dapdbg._pipeline.stage import Stage

if TYPE_CHECKING:
    from dapdbg._runtime import Arguments, Keywords

#: Held while the call is under way. Its siblings would draw from the same generators.
_turn = threading.RLock()


class ReplayedCall:
    """The outer hooks go around the stage's boundary, and the inner ones inside it.

    A library whose own function gets the hooks overrides `function_of`, `given` and `replace`.
    """

    def __init__(self, plan: dict[str, Any], stage: Stage, function: Any = None) -> None:
        self._plan = plan
        self._stage = stage
        self._function = function
        self._thread: int | None = None
        self._target: target.Target | None = None
        self._depth = 0

    def function_of(self, arguments: Arguments) -> Any:
        return self._function

    def given(self, arguments: Arguments) -> Any:
        """What the user's function gets of them."""
        return arguments

    def replace(self, arguments: Arguments, given: Any) -> Arguments:
        return tuple(given)

    def outer_hooks(self) -> dict[str, Any]:
        return {"prepare": self._enter, "after": self._leave, "failed": self._leave}

    def inner_hooks(self) -> dict[str, Any]:
        return {"before": self._begin, "after": self._succeed, "failed": self._fail}

    def _enter(self, arguments: Arguments, keywords: Keywords) -> Arguments | None:
        if self._thread == threading.get_ident():
            self._depth += 1
            return None
        function = self.function_of(arguments)
        if functions.name_of(function) != self._plan["function"]:
            return None
        with _turn:
            if not target.arrive(self._plan):
                return None
            decoder = values.Decoder(self._plan)
            try:
                given = decoder.decode(self._plan["arguments"], self.given(arguments))
                named = decoder.decode(self._plan["keywords"], keywords or {})
                earlier = decoder.decode(self._plan["earlier"], [self.given(arguments)])
            except values.ERRORS as error:
                pauses.tell(f"cannot give the call its recorded arguments: {summarize(error)}")
                return None
            _turn.acquire()
        if keywords is not None:
            keywords.clear()
            keywords.update(named)
        if decoder.borrowed:
            kinds = ", ".join(f"`{each}`" for each in dict.fromkeys(decoder.borrowed))
            pauses.tell(f"the recording lacks the call's {kinds}, so it has the first call's.")
        body = functions.users_function(function)
        roots = [("function", body)]
        target.restore(self._plan["generators"], roots)
        for each in earlier:
            with suppress(Exception):  # The recorded job got past it too.
                function(*each)
        self._thread = threading.get_ident()
        self._target = target.Target(self._plan, roots, self._stage, frames.site_of(body.__code__))
        return self.replace(arguments, given)

    def _leave(self, *_call: object) -> None:
        if self._in_hand() is not None:
            self._thread = self._target = None
            _turn.release()
        elif self._thread == threading.get_ident():
            self._depth -= 1

    def _in_hand(self) -> target.Target | None:
        """None in another thread's call, and in one that the replayed call has made itself."""
        return self._target if self._thread == threading.get_ident() and not self._depth else None

    def _begin(self, arguments: Arguments, _keywords: Keywords) -> None:
        if (found := self._in_hand()) is not None:
            found.begin(self._stage.inputs(arguments), sys._getframe().f_back)

    def _succeed(self, arguments: Arguments, _keywords: Keywords, result: object) -> None:
        if (found := self._in_hand()) is not None:
            found.succeed(self._stage.inputs(arguments), result, sys._getframe().f_back)

    def _fail(self, _arguments: Arguments, _keywords: Keywords, error: BaseException) -> None:
        if (found := self._in_hand()) is not None:
            found.fail(error)
