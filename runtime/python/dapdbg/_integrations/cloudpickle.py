"""cloudpickle 3.1.3 drops the file name of a function that it sends by value, as Dask does with
each function of `__main__`. No breakpoint could match it, so the receiver puts the name back.
"""

from __future__ import annotations

from types import CodeType

from dapdbg._state.integration import Integration

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg._runtime import Arguments

_NAMELESS = "<dynamic-code>"


def adapt(integration: Integration) -> None:
    integration.patch("_make_function", "code", "globals", prepare=_name_code)


def _name_code(arguments: Arguments, _keywords: object) -> Arguments | None:
    code, path = arguments[0], arguments[1].get("__file__")
    if code.co_filename != _NAMELESS or not isinstance(path, str):
        return None
    return _renamed(code, path), *arguments[1:]


def _renamed(code: CodeType, path: str) -> CodeType:
    constants = (_renamed(c, path) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=path, co_consts=tuple(constants))
