"""PyTorch tensors and modules.

Tensors are read with PyTorch's own operations, since `Tensor.numpy()` makes a tensor's storage
impossible to resize from then on.
"""

from __future__ import annotations

import sys

from dapdbg._state.cuda_captures import Reading
from dapdbg.render import cuda
from dapdbg.render.arrays import NOT_READ, ArrayRenderer, Header, folded
from dapdbg.render.attributes import attribute_row, property_row
from dapdbg.render.containers import position_of
from dapdbg.render.objects import ObjectRenderer
from dapdbg.render.reflect import class_attribute, instance_dict, is_a
from dapdbg.render.statistics import MOST_VALUES_SHOWN, SMALLEST_CHUNK, summarize, values_text
from dapdbg.render.text import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dapdbg.render.budget import Budget
    from dapdbg.render.model import Child
    from dapdbg.render.renderer import RenderContext, Renderer

# The most elements that are copied from a device to print them.
_MOST_PRINTED = 1 << 22

_SIGNED_OR_BYTE = ("bool", "uint8", "int8", "int16", "int32", "int64")


class _TensorRenderer(ArrayRenderer):
    writable = True

    def header(self, value: Any) -> Header:
        with _without_subclass_hooks():
            dtype = str(value.dtype).removeprefix("torch.")
            dims = None if value.is_nested or _is_uninitialized(value) else value.shape
            return Header(dtype, dims, str(value.device), _why_unreadable(value))

    def summary(self, value: Any, context: RenderContext, room: int) -> str:
        with _without_subclass_hooks():
            tensor = _ready(value, context)
            if tensor.ndim == 0:
                return context.brief(_numbers(tensor.reshape(1))[0], room)
            if tensor.numel() <= MOST_VALUES_SHOWN:
                return values_text(_as_list(tensor))
            text = _statistics(tensor, context.budget)
            return f"abs {text}" if tensor.is_complex() and text.startswith("min") else text

    def printout(self, value: Any) -> str:
        with _without_subclass_hooks():
            if value.is_cuda:  # There `repr` would run kernels, and allocate.
                is_small = value.numel() <= _MOST_PRINTED
                return repr(cuda.to_host(value.detach())) if is_small else "Print a slice of it."
        return repr(value)

    def rows(self, value: Any, context: RenderContext, start: int, stop: int) -> list[Any]:
        with _without_subclass_hooks():
            part = _ready(value, context)[start:stop]
            return _numbers(part) if part.ndim == 1 else [part[at] for at in range(stop - start)]

    def named(self, value: Any, context: RenderContext) -> list[Child]:
        with _without_subclass_hooks():
            shown = [*self.leading_rows(value), attribute_row("requires_grad", value.requires_grad)]
        # Reading these can warn, or rebuild a view's place in the autograd graph.
        lazy = [property_row(value, "grad"), property_row(value, "grad_fn", read_only=True)]
        return folded(value, shown + lazy)

    def assign(self, value: Any, name: str, new_value: object) -> None:
        if name.isdecimal():
            value.detach()[position_of(name, self.length(value))] = new_value
        else:
            super().assign(value, name, new_value)


class _StorageRenderer(ObjectRenderer):
    """Its `repr` reads each element, and uses up a warning that PyTorch gives only once."""

    def text(self, value: Any, context: RenderContext, room: int) -> str:
        storage = instance_dict(value).get("_untyped_storage", value)
        return f"{self.type_name(value)} {storage.device}  {counted(storage.nbytes(), 'byte')}"


class _ModuleRenderer(ObjectRenderer):
    """A module keeps its members in private dicts, and serves them through `__getattr__`."""

    def named(self, value: Any, context: RenderContext) -> list[Child]:
        own = instance_dict(value)
        members = [
            attribute_row(name, member)
            for table in ("_modules", "_parameters", "_buffers")
            if is_a(own.get(table), dict)
            for name, member in list(own[table].items())
        ]
        return folded(value, members)

    def assign(self, value: Any, name: str, new_value: object) -> None:
        setattr(value, name, new_value)


