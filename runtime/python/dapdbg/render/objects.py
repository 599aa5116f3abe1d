"""Any object: its `repr`, or its fields if it is a plain record, and its attributes."""

from __future__ import annotations

from dapdbg.render.attributes import attribute_rows
from dapdbg.render.model import Child
from dapdbg.render.reflect import (
    MISSING,
    FunctionType,
    class_attribute,
    instance_dict,
    stored_attribute,
    type_name,
)
from dapdbg.render.renderer import Renderer
from dapdbg.render.text import join

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.renderer import RenderContext

_DEFAULT_REPR = vars(object)["__repr__"]
_EXCEPTION_REPR = vars(BaseException)["__repr__"]
_exception_arguments = vars(BaseException)["args"].__get__


class ObjectRenderer(Renderer):
    def text(self, value: Any, context: RenderContext, room: int) -> str:
        method = class_attribute(type(value), "__repr__")
        fields = _dataclass_fields(value, method)
        if fields is not None:
            return record_text(value, fields, context, room)
        if method is _DEFAULT_REPR:
            return object.__repr__(value)
        if method is _EXCEPTION_REPR:
            arguments = _exception_arguments(value)
            shown = join(arguments, context.brief, len(arguments), room)[0]
            return f"{type_name(type(value))}({shown})"
        # Half a repr says little, so a member gets more than its share.
        return context.repr(value, max(room, 60))

    def has_named(self, value: Any) -> bool:
        return True

    def named(self, value: Any, context: RenderContext) -> list[Child]:
        return attribute_rows(value)

    def assign(self, value: Any, name: str, new_value: object) -> None:
        known = name in instance_dict(value) or class_attribute(type(value), name) is not MISSING
        if not known and not name.isidentifier():
            raise LookupError(f"cannot set {name}: this {self.type_name(value)} has no such child")
        setattr(value, name, new_value)


class _NamespaceRenderer(ObjectRenderer):
    def text(self, value: Any, context: RenderContext, room: int) -> str:
        fields = [field for field in instance_dict(value).items() if type(field[0]) is str]
        return record_text(value, fields, context, room)


class _MethodRenderer(ObjectRenderer):
    """Python's text includes the `repr` of the instance, which a list of methods would repeat."""

    def text(self, value: Any, context: RenderContext, room: int) -> str:
        function = value.__func__
        if type(function) is FunctionType:
            return f"<bound method {function.__qualname__}>"
        return super().text(value, context, room)


def record_text(
    value: object, fields: list[tuple[str, object]], context: RenderContext, room: int
) -> str:
    """`Batch(image=float32[8, 3], label=int64[8])`: each member in brief, not by its `repr`."""

    def show(field: tuple[str, object], room: int) -> str:
        name, member = field
        return f"{name}={'…' if member is MISSING else context.brief(member, room)}"

    return f"{type_name(type(value))}({join(fields, show, len(fields), room)[0]})"


def _dataclass_fields(value: object, repr_method: object) -> list[tuple[str, object]] | None:
    """None unless this is a dataclass whose author left `__repr__` to the decorator."""
    fields = class_attribute(type(value), "__dataclass_fields__")
    if type(fields) is not dict:
        return None
    generated = type(repr_method) is FunctionType and "__wrapped__" in vars(repr_method)
    if not generated and repr_method is not _DEFAULT_REPR:
        return None
    return [
        (name, stored_attribute(value, name))
        for name, field in fields.items()
        if field.repr and field._field_type.name == "_FIELD"
    ]


RENDERERS: dict[str, Renderer] = {
    "builtins.object": ObjectRenderer(),
    "builtins.method": _MethodRenderer(),
    "argparse.Namespace": _NamespaceRenderer(),
    "types.SimpleNamespace": _NamespaceRenderer(),
}
