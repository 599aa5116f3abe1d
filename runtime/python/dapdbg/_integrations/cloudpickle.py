"""cloudpickle 3.1.3 drops the file name of a function that it sends by value, as Dask does with
each function of `__main__`. No breakpoint could match it, so the receiver puts the name back.
"""

from __future__ import annotations

from functools import wraps
from types import CodeType
from typing import Any

_NAMELESS = "<dynamic-code>"


def adapt(module: Any) -> None:
    make = module._make_function

    @wraps(make)  # Pickles refer to it by name.
    def make_function(code: CodeType, namespace: dict[str, Any], *rest: Any) -> Any:
        path = namespace.get("__file__")
        if code.co_filename == _NAMELESS and isinstance(path, str):
            code = _renamed(code, path)
        return make(code, namespace, *rest)

    module._make_function = make_function


def _renamed(code: CodeType, path: str) -> CodeType:
    constants = (_renamed(c, path) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=path, co_consts=tuple(constants))
