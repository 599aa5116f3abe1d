"""What the kernel says of this process's threads."""

from __future__ import annotations

from dapdbg import _runtime


def thread_name(native_id: int | str) -> str:
    """Empty for a thread that has ended."""
    try:
        name = _runtime.read_file(f"/proc/self/task/{native_id}/comm")
    except OSError:
        return ""
    return name.decode(errors="replace").strip()
