"""Pickles a worker's value for a notebook, within a size, and without copying what is left out."""

from __future__ import annotations

import importlib
import io
import pickle
import sys
import time
from types import FunctionType, ModuleType

from dapdbg import _runtime
from dapdbg._base.quiet import Ignoring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ARRAY_LIBRARIES = {"jax", "jaxlib", "numpy", "pyarrow", "tensorflow", "torch"}
_HOOKS = ("__getstate__", "__reduce__", "__reduce_ex__")


class Refused(Exception):
    """The message says why, for the user."""


def dump(value: object, most_bytes: int) -> bytes:
    """Raises Refused, or whatever pickling the value does."""
    return _Pickler(_Bounded(most_bytes, float("inf"))).dumps(value)


def dump_unasked(value: object, most_bytes: int, deadline: float) -> bytes:
    """The same, but it runs none of the user's code, and gives up at a `time.monotonic()`."""
    return _WaryPickler(_Bounded(most_bytes, deadline)).dumps(value)


class _Bounded(io.BytesIO):
    def __init__(self, most_bytes: int, deadline: float) -> None:
        self._most_bytes = most_bytes
        self._deadline = deadline

    def expect(self, size: int) -> None:
        if self.tell() + size > self._most_bytes:
            raise Refused(f"it is larger than {self._most_bytes / 2**20:.0f} MB")
        if time.monotonic() > self._deadline:
            raise Refused("it takes too long to pickle")

    def write(self, data: Any, /) -> int:
        self.expect(memoryview(data).nbytes)
        return super().write(data)


class _Pickler(pickle.Pickler):
    def __init__(self, file: _Bounded) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._file = file

    def dumps(self, value: object) -> bytes:
        with Ignoring():
            self.dump(value)
        return self._file.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if type(value) is ModuleType and sys.modules.get(value.__name__) is value:
            return importlib.import_module, (value.__name__,)
        # An array makes a whole copy of itself before the first byte is written.
        homes = {str(kind.__module__).partition(".")[0] for kind in type(value).__mro__}
        if homes.isdisjoint(_ARRAY_LIBRARIES):
            return NotImplemented
        torch = sys.modules.get("torch")
        if torch and issubclass(type(value), torch.Tensor) and value.layout == torch.strided:
            size = value.numel() * value.element_size()
            self._file.expect(size)
            # A sample is often a view, whose pickle would hold the whole dataset.
            if value.untyped_storage().nbytes() > size or not value.is_leaf:
                return value.detach().clone().__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        elif hasattr(type(value), "nbytes") and type(size := value.nbytes) is int:
            self._file.expect(size)
        return NotImplemented


class _WaryPickler(_Pickler):
    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        # The copy's would close a descriptor of the notebook's, or remove the worker's files.
        if hasattr(kind, "__del__"):
            raise Refused(f"`{kind.__name__}` has a `__del__`")
        # One that drops a handle from `self.__dict__` itself would break the worker.
        for hook in _HOOKS:
            method = getattr(kind, hook, None)
            if type(method) is FunctionType and _is_users(method):
                raise Refused(f"`{kind.__name__}` has a `{hook}` of its own")
        return super().reducer_override(value)


def _is_users(function: FunctionType) -> bool:
    return _runtime.owner_of(function.__code__.co_filename) == "user"
