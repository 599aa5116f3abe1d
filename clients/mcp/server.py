"""Serves the tools through the MCP SDK."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Awaitable, Callable

import anyio.to_thread
import dapdbg
from dapdbg.client.dap import DapError
from dapdbg.client.session import CommandError

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from .answer import NOTICE, Answer
from .tools import ANSWER_SECONDS, Tools

_INSTRUCTIONS = (
    "A debugger for Python jobs that reaches DataLoader workers, tf.data callbacks, pools and "
    "ranks, with no edit to the program. For an exception or a hang, start with `run` and no "
    f"breakpoint. For a slow loader, use `profile`. {NOTICE}"
)


def serve() -> None:
    """If this process is killed, its adapter sees the connection close and ends the job itself."""
    tools, turn = Tools(), threading.Lock()
    server = MCPServer(
        "dapdbg", instructions=_INSTRUCTIONS, version=dapdbg.__version__, log_level="WARNING"
    )
    for tool in tools.all():
        server.add_tool(
            _in_thread(tool, tools, turn), description=inspect.getdoc(tool), structured_output=False
        )
    try:
        server.run("stdio")
    finally:
        if turn.acquire(timeout=1):
            tools.end()


def _in_thread(
    tool: Callable[..., Answer], tools: Tools, turn: threading.Lock
) -> Callable[..., Awaitable[str]]:
    def call(cancelled: threading.Event, arguments: dict[str, object]) -> str:
        if not turn.acquire(timeout=ANSWER_SECONDS):
            raise ToolError("another call is still under way")
        try:
            if cancelled.is_set():
                return ""
            tools.cancelled = cancelled
            return str(tool(**arguments))
        except (CommandError, DapError) as error:  # Either may quote the program.
            raise ToolError(str(Answer().quote("It failed", [str(error)], width=1000))) from None
        finally:
            turn.release()

    @functools.wraps(tool)
    async def run(**arguments: object) -> str:
        cancelled = threading.Event()
        try:
            return await anyio.to_thread.run_sync(
                call, cancelled, arguments, abandon_on_cancel=True
            )
        finally:
            cancelled.set()

    return run
