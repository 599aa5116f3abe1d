"""The one way in which dapdbg adapts a library. docs/architecture.md walks through it."""

from __future__ import annotations

import _thread
import sys

from dapdbg import _runtime
from dapdbg._base import errors, frames
from dapdbg._state import needs, registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any, Literal

    Names = tuple[str, ...]

#: One for all of them, so that a fork has little to reset.
_lock = _thread.RLock()


def _reset_after_fork() -> None:
    global _lock
    _lock = _thread.RLock()


registry.on_fork.add(_reset_after_fork)


class Integration:
    """dapdbg's support for one part of one library.

    Its `adapt` function declares what it needs and what it changes, through the methods below. The
    changes are made once that has returned, so a need that is not met leaves the library untouched.
    If any of its code fails later, they are all undone, and the client is told.

    A `path` names an attribute of `module`, or of another module as `package.module:path`.
    """

    def __init__(self, name: str, module: str, adapter: str, gives: str) -> None:
        self.name = name
        #: The program's module that brings it to life.
        self.module = module
        #: Our module and its `adapt` function, as `torch.loaders:adapt`.
        self.adapter = adapter
        #: What the user loses while it is off.
        self.gives = gives
        self.order = 0
        self.status: Literal["waiting", "active", "off"] = "waiting"
        self.reason = ""
        self.needs: list[needs.Need] = []
        #: The modules and paths that it can do without.
        self.options: list[tuple[str, str]] = []
        self.patches: list[_runtime.Intercept] = []
        self._notice = ""
        self._changes: list[Callable[[], object]] = []
        self._undos: list[Callable[[], object]] = []

    # For `adapt`.

    def has(self, path: str) -> bool:
        """For choosing between the shapes that a library has had."""
        self.options.append(self._split(path))
        return needs.exists(*self.options[-1])

    def need(
        self, path: str, *, parameters: Names = (), variables: Names = (), fields: Names = ()
    ) -> Any:
        """Checks a part of the library, as `needs.Need` describes it, and returns it."""
        need = needs.Need(*self._split(path), parameters, variables, fields)
        self.needs.append(need)
        return need.find()

    def patch(
        self, path: str, *parameters: str, when: Callable[[], object] | None = None, **hooks: Any
    ) -> None:
        """Puts the hooks of an `Intercept` on a function. They find `parameters` by position.

        `when` is asked after each change of the client's settings, for hooks that cost time.
        """
        function = self.need(path, parameters=parameters)
        if not isinstance(function, type(frames.site_of) | type(len)):
            raise needs.UnmetNeedError(f"{self.needs[-1]} is not a function")
        intercept = _runtime.Intercept(function, self.fail, parameters, **hooks)
        self.patches.append(intercept)

        def update() -> None:
            with _lock:
                if self.status == "active" and (when is None or when()):
                    _runtime.install(intercept)
                    _forget_cached_initializer(*self._split(path))
                else:
                    _runtime.uninstall(intercept)

        self.on_undo(update)
        if when is None:
            self._changes.append(update)
        else:
            self.follow_config(update)

    def replace(self, path: str, wrapper: object) -> None:
        """Only for a function of a binding generator's own type, which `patch` cannot take."""
        module, inside = self._split(path)
        outer, _, name = inside.rpartition(".")
        owner, original = needs.look_up(module, outer), self.need(path)
        self._changes.append(lambda: setattr(owner, name, wrapper))
        self.on_undo(lambda: setattr(owner, name, original))

    def read(self, path: str, reader: Callable[[FrameType, Any], None], *variables: str) -> None:
        """Has `reader` fill in a position from each frame of a function. See `positions.locate`."""
        code = needs.code_of(self.need(path, variables=variables))
        if code is None:
            raise needs.UnmetNeedError(f"{self.needs[-1]} is not a Python function")
        sites = [frames.site_of(each) for each in needs.with_comprehensions(code)]
        self._changes.append(lambda: registry.readers.update(dict.fromkeys(sites, reader)))
        self.on_undo(lambda: [registry.readers.pop(site, None) for site in sites])

    def provide(self, point: registry.Point, function: Callable[..., Any]) -> None:
        self._changes.append(lambda: point.add(function, self.fail, self.order))
        self.on_undo(lambda: point.remove(function))

    def follow_config(self, listener: Callable[[], object]) -> None:
        """Calls it once the integration is active, and after each change of the settings."""
        self.provide(registry.on_config, listener)
        self._changes.append(listener)

    def on_undo(self, action: Callable[[], object]) -> None:
        """For a change that the integration makes itself. It also runs when the process exits."""
        self._undos.append(action)

    # For its hooks.

    def wrap(self, function: Callable[..., Any], **hooks: Any) -> _runtime.Intercept:
        """Stands in for one of the program's own callables, on its way into the library."""
        return _runtime.Intercept(function, self.fail, **hooks)

    def fail(self, error: BaseException) -> None:
        """Turns the integration off, for a fault in its own code."""
        self._turn_off(errors.summarize(error), f"dapdbg's support for {self.name} failed")

    # For the catalogue.

    def activate(self, adapt: Callable[[Integration], None]) -> None:
        def apply() -> None:
            adapt(self)
            self.status = "active"
            while self._changes and self.status == "active":
                self._changes.pop(0)()

        def refuse(error: Exception) -> None:
            is_unmet = isinstance(error, needs.UnmetNeedError)
            reason = str(error) if is_unmet else errors.summarize(error)
            self._turn_off(reason, f"dapdbg does not recognise this version of {self.name}")

        registry.attempt(apply, refuse)

    def undo(self) -> None:
        with _lock:
            self.status = "off"
            undos, self._undos = self._undos, []
        for action in reversed(undos):
            registry.attempt(action, registry.report_fault)

    def announce(self) -> None:
        """Tells the session, if it is off. The adapter keeps that for each client that comes."""
        if self._notice:
            _runtime.warn(self._notice, f"integration {self.name}")

    def _turn_off(self, reason: str, headline: str) -> None:
        if self.status != "off":
            self.reason = reason
            self._notice = f"{headline} ({reason}). It goes on without {self.gives}.\n"
            self.undo()
            self.announce()

    def _split(self, path: str) -> tuple[str, str]:
        module, _, name = path.rpartition(":")
        return module or self.module, name


def _forget_cached_initializer(module: str, path: str) -> None:
    """From 3.13 on, a call of a class runs a remembered `__init__` inline, until it is set."""
    if sys.version_info >= (3, 13) and path.endswith(".__init__"):
        owner = needs.look_up(module, path.removesuffix(".__init__"))
        if "__init__" in vars(owner):
            owner.__init__ = vars(owner)["__init__"]