def _without_subclass_hooks() -> Any:
    return sys.modules["torch"]._C.DisableTorchFunction()


def _is_uninitialized(tensor: Any) -> bool:
    return is_a(tensor, sys.modules["torch.nn.parameter"].UninitializedTensorMixin)


def _why_unreadable(tensor: Any) -> str:
    torch = sys.modules["torch"]
    hook = "__torch_dispatch__"
    if class_attribute(type(tensor), hook) is not class_attribute(torch.Tensor, hook):
        return type(tensor).__name__  # Fake, distributed and the like: its operations are Python.
    if _is_uninitialized(tensor):
        return "uninitialized"
    if tensor.is_meta:
        return "no data"
    if tensor.device.type not in ("cpu", "cuda"):  # On a lazy device, reading runs the graph.
        return "not read"
    if tensor.is_cuda and (reason := cuda.why_unusable()):
        return NOT_READ + reason
    if tensor.is_nested:
        return "nested"
    if tensor.layout is not torch.strided:
        return str(tensor.layout).removeprefix("torch.")
    if tensor.is_quantized:
        return "quantized"
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        return "inside a torch.func transform"
    if torch._is_functional_tensor(tensor):
        return "symbolic"
    if tensor.numel() and not has_storage(tensor):
        return "storage freed"
    return ""


def has_storage(tensor: Any) -> bool:
    """FSDP shrinks the storage under a tensor to nothing, and reading that tensor would crash."""
    needed = (tensor.storage_offset() + cuda.span_of(tensor)) * tensor.element_size()
    return bool(tensor.untyped_storage().nbytes() >= needed)


def _ready(tensor: Any, context: RenderContext) -> Any:
    """A view outside the autograd graph, once the stopped thread's queued work has written it."""
    if tensor.is_cuda and context.queued_work is not None:
        context.queued_work.wait()
    return tensor.detach()


def _statistics(tensor: Any, budget: Budget) -> str:
    torch = sys.modules["torch"]
    tensor = tensor.permute(sorted(range(tensor.ndim), key=tensor.stride, reverse=True))
    if tensor.is_cuda and budget.unlimited and (chunk_size := cuda.device_chunk_size(tensor)):
        return _scan_on_device(tensor, chunk_size, budget)
    return summarize(torch, tensor, lambda it: _as_real(cuda.to_host(it)), SMALLEST_CHUNK, budget)


def _scan_on_device(tensor: Any, chunk_size: int, budget: Budget) -> str:
    def as_real(chunk: Any) -> Any:
        reading.renew()
        return _as_real(chunk)

    with Reading() as reading:
        return summarize(sys.modules["torch"], tensor, as_real, chunk_size, budget)


def _as_list(tensor: Any) -> list[Any]:
    values: list[Any] = cuda.to_host(tensor).resolve_conj().resolve_neg().tolist()
    return values


def _numbers(vector: Any) -> list[Any]:
    numbers = _as_list(vector)
    if not vector.is_floating_point() or vector.element_size() == 8:
        return numbers
    return [_shortest(number) for number in numbers]


def _shortest(number: float) -> float:
    """The shortest decimal for a 32-bit float: 0.1, not 0.10000000149011612."""
    single = memoryview(bytearray(4)).cast("f")
    for digits in (6, 7, 8, 9):
        single[0] = rounded = float(f"{number:.{digits}g}")
        if single[0] == number:
            return rounded
    return number


def _as_real(chunk: Any) -> Any:
    if chunk.is_complex():
        return chunk.abs()
    if chunk.is_floating_point():
        return chunk if chunk.element_size() >= 4 else chunk.float()
    if str(chunk.dtype).removeprefix("torch.") in _SIGNED_OR_BYTE:
        return chunk
    # The wider unsigned types have almost no operations.
    return chunk.double() if chunk.element_size() == 8 else chunk.long()


RENDERERS: dict[str, Renderer] = {
    "Tensor": _TensorRenderer(),
    "Module": _ModuleRenderer(),
    "TypedStorage": _StorageRenderer(),
    "UntypedStorage": _StorageRenderer(),
}
