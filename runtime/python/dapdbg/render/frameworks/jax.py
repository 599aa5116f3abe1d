"""JAX's arrays, and the tracers that stand for them under `jit`, `grad` and `vmap`."""

from __future__ import annotations

import sys

from dapdbg.render.arrays import ArrayRenderer, Header
from dapdbg.render.frameworks.numpy import MOST_BYTES_TO_COPY, HostArrayRenderer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.renderer import Renderer


class _ArrayRenderer(HostArrayRenderer):
    def header(self, value: Any) -> Header:
        devices = list(value.sharding.device_set)
        platform = devices[0].platform
        if len(devices) > 1:
            device = f"{platform}×{len(devices)}"
        else:
            device = "cpu" if platform == "cpu" else f"{platform}:{devices[0].id}"
        return Header(str(value.dtype), value.shape, device, _why_unreadable(value, device))

    def host_array(self, value: Any) -> Any:
        return sys.modules["numpy"].asarray(value)


class _TracerRenderer(ArrayRenderer):
    def header(self, value: Any) -> Header:
        return Header(str(value.aval.dtype), value.aval.shape, "", "traced")


def _why_unreadable(array: Any, device: str) -> str:
    if array.is_deleted():
        return "deleted"
    if not array.is_fully_addressable:
        return "partly on other hosts"
    if device != "cpu" and array.nbytes > MOST_BYTES_TO_COPY:
        return "too large to copy from the device"
    return ""


RENDERERS: dict[str, Renderer] = {"ArrayImpl": _ArrayRenderer(), "Tracer": _TracerRenderer()}
