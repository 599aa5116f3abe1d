"""`dapdbg mcp`. Only server.py needs the SDK, which is an optional extra."""

from __future__ import annotations

import argparse
import sys


def main(arguments: list[str]) -> int:
    purpose = "Serves the debugger to a coding agent, by MCP on standard input and output."
    argparse.ArgumentParser("dapdbg mcp", description=purpose).parse_args(arguments)
    try:
        from . import server
    except ImportError as error:
        print(
            f"dapdbg: cannot load the MCP SDK ({error}). It needs Python 3.11 or later, and "
            f"`{sys.executable} -m pip install 'mcp>=2.4,<3'`, which is dapdbg's extra `mcp`.",
            file=sys.stderr,
        )
        return 1
    try:
        server.serve()
    except KeyboardInterrupt:
        return 130
    return 0
