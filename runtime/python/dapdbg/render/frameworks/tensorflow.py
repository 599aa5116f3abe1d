"""TensorFlow's tensors and variables. Only an eager one has values."""

from __future__ import annotations

import sys

from dapdbg.render.arrays import ArrayRenderer, Header
from dapdbg.render.frameworks.numpy import MOST_BYTES_TO_COPY, HostArrayRenderer
from dapdbg.render.reflect import instance_dict, type_name
from dapdbg.render.statistics import element_count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.renderer import RenderContext, Renderer

# Reading a string tensor copies every string, and their size is not known until then.
_MOST_STRINGS_IN_TEXT = 16


class _EagerRenderer(HostArrayRenderer):
    def header(self, value: Any) -> Header:
        # From "/job:localhost/replica:0/task:0/device:GPU:0".
        device = value.device.rpartition("device:")[2].lower().replace("cpu:0", "cpu")
        return Header(value.dtype.name, _dims(value), device, self._why_unreadable(value, device))

    def summary(self, value: Any, context: RenderContext, room: int) -> str:
        if value.dtype.name == "string" and element_count(value.shape) > _MOST_STRINGS_IN_TEXT:
            return ""
        return super().summary(value, context, room)

    def host_array(self, value: Any) -> Any:
        data = value._numpy()  # `numpy()` would copy it.
        return sys.modules["numpy"].array(data, dtype=object) if type(data) is bytes else data

    def _why_unreadable(self, value: Any, device: str) -> str:
        if not value.dtype.is_numpy_compatible or not value.shape.is_fully_defined():
            return "not read"
        if device != "cpu" and element_count(value.shape) * value.dtype.size > MOST_BYTES_TO_COPY:
            return "too large to copy from the device"
        return ""


class _VariableRenderer(_EagerRenderer):
    def host_array(self, value: Any) -> Any:
        return super().host_array(value.value())

    def _why_unreadable(self, value: Any, device: str) -> str:
        if type_name(type(instance_dict(value).get("_handle"))) != "EagerTensor":
            return "symbolic"
        return super()._why_unreadable(value, device)


class _HeaderOnlyRenderer(ArrayRenderer):
    def __init__(self, reason: str) -> None:
        self._reason = reason

    def header(self, value: Any) -> Header:
        return Header(value.dtype.name, _dims(value), "", self._reason)


def _dims(tensor: Any) -> Any:
    return None if tensor.shape.rank is None else tensor.shape.as_list()


RENDERERS: dict[str, Renderer] = {
    "EagerTensor": _EagerRenderer(),
    "BaseResourceVariable": _VariableRenderer(),
    "Tensor": _HeaderOnlyRenderer("symbolic"),
    "RaggedTensor": _HeaderOnlyRenderer("ragged"),
    "SparseTensor": _HeaderOnlyRenderer("sparse"),
}
