"""Loads dapdbg's own modules, out of the program's reach.

A stop must work whatever the program has done to the interpreter. So our modules are kept here, and
found by their place, whatever `sys.modules` and `sys.path` now hold. They are read with no file
descriptor. And they see copies of `builtins`, `os` and `time`, so they call none of its mocks.

No lock is taken, since a thread may be stopped inside an import, or fork. Two threads may each run
a module, and the first to finish wins. That is sound because our imports have no cycle.
"""

from __future__ import annotations
import __future__

import _thread
import builtins
import os
import sys
import time
from _frozen_importlib import module_from_spec
from _frozen_importlib_external import (
    EXTENSION_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    SourceFileLoader,
    spec_from_file_location,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_PACKAGE = os.path.dirname(os.path.abspath(__file__))
_RUNTIME = "dapdbg._runtime"
#: Programs of their own, which are loaded in the ordinary way.
_CLIENTS = ("client", "mcp", "notebook", "profiler", "replay", "terminal")
_ORDINARY = {_RUNTIME, "dapdbg.__main__", "dapdbg._doctor", *(f"dapdbg.{it}" for it in _CLIENTS)}

_modules: dict[str, ModuleType] = {"dapdbg": sys.modules["dapdbg"]}
#: The modules that are being run, by thread and name. A package is needed by its own parts.
_running: dict[tuple[int, str], ModuleType] = {}
_get_ident, _real_import = _thread.get_ident, builtins.__import__


def load(name: str) -> ModuleType:
    if module := _modules.get(name) or _running.get((_get_ident(), name)):
        return module
    if name == _RUNTIME:
        return _modules.setdefault(name, _real_import(name, fromlist=["*"]))
    parent_name, _, leaf = name.rpartition(".")
    parent = load(parent_name)
    module = _modules.get(name) or _modules.setdefault(name, _run(name))
    vars(parent)[leaf] = sys.modules[name] = module
    _claim(module)
    return module


def _run(name: str) -> ModuleType:
    place = _os.path.join(_PACKAGE, *name.split(".")[1:])
    path = f"{place}.py" if _os.path.exists(f"{place}.py") else f"{place}/__init__.py"
    if not _os.path.exists(path):
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    source = _Source(name, path)
    spec = spec_from_file_location(name, path, loader=source)
    assert spec is not None
    module = _running[_get_ident(), name] = module_from_spec(spec)
    sys.modules.setdefault(name, module)  # `dataclasses` looks there for a class's module.
    try:
        vars(module)["__builtins__"] = _BUILTINS
        source.exec_module(module)
    except BaseException:
        if sys.modules.get(name) is module:
            del sys.modules[name]
        raise
    finally:
        del _running[_get_ident(), name]
    return module


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
) -> ModuleType:
    """The `__import__` of our modules."""
    if name.partition(".")[0] != "dapdbg":
        return _COPIES.get(name) or _real_import(name, globals, locals, fromlist, level)
    module = load(name)
    for each in fromlist or ():
        if each not in vars(module) and "__path__" in vars(module):
            try:
                vars(module)[each] = load(f"{name}.{each}")
            except ModuleNotFoundError as error:
                if error.name != f"{name}.{each}" or error.name == _RUNTIME:
                    raise
    return module if fromlist else _modules["dapdbg"]


class _Source(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        runtime = _modules.get(_RUNTIME)
        return runtime.read_file(path) if runtime else super().get_data(path)


def _claim(package: ModuleType) -> None:
    """An ordinary import from the package's folder must not make a second copy of a module."""
    for folder in vars(package).get("__path__", ()):
        sys.path_importer_cache[folder] = _Finder(
            folder, (ExtensionFileLoader, EXTENSION_SUFFIXES), (SourceFileLoader, [".py"])
        )


class _Finder(FileFinder):
    """Hands the program's own `import dapdbg.api` the module that we keep."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = super().find_spec(fullname, target)
        if spec is not None and spec.origin and fullname not in _ORDINARY:
            spec.loader = _Kept(fullname, spec.origin)
        return spec


class _Kept(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return load(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _copy(module: ModuleType, *live: str) -> Any:
    """The names in `live` are still looked up in the module, as a program may rebind them."""
    copy = type(module)(module.__name__)
    vars(copy).update({name: value for name, value in vars(module).items() if name not in live})
    vars(copy)["__getattr__"] = lambda name: getattr(module, name)
    return copy


_os = _copy(os, "environ", "environb")
_os.path = _copy(os.path)
_COPIES = {"__future__": __future__, "os": _os, "time": _copy(time)}
_BUILTINS = {**vars(builtins), "__import__": _import}

_claim(sys.modules["dapdbg"])
