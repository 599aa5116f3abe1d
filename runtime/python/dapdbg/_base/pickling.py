"""How a patched function is pickled and copied. See runtime/cpython/module/patches.hpp."""

from __future__ import annotations

import sys
from _operator import getitem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FunctionType


def reduce_function(function: FunctionType) -> object:
    """By its name. One that has none, such as a class method, is left to the pickler."""
    found: object = sys.modules.get(function.__module__)
    for name in function.__qualname__.split("."):
        found = getattr(found, name, None)
    # `copy` takes any name to mean that the object is its own copy.
    if found is function or sys._getframe(1).f_globals.get("__name__") == "copy":
        return function.__qualname__
    plain = function.__class__(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    for name in ("__name__", "__qualname__", "__module__", "__doc__", "__kwdefaults__", "__dict__"):
        setattr(plain, name, getattr(function, name))
    return getitem, ((plain,), 0)
