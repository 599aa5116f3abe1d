"""Brings processes that dapdbg did not start into one session."""

from __future__ import annotations

import os
from typing import Any

from dapdbg._base.addresses import spell_address


def dask_plugin(address: int | tuple[str, int] | None = None) -> Any:
    """For `client.register_plugin`: makes every Dask worker, present or future, join a session.

    By default it is the session of this process. DAPDBG_TOKEN goes along.
    """
    base: Any = __import__("distributed").WorkerPlugin
    variables = _invitation(address)

    # It is local so that it is pickled whole: the scheduler need not have dapdbg.
    class Join(base):  # type: ignore[misc]
        name = "dapdbg"

        def setup(self, worker: object) -> None:
            import dapdbg

            dapdbg.join(variables["DAPDBG_LINK"], token=variables.get("DAPDBG_TOKEN"))

    return Join()


def ray_runtime_env(address: int | tuple[str, int] | None = None) -> dict[str, Any]:
    """For `ray.init(runtime_env=...)`: makes the Ray job's workers join a session.

    By default it is the session of this process. DAPDBG_TOKEN goes along.
    """
    hook = "dapdbg.bootstrap.start"
    return {"env_vars": _invitation(address), "worker_process_setup_hook": hook}


def _invitation(address: int | tuple[str, int] | None) -> dict[str, str]:
    link = os.environ.get("DAPDBG_ADDRESS") if address is None else spell_address(address)
    if link is None:
        raise RuntimeError("this process's job has no port: call dapdbg.listen(), or give one")
    host, _, port = link.rpartition(":")
    if host in ("0.0.0.0", "[::]"):
        link = f"{os.uname().nodename}:{port}"
    token = os.environ.get("DAPDBG_TOKEN")
    return {"DAPDBG_LINK": link, **({"DAPDBG_TOKEN": token} if token else {})}
