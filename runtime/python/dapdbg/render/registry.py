"""Finds the renderer for a class.

Classes are known by name, so a framework's module here is loaded only once one of its values is
looked at, and the framework itself is never imported.
"""

from __future__ import annotations

from dapdbg.render import containers, objects, placeholders, scalars
from dapdbg.render.custom import CustomRenderer
from dapdbg.render.reflect import is_a, module_name, mro, qualified_name, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg.render.renderer import Renderer

_STANDARD = {
    **scalars.RENDERERS,
    **containers.RENDERERS,
    **objects.RENDERERS,
    **placeholders.RENDERERS,
}

# From a top-level package to the module under `frameworks` whose RENDERERS has its classes.
_FRAMEWORKS = {
    "PIL": "pil",
    "jax": "jax",
    "jaxlib": "jax",
    "numpy": "numpy",
    "pandas": "pandas",
    "pyarrow": "arrow",
    "tensorflow": "tensorflow",
    "torch": "torch",
}

_SCALARS = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes)))

# Keyed by id, since a metaclass can define hashing. The entry keeps the class alive.
_custom_by_class: dict[int, tuple[type, Renderer]] = {}
_custom_by_name: dict[str, Renderer] = {}


def register_renderer(cls_or_qualified_name: type | str, renderer: object) -> None:
    """Chooses how the debugger shows instances of a class and of its subclasses.

    Give the class, or a name such as "package.module.Class", which needs no import. The renderer
    is a function from the value to its text. Or it is an object with such a method, `describe`, and
    optionally a method `children` that returns a mapping of names to values.
    """
    target = cls_or_qualified_name
    custom = CustomRenderer(renderer)
    if isinstance(target, type):
        _custom_by_class[id(target)] = target, custom
    elif not is_a(target, str):
        raise TypeError(f"expected a class or its qualified name, not a {type_name(type(target))}")
    elif "." not in target:
        raise ValueError(f"{target!r} lacks its module: write a name like 'my_module.{target}'")
    else:
        _custom_by_name[target] = custom


def renderer_for(cls: type) -> Renderer:
    """The renderer of the nearest base that has one. A user's wins over any of ours."""
    bases = mro(cls)
    if _custom_by_class or _custom_by_name:
        for base in bases:
            if id(base) in _custom_by_class:
                return _custom_by_class[id(base)][1]
            if qualified_name(base) in _custom_by_name:
                return _custom_by_name[qualified_name(base)]
    for base in bases:
        renderer = _STANDARD.get(qualified_name(base)) or _framework_renderer(base)
        if renderer is not None:
            return renderer
    return _STANDARD["builtins.object"]


def is_scalar(value: object) -> bool:
    """Whether describing the value is sure to run none of the program's code."""
    return id(type(value)) in _SCALARS and not (_custom_by_class or _custom_by_name)


def _framework_renderer(cls: type) -> Renderer | None:
    framework = _FRAMEWORKS.get(module_name(cls).partition(".")[0])
    if framework is None:
        return None
    module = __import__(f"dapdbg.render.frameworks.{framework}", fromlist=["RENDERERS"])
    # By the bare name, because frameworks move classes between their private modules.
    renderers: dict[str, Renderer] = module.RENDERERS
    return renderers.get(type_name(cls))
