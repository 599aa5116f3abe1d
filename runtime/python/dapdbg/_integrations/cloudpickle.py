"""cloudpickle 3.1.3 drops the file name of a function that it sends by value, as Dask does with
each function of `__main__`. No breakpoint could match it, so the receiver puts the name back.
A notebook's `__main__` has no `__file__` to take it from, so there the sender leaves it in.
"""

from __future__ import annotations

import sys
from types import CodeType

from dapdbg._base.frames import callers
from dapdbg._state.integration import Integration

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._runtime import Arguments

_NAMELESS = "<dynamic-code>"
#: What sends a pickle to a worker. Any other caller may hash it for a cache, and sees no change.
_SENDERS = ("dask.multiprocessing", "distributed.protocol.", "joblib.externals.loky.", "loky.")


def adapt(integration: Integration) -> None:
    integration.patch("_make_function", "code", "globals", prepare=_name_code)
    if integration.has("_code_reduce"):
        integration.patch("_code_reduce", "obj", convert=_keep_name)


def _keep_name(arguments: Arguments, _keywords: object, reduced: Any) -> object:
    if "__file__" in vars(sys.modules.get("__main__", sys)):
        return None
    modules = (str(each.f_globals.get("__name__")) for each in callers(sys._getframe().f_back))
    if not any(name.startswith(_SENDERS) for name in modules):
        return None
    name, (maker, fields) = arguments[0].co_filename, reduced
    return maker, tuple(name if type(it) is str and it == _NAMELESS else it for it in fields)


def _name_code(arguments: Arguments, _keywords: object) -> Arguments | None:
    code, path = arguments[0], arguments[1].get("__file__")
    if code.co_filename != _NAMELESS or not isinstance(path, str):
        return None
    return _renamed(code, path), *arguments[1:]


def _renamed(code: CodeType, path: str) -> CodeType:
    constants = (_renamed(c, path) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=path, co_consts=tuple(constants))
