"""Code that a framework has rewritten from the user's, and runs in its place."""

from __future__ import annotations

from dapdbg import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Rewrite:
    """One generated file."""

    def __init__(
        self,
        origins: dict[int, tuple[str, int, bool]],
        original_name: Callable[[str, int], str],
        is_scaffolding: Callable[[str], bool],
    ) -> None:
        #: For a generated line: the user's file and line, and whether it is the one to stop at.
        self.origins = origins
        #: The user's name for a generated function, given a line in it.
        self.original_name = original_name
        #: Whether a variable is the framework's own.
        self.is_scaffolding = is_scaffolding

    def origin_of(self, line: int) -> tuple[str, int]:
        """A line that stands for none of the user's takes the nearest one above."""
        nearest = max((each for each in self.origins if each <= line), default=min(self.origins))
        return self.origins[nearest][:2]


rewrites: dict[str, Rewrite] = {}


def register(filename: str, rewrite: Rewrite) -> None:
    """Makes breakpoints and steps in the user's file apply to the generated one."""
    if rewrite.origins:
        rewrites[filename] = rewrite
        _runtime.map_source(filename, rewrite.origins)
