"""Lists an object's attributes as Python would find them, without running any."""

from __future__ import annotations

import sys

from dapdbg.render.model import Child
from dapdbg.render.placeholders import Group, Property
from dapdbg.render.reflect import (
    MISSING,
    FunctionType,
    GetSetDescriptor,
    MemberDescriptor,
    class_dict,
    defines,
    instance_dict,
    is_a,
    module_name,
    mro,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_Module = type(sys)
_BuiltinFunction = type(len)
# Binding one of these runs nothing.
_METHODS = (FunctionType, type(str.join), type(object.__init__), type(vars(dict)["fromkeys"]))
_ROUTINES = (*_METHODS, _BuiltinFunction, classmethod, staticmethod)

# A getter written in C is a property like any other, except where it is known only to read a field.
_PLAIN_GETTER_MODULES = ("builtins", "datetime")
_COMPUTED = ("__annotations__", "__annotate__", "f_locals")


def attribute_rows(value: object) -> list[Child]:
    """Data first, public before private; then a group of methods and one of special names."""
    data: list[Child] = []
    methods: list[Child] = []
    special: list[Child] = []
    for row, is_method in _class_rows(value) if is_a(value, type) else _instance_rows(value):
        is_special = row.name.startswith("__") and row.name.endswith("__")
        (special if is_special else methods if is_method else data).append(row)
    data.sort(key=lambda row: row.name.startswith("_"))
    for name, rows in (("methods", methods), ("special attributes", special)):
        if rows:
            rows.sort(key=lambda row: row.name)
            data.append(Child(name, Group(value, rows), "{}", read_only=True))
    return data


def attribute_row(name: str, value: object, *, read_only: bool = False) -> Child:
    access = f"{{}}.{name}" if name.isidentifier() else f"getattr({{}}, {name!r})"
    return Child(name, value, access, read_only=read_only)


def property_row(owner: object, name: str, *, read_only: bool = False) -> Child:
    row = attribute_row(name, Property(owner, name), read_only=read_only)
    row.lazy = True
    return row


def _inherited(cls: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for base in mro(cls):
        for name, attribute in list(class_dict(base).items()):
            if type(name) is str:
                found.setdefault(name, attribute)
    found.pop("_abc_impl", None)
    return found


def _class_rows(cls: Any) -> list[tuple[Child, bool]]:
    return [
        (attribute_row(name, attribute), is_a(attribute, *_ROUTINES))
        for name, attribute in _inherited(cls).items()
    ]


def _instance_rows(value: object) -> list[tuple[Child, bool]]:
    inherited = _inherited(type(value))
    rows = []
    for name, own in instance_dict(value).items():
        if type(name) is str and not _overrides_instance(inherited.get(name)):
            inherited.pop(name, None)
            # A function that an instance holds, such as a transform, is its data.
            is_method = is_a(value, _Module) and is_a(own, type, *_ROUTINES)
            rows.append((attribute_row(name, own), is_method))
    for name, attribute in inherited.items():
        row = _inherited_row(value, name, attribute)
        if row.value is not MISSING:
            rows.append((row, is_a(attribute, *_ROUTINES) and not row.lazy))
    return rows


def _overrides_instance(attribute: object) -> bool:
    return defines(attribute, "__get__") and (
        defines(attribute, "__set__") or defines(attribute, "__delete__")
    )


def _inherited_row(value: object, name: str, attribute: Any) -> Child:
    if not defines(attribute, "__get__"):
        return attribute_row(name, attribute)
    if not _binds_without_running(name, attribute):
        read_only = type(attribute) is property and attribute.fset is None
        return property_row(value, name, read_only=read_only)
    try:
        return attribute_row(name, attribute.__get__(value, type(value)))
    except (AttributeError, TypeError, ValueError):  # An empty slot or cell, or a closed view.
        return attribute_row(name, MISSING)


def _binds_without_running(name: str, attribute: Any) -> bool:
    kind = type(attribute)
    if kind is classmethod:  # Before 3.13 it can wrap a property.
        return type(attribute.__func__) is FunctionType
    if kind is GetSetDescriptor:
        plain = module_name(attribute.__objclass__) in _PLAIN_GETTER_MODULES
        return name in ("__dict__", "__weakref__") or (plain and name not in _COMPUTED)
    return kind is staticmethod or is_a(attribute, MemberDescriptor, *_METHODS)
