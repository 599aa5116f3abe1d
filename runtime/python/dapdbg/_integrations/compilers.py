"""Numba, Triton and TorchScript. A breakpoint in what they compile says how to make it fire."""

from __future__ import annotations

from types import FunctionType

from dapdbg import _runtime
from dapdbg._base import syntax
from dapdbg._integrations.compiled_code import CompiledCode
from dapdbg._state.integration import Integration


def adapt_numba(integration: Integration) -> None:
    # The first is for a function that comes from its cache, and the second for `vectorize`.
    entries: list[tuple[str, ...]] = [
        ("Dispatcher.__init__", "self", "py_func"),
        ("numba.core.bytecode:FunctionIdentity.from_function", "cls", "pyfunc"),
    ]
    _watch(integration, "Numba", "NUMBA_DISABLE_JIT=1", entries)


def adapt_triton(integration: Integration) -> None:
    _watch(integration, "Triton", "TRITON_INTERPRET=1", [("JITFunction.__init__", "self", "fn")])


def adapt_torchscript(integration: Integration) -> None:
    _watch(integration, "TorchScript", "PYTORCH_JIT=0", [("get_jit_def", "fn")])


def _watch(
    integration: Integration, compiler: str, switch: str, entries: list[tuple[str, ...]]
) -> None:
    """Each entry is a function, and its parameters up to the one that takes the user's."""
    compiled = CompiledCode()
    reason = f"{compiler} compiles this function. Run the job with {switch} to stop in it"

    def watch(path: str, *parameters: str) -> None:
        def on_function(arguments: _runtime.Arguments, _keywords: object) -> None:
            function = arguments[len(parameters) - 1]
            if isinstance(function := getattr(function, "__func__", function), FunctionType):
                for code in syntax.with_nested(function.__code__):
                    compiled.add(code)
                compiled.refuse_breakpoints(reason)

        integration.patch(path, *parameters, before=on_function)

    for entry in entries:
        watch(*entry)
    integration.follow_config(lambda: compiled.refuse_breakpoints(reason))
