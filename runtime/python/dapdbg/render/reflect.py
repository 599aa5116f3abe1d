"""Reads classes and instances without running any of their code.

`isinstance`, `getattr`, `dir` and even `cls.__name__` can all end up in a property, a `__getattr__`
or a metaclass, which is how a proxy gets evaluated by a debugger that only meant to context.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

FunctionType: Any = type(lambda: None)
GetSetDescriptor: Any = type(vars(FunctionType)["__code__"])
MemberDescriptor: Any = type(vars(FunctionType)["__globals__"])

MISSING: Any = object()

mro: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
class_dict: Callable[[type], Mapping[str, Any]] = vars(type)["__dict__"].__get__
type_name: Callable[[type], str] = vars(type)["__name__"].__get__
_qualname: Callable[[type], str] = vars(type)["__qualname__"].__get__
_module: Callable[[type], object] = vars(type)["__module__"].__get__


def module_name(cls: type) -> str:
    try:
        module = _module(cls)
    except AttributeError:
        return ""
    return module if type(module) is str else ""


def qualified_name(cls: type) -> str:
    return f"{module_name(cls)}.{_qualname(cls)}"


def is_a(value: object, *classes: type) -> bool:
    """`isinstance` for concrete classes, which does not consult `value.__class__`."""
    return issubclass(type(value), classes)


def class_attribute(cls: type, name: str) -> Any:
    """The attribute as the class or a base stores it, not bound; else MISSING."""
    for base in mro(cls):
        found = class_dict(base).get(name, MISSING)
        if found is not MISSING:
            return found
    return MISSING


def instance_dict(value: object) -> dict[Any, Any]:
    """A snapshot of the value's own attributes: other threads go on running during a stop."""
    for base in mro(type(value)):
        descriptor = class_dict(base).get("__dict__")
        if is_a(descriptor, GetSetDescriptor, MemberDescriptor):
            own = descriptor.__get__(value)  # type: ignore[union-attr]
            return dict(list(dict.items(own))) if is_a(own, dict) else {}
    return {}


def stored_attribute(value: object, name: str) -> Any:
    """An attribute that is held in a slot, the instance or the class; MISSING if it is computed."""
    inherited = class_attribute(type(value), name)
    if type(inherited) is MemberDescriptor:
        try:
            return inherited.__get__(value)
        except AttributeError:
            return MISSING
    own = instance_dict(value).get(name, MISSING)
    if own is not MISSING or defines(inherited, "__get__"):
        return own
    return inherited


def defines(value: object, method: str) -> bool:
    return class_attribute(type(value), method) is not MISSING
