"""What a worker has begun lately, in shared memory that outlives it.

An `Intercept` writes an entry for each sample, with no Python code and no allocation.
runtime/engine/journal.hpp has the layout.
"""

from __future__ import annotations

import mmap
import os

SAMPLE, ITEM, BATCH = 1, 2, 3

_HEADER, _ENTRY, _ENTRIES = 3, 4, 255
_SIZE = 8 * (_HEADER + _ENTRY * _ENTRIES)
#: The place in the header of the batch's number, and that of the number of its first item.
_BATCH_NUMBER, _NEXT_ITEM = 1, 2


class Journal:
    """The parent's side."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        #: By which a worker opens it, however it was started.
        self.address = f"/proc/{os.getpid()}/fd/{descriptor}", os.fstat(descriptor).st_ino

    def last(self) -> tuple[int, int, int] | None:
        """The latest entry's stage, batch and number. An unknown number is negative."""
        numbers = memoryview(os.pread(self._descriptor, _SIZE, 0)).cast("q")
        at = _HEADER + _ENTRY * ((numbers[0] - 1) % _ENTRIES)
        return (numbers[at + 1], numbers[at + 2], numbers[at + 3]) if numbers[0] else None

    def __del__(self, close: object = os.close) -> None:
        try:
            close(self._descriptor)  # type: ignore[operator]
        except OSError:
            pass


def create() -> Journal | None:
    # Not `memfd_create`, which conda's builds of Python lack.
    path = f"/dev/shm/dapdbg-{os.urandom(8).hex()}"
    try:
        journal = Journal(descriptor := os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600))
        os.unlink(path)
        # Written now, since a write to the mapping would be fatal once /dev/shm is full.
        return journal if os.write(descriptor, bytes(_SIZE)) == _SIZE else None
    except OSError:
        return None


def open_for_writing(path: str, inode: int) -> memoryview | None:
    try:
        with open(path, "r+b", buffering=0) as file:
            if os.fstat(file.fileno()).st_ino == inode:
                return memoryview(mmap.mmap(file.fileno(), _SIZE)).cast("q")
    except (OSError, ValueError):
        pass
    return None


def begin_batch(journal: memoryview, number: int, first_item: int) -> None:
    journal[_BATCH_NUMBER], journal[_NEXT_ITEM] = number, first_item
