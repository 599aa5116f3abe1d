"""`dapdbg mcp` through the SDK's own client, without the `await`s."""

import contextlib
import sys

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client
        self.answers = []

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def start(self, tool, **arguments):
        """Returns a future, whose `cancel` cancels the call."""
        return self._portal.start_task_soon(self._client.call_tool, tool, arguments)

    def call(self, tool, is_error=False, **arguments):
        result = self.start(tool, **arguments).result()
        (text,) = (each.text for each in result.content)
        assert result.is_error == is_error, text
        self.answers.append(text)
        return text

    def refusal(self, tool, **arguments):
        return self.call(tool, is_error=True, **arguments)


@contextlib.contextmanager
def agent_of(debug):
    """The server runs on pytest's interpreter, which has the SDK."""
    server = StdioServerParameters(
        command=debug.command[0],
        args=["mcp"],
        env={**debug.environment, "DAPDBG_PYTHON": sys.executable},
        cwd=debug.folder,
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as it:
        yield Agent(portal, it)
