"""The catalogue of integrations. Each is loaded only once the program imports its library."""

from __future__ import annotations

import sys

from dapdbg._base import imports
from dapdbg._state.integration import Integration

_TASKS = "stops for a task's failure, and replay"
_FUNCTIONS = "stops for a function's failure, and replay"
_ALL = "the work in hand, stops for a failure, safe pauses, and replay"
_CHILDREN = "reports of killed children, and holding off `terminate` at a stop"
_RANKS = "holding off the end of stopped ranks when another fails"
_CACHE = "keeping results that an edit has touched out of the cache"
_CAPTURES = "knowing when a graph is captured, so do not look at device tensors meanwhile"
_COMPILED = "marking the breakpoints that compiled code cannot stop at"
_MOVED = "knowing a batch once it is on a device, where the trainer reads ahead"
_LIGHTNING = "strategies.launchers.subprocess_script"
_TF = "tensorflow.python"

# fmt: off
CATALOGUE = [Integration(*row) for row in (
    # Its name, the program's module that starts it, our function, and what the user gets from it.
    ("importlib", "_frozen_importlib", "stdlib.interpreter:adapt_imports",
     "support for any library that is imported from now on"),
    ("breakpoint()", "builtins", "stdlib.explicit_stops:adapt_builtin", "stops at `breakpoint()`"),
    ("pdb", "pdb", "stdlib.explicit_stops:adapt_pdb", "stops at `set_trace` and `post_mortem`"),
    ("sys.excepthook", "sys", "stdlib.uncaught:adapt_sys", "stops for uncaught exceptions"),
    ("sys.exit", "sys", "stdlib.uncaught:adapt_exit", "stops for an error that becomes an exit"),
    ("os._exit", "os", "stdlib.recorder_news:adapt_ends",
     "telling an end that the job meant from a kill, in a recording"),
    ("sys.modules", "_frozen_importlib", "stdlib.recorder_news:adapt_imports",
     "the versions and sources in the recording of a crash or a kill"),
    ("a worker's exit", "os", "stdlib.interpreter:adapt_profile_end",
     "the last half second of its profile"),
    ("sys.stdout", "sys", "stdlib.interpreter:adapt_streams", "`redirectOutput`"),
    ("threading", "threading", "stdlib.uncaught:adapt_threading", "stops for a thread's failure"),
    ("threading.Thread", "threading", "stdlib.interpreter:adapt_signal_stacks",
     "stops for an overflow of a thread's C stack"),
    ("multiprocessing.Process", "multiprocessing.util", "stdlib.uncaught:adapt_processes",
     "stopping for a process's failure before its children end"),
    ("traceback", "traceback", "stdlib.uncaught:adapt_traceback", "stops for a process's failure"),
    ("multiprocessing.spawn", "multiprocessing.spawn", "stdlib.handover:adapt",
     "the loader and epoch of a spawned worker"),
    ("multiprocessing.popen_fork", "multiprocessing.popen_fork", "stdlib.children:adapt",
     _CHILDREN),
    ("multiprocessing.popen_forkserver", "multiprocessing.popen_forkserver",
     "stdlib.children:adapt_forkserver", "reports of killed children"),
    ("multiprocessing.Queue", "multiprocessing.queues", "stdlib.queues:adapt_queue",
     "stops for an item that cannot be pickled"),
    ("multiprocessing.reduction", "multiprocessing.reduction", "stdlib.queues:adapt_pickler",
     "naming the attribute that cannot be pickled"),
    ("asyncio", "asyncio.base_events", "stdlib.event_loops:adapt",
     "stops for the failure of a task that nothing awaits"),
    ("multiprocessing.Pool", "multiprocessing.pool", "stdlib.pools:adapt_pool", _TASKS),
    ("concurrent.futures", "concurrent.futures._base", "stdlib.pools:adapt_futures",
     "stops for the failure of an initializer or a callback"),
    ("ThreadPoolExecutor", "concurrent.futures.thread", "stdlib.pools:adapt_thread_executor",
     _TASKS),
    ("ProcessPoolExecutor", "concurrent.futures.process", "stdlib.pools:adapt_process_executor",
     _TASKS),
    ("os.fork", "os", "stdlib.interpreter:adapt_fork", "keeping its own threads out of warnings")
    if sys.version_info >= (3, 12) else
    ("greenlet", "greenlet", "stdlib.interpreter:adapt_greenlet", "deep recursion in greenlets"),

    ("torch.utils.data", "torch.utils.data.dataloader", "torch.dataloader:adapt",
     "a DataLoader's samples and batches, stops for its workers' failures, and replay"),
    ("DataLoader(timeout=)", "torch.utils.data.dataloader", "torch.loader_pauses:adapt",
     "leaving stops out of the time-out, and naming the awaited worker"),
    ("DataLoader's lost batches", "torch.utils.data.dataloader", "torch.lost_batches:adapt",
     "stops for an exit or a `StopIteration` in a dataset, and naming a batch that is not sent"),
    ("DataLoader's duplicates", "torch.utils.data.dataloader", "torch.duplicates:adapt",
     "the `duplicateData` filter"),
    ("DataLoader's signal handlers", "torch.utils.data.dataloader",
     "torch.dataloader:adapt_signal_handlers", "stops for a crash in a worker's first second"),
    ("DataLoader's random state", "torch.utils.data.dataloader", "torch.bookmarks:adapt",
     "recording what `dapdbg replay` needs"),
    ("DataLoader's replay", "torch.utils.data.dataloader", "torch.replayed_pass:adapt",
     "going straight to a recording's failure"),
    ("get_worker_info", "torch.utils.data.dataloader", "torch.other_loaders:adapt",
     "naming the workers of other loaders"),
    ("StatefulDataLoader", "torchdata.stateful_dataloader.stateful_dataloader",
     "torchdata:adapt_loader", "its workers' names and batches, and safe pauses"),
    ("torchdata.nodes", "torchdata.nodes.map", "torchdata:adapt_nodes",
     "a `ParallelMapper`'s workers and items, and replay"),
    ("torch.autograd", "torch.autograd", "torch.autograd:adapt",
     "stops for the failure of a backward function"),
    ("torch.cuda.graph", "torch.cuda.graphs", "torch.cuda_graphs:adapt_cuda", _CAPTURES),
    ("torch.accelerator.Graph", "torch.accelerator.graphs", "torch.cuda_graphs:adapt_accelerator",
     _CAPTURES),
    ("torch.compile", "torch._dynamo.convert_frame", "torch.dynamo:adapt",
     "breakpoints in compiled code"),
    ("torch.distributed", "torch.distributed.distributed_c10d", "torch.process_groups:adapt",
     "leaving stops out of gloo's time-out"),
    ("TorchScript", "torch.jit.frontend", "compilers:adapt_torchscript", _COMPILED),
    ("torchrun", "torch.distributed.elastic.multiprocessing.api", "torch.torchrun:adapt", _RANKS),
    ("lightning", f"lightning.fabric.{_LIGHTNING}", "lightning:adapt", _RANKS),
    ("lightning's batches", "lightning.fabric.utilities.apply_func", "trainers:adapt_lightning",
     _MOVED),
    ("accelerate", "accelerate.utils.operations", "trainers:adapt_accelerate", _MOVED),
    ("lightning_fabric", f"lightning_fabric.{_LIGHTNING}", "lightning:adapt", _RANKS),

    ("AutoGraph", f"{_TF}.autograph.pyct.loader", "tensorflow.autograph:adapt",
     "breakpoints in the functions that it rewrites"),
    ("tf.data", f"{_TF}.data.ops.structured_function", "tensorflow.tracing:adapt",
     "`eagerTfData`"),
    ("tf.data ops", f"{_TF}.data.ops.dataset_ops", "tensorflow.op_sites:adapt",
     "the line that made a failed op"),
    ("tf.py_function", f"{_TF}.ops.script_ops", "tensorflow.callbacks:adapt",
     "stops for a callback's failure, and replay"),

    ("datasets.map", "datasets.arrow_dataset", "hugging_face.maps:adapt",
     "the row in hand, stops for a worker's failure, and replay"),
    ("datasets' streams", "datasets.iterable_dataset", "hugging_face.streams:adapt",
     "the shard and row in hand, stops for a failure in `map`, and replay"),
    ("webdataset", "webdataset", "webdataset.stages:adapt",
     "the shard and key in hand, replay, and skipping a record"),
    ("datasets' cache", "datasets.arrow_dataset", "caches:adapt_datasets", _CACHE),
    ("datasets' builders", "datasets.builder", "caches:adapt_dataset_builder", _CACHE),
    ("joblib.Memory", "joblib.memory", "caches:adapt_joblib", _CACHE),
    ("joblib.Parallel", "joblib.parallel", "joblib:adapt", _ALL),
    ("scikit-learn", "sklearn.model_selection._validation", "joblib:adapt_scikit_learn",
     "stops for a fit that fails in a search or a cross-validation"),
    ("keras.PyDataset", "keras.src.trainers.data_adapters.py_dataset_adapter", "keras:adapt",
     "the batch in hand, and replay with no workers"),
    ("polars", "polars", "polars:adapt", _FUNCTIONS),
    ("polars' advice", "polars._utils.udfs", "polars:adapt_advice",
     "showing it your function itself, in place of a wrapper"),
    ("duckdb", "duckdb", "duckdb:adapt", _FUNCTIONS),
    ("grain", "grain", "grain:adapt", "the sample in hand, stops for a failure, and replay"),
    ("grain's workers", "grain._src.python.dataset.transformations.process_prefetch",
     "grain:adapt_workers", "their names, and holding off their end at a stop"),
    ("numba", "numba.core.dispatcher", "compilers:adapt_numba", _COMPILED),
    ("triton", "triton.runtime.jit", "compilers:adapt_triton", _COMPILED),
    ("jax.debug", "jax._src.debugger.cli_debugger", "jax:adapt", "stops at its `breakpoint()`"),
    ("multiprocess.Pool", "multiprocess.pool", "stdlib.pools:adapt_pool", _TASKS),
    ("multiprocess.popen_fork", "multiprocess.popen_fork", "stdlib.children:adapt", _CHILDREN),
    ("dask.distributed", "distributed.worker", "dask:adapt_worker", _TASKS),
    ("dask.local", "dask.local", "dask:adapt_local", "stops for a task's failure"),
    ("ray", "ray._private.function_manager", "ray:adapt", "stops for a task's failure"),
    ("ray.data functions", "ray.cloudpickle.cloudpickle", "ray_data:adapt", _FUNCTIONS),
    ("ray.data", "ray.data._internal.planner.plan_udf_map_op", "ray_data:adapt_tasks",
     "the operator and the block in hand"),
    ("cloudpickle", "cloudpickle.cloudpickle", "cloudpickle:adapt",
     "breakpoints in functions that are sent by value"),
    ("click", "click.core", "click:adapt", "stops for an error that becomes an exit"),
    ("tblib", "tblib", "tblib:adapt", "keeping rebuilt tracebacks from hitting breakpoints"),
)]
# fmt: on


def install() -> None:
    for order, integration in enumerate(CATALOGUE):
        integration.order = order
        _activate_on_import(integration)


def announce() -> None:
    """Tells a session that this process has just joined which of them are off."""
    for integration in CATALOGUE:
        integration.announce()


def uninstall() -> None:
    for integration in CATALOGUE:
        integration.undo()


def _activate_on_import(integration: Integration) -> None:
    def adapt(itself: Integration) -> None:
        module, _, function = itself.adapter.partition(":")
        getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)(itself)

    def activate() -> None:
        if integration.status == "waiting":
            integration.activate(adapt)

    imports.when_imported(integration.module, activate)
