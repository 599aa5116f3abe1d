"""The program's files and modules."""

from __future__ import annotations

import os
import sys

from dapdbg import _runtime
from dapdbg._base import process, syntax
from dapdbg._base.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg._inspector.queries import Reply

_real_paths: dict[str, str] = {}
#: For code with no file, the loader and module name that may give its text.
_loaders: dict[str, tuple[Any, str]] = {}


def locate(filename: str, module_globals: dict[str, Any]) -> tuple[str, str]:
    """A code object's file as a path and a real path. The second is empty if there is no file."""
    if filename.startswith("<frozen ") and type(module_globals.get("__file__")) is str:
        filename = module_globals["__file__"]
    filename = _runtime.source_path(filename)
    if filename not in _real_paths and not filename.startswith("<") and os.path.isfile(filename):
        _real_paths[filename] = os.path.realpath(filename)
    if real_path := _real_paths.get(filename):
        return (os.path.normpath(filename) if os.path.isabs(filename) else real_path), real_path
    if module_globals.get("__file__") == filename:
        _loaders[filename] = module_globals.get("__loader__"), module_globals.get("__name__", "")
    return filename, ""


def source(_thread: int, path: str) -> Reply:
    text = text_of(path)
    if isinstance(text, bytes):
        from importlib.util import decode_source

        text = decode_source(text)
    return {"text": text}


def lines(_thread: int, path: str) -> Reply:
    try:
        module = syntax.build(text_of(path), "exec", path)
    except (SyntaxError, ValueError) as error:
        raise QueryError(f"This Python cannot compile the file: {error}.") from None
    found = {line for code in syntax.with_nested(module) for _, _, line in code.co_lines() if line}
    return {"real_path": os.path.realpath(path), "lines": sorted(found)}


def modules(_thread: int) -> Reply:
    items = []
    for name, module in list(sys.modules.items()):
        # By its dict, since a lazy module would load on any attribute.
        if name.partition(".")[0] == "dapdbg" or not issubclass(type(module), type(sys)):
            continue
        members = object.__getattribute__(module, "__dict__")
        path, version = (
            value if type(value := members.get(key)) is str else ""
            for key in ("__file__", "__version__")
        )
        is_users = bool(path) and _runtime.owner_of(path) == "user"
        items.append({"name": name, "path": path, "version": version, "user_code": is_users})
    return {"items": items}


def text_of(path: str) -> str | bytes:
    """A file comes as bytes, so that the compiler reads its BOM and coding line."""
    if path == "<string>" and (command := process.command_text()) is not None:
        return command
    if os.path.isfile(path):
        try:
            return _runtime.read_file(path)
        except OSError as error:
            raise QueryError(f"Cannot read {path}: {error.strerror}.") from None
    loader, name = _loaders.get(path, (None, ""))
    if hasattr(loader, "get_source") and (text := loader.get_source(name)):
        return str(text)
    # Notebooks, doctest and code generators register their text here.
    if (linecache := sys.modules.get("linecache")) and (cached := linecache.getlines(path)):
        return "".join(cached)
    if path.startswith("<"):
        raise QueryError(f"Python keeps no source for {path}.")
    raise QueryError(
        f"There is no file {path} on {os.uname().nodename}. If it is elsewhere, set `pathMappings`."
    )
