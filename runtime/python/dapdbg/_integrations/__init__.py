"""Knowledge of frameworks. A module here is loaded only once the program imports its framework."""

from __future__ import annotations

from dapdbg import _runtime
from dapdbg._base.imports import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: The program's module, then ours and its function that takes the program's.
_ADAPTERS = [
    ("cloudpickle.cloudpickle", "cloudpickle", "adapt"),
    ("distributed.worker", "dask", "adapt"),
    ("dask.local", "dask_local", "adapt"),
    ("tblib", "tblib", "adapt"),
    ("lightning.fabric.strategies.launchers.subprocess_script", "lightning", "adapt"),
    ("lightning_fabric.strategies.launchers.subprocess_script", "lightning", "adapt"),
    ("ray._private.function_manager", "ray", "adapt"),
    ("torch.distributed.distributed_c10d", "torch.process_groups", "adapt"),
    ("torch.distributed.elastic.multiprocessing.api", "torch.torchrun", "adapt"),
    ("torch.utils.data.dataloader", "torch.loader_pauses", "adapt"),
    ("tensorflow.python.autograph.pyct.loader", "tensorflow.autograph", "adapt_loader"),
    ("tensorflow.python.data.ops.structured_function", "tensorflow.tracing", "adapt_tracing"),
    ("tensorflow.python.data.ops.structured_function", "tensorflow.op_sites", "adapt_tracing"),
    ("tensorflow.python.data.ops.dataset_ops", "tensorflow.op_sites", "adapt_datasets"),
    ("tensorflow.python.ops.script_ops", "tensorflow.callbacks", "adapt"),
    ("torch.utils.data.dataloader", "torch.loaders", "adapt"),
    ("torch.utils.data.dataloader", "torch.fetchers", "adapt"),
    ("torch.utils.data.dataloader", "torch.batches", "adapt"),
    ("torch.autograd", "torch.autograd", "adapt"),
    ("torch.cuda.graphs", "torch.cuda_graphs", "adapt"),
    ("torch.accelerator.graphs", "torch.cuda_graphs", "adapt"),
    ("torch._dynamo.convert_frame", "torch.dynamo", "adapt"),
    ("concurrent.futures._base", "stdlib.pools", "adapt_futures"),
    ("concurrent.futures.thread", "stdlib.pools", "adapt_thread_executor"),
    ("concurrent.futures.process", "stdlib.pools", "adapt_process_executor"),
    ("multiprocessing.pool", "stdlib.pools", "adapt_pool"),
    ("multiprocess.pool", "stdlib.pools", "adapt_pool"),
    ("multiprocessing.popen_fork", "stdlib.children", "adapt"),
    ("multiprocessing.popen_forkserver", "stdlib.children", "adapt"),
    ("multiprocess.popen_fork", "stdlib.children", "adapt"),
    ("datasets.arrow_dataset", "hugging_face", "adapt"),
]


def install() -> None:
    for theirs, ours, function in _ADAPTERS:
        _adapt_on_import(theirs, ours, function)


def _adapt_on_import(theirs: str, ours: str, function: str) -> None:
    def adapt(module: Any) -> None:
        try:
            getattr(__import__(f"{__name__}.{ours}", fromlist=[function]), function)(module)
        except Exception as error:
            warning = (
                f"dapdbg does not recognise this version of {theirs} ({error!r}), "
                "and debugs it as plain Python.\n"
            )
            _runtime.output("console", warning, theirs)

    when_imported(theirs, adapt)
