"""Pickles a worker's value for a notebook, within a size, and without copying what is left out."""

from __future__ import annotations

import io
import pickle
import sys

from dapdbg._base.quiet import Ignoring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ARRAY_LIBRARIES = {"jax", "jaxlib", "numpy", "pyarrow", "tensorflow", "torch"}


class TooLarge(Exception):
    def __init__(self, most_bytes: int) -> None:
        super().__init__(f"it is larger than {most_bytes / 2**20:.0f} MB")


def dump(value: object, most_bytes: int) -> bytes:
    """Raises TooLarge, or whatever pickling the value does."""
    file = _Bounded(most_bytes)
    with Ignoring():
        _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)
    return file.getvalue()


class _Bounded(io.BytesIO):
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes

    def expect(self, size: int) -> None:
        if self.tell() + size > self._most_bytes:
            raise TooLarge(self._most_bytes)

    def write(self, data: Any, /) -> int:
        self.expect(memoryview(data).nbytes)
        return super().write(data)


class _Pickler(pickle.Pickler):
    def __init__(self, file: _Bounded, protocol: int) -> None:
        super().__init__(file, protocol)
        self._file = file

    def reducer_override(self, value: Any) -> Any:
        """An array makes a whole copy of itself before the first byte is written."""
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
