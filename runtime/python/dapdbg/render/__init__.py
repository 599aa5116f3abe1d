"""Shows the debugged program's values without changing them.

This runs inside the program, at a stop that may be in the middle of an import and in a folder that
shadows the standard library. So it imports nothing that a bare interpreter has not loaded already.
"""

from dapdbg.render.listing import assign, children, describe, describe_all
from dapdbg.render.model import Child, Description
from dapdbg.render.registry import register_renderer

__all__ = [
    "Child",
    "Description",
    "assign",
    "children",
    "describe",
    "describe_all",
    "register_renderer",
]
