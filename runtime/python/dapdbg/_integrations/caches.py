"""Caches that are keyed by a function's code.

A result that the user has had a hand in must not be served to a later run as that code's. It is
stored under a random key instead, as these libraries do for code that they cannot hash.
"""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from typing import Any

from dapdbg import _runtime
from dapdbg._base import frames
from dapdbg._state import alterations, needs
from dapdbg._state.integration import Integration


def adapt_datasets(integration: Integration) -> None:
    """A shard's file is named when it is complete, so that a job that then dies leaves no trap."""
    #: The count when each call under way began, by thread. A forked worker inherits them.
    began: dict[int, list[int]] = {}
    # For a call that is older than the debugger. A spawned worker is no older than its call.
    first = alterations.count()
    shard = needs.code_of(
        integration.need("Dataset._map_single", variables=("cache_file_name", "new_fingerprint"))
    )
    assert shard is not None

    def begin(*_call: object) -> None:
        began.setdefault(get_ident(), []).append(alterations.count())

    def end(*_call: object) -> int:
        return began[get_ident()].pop()

    def on_result(arguments: _runtime.Arguments, _keywords: object, result: Any) -> None:
        # What is made from the result is cached under its fingerprint too.
        if end() != alterations.count() and result is not arguments[0]:
            result._fingerprint = _random_key()

    def on_complete(*_call: object) -> None:
        caller = sys._getframe(1)
        earliest = min((count for each in list(began.values()) for count in each), default=first)
        if frames.site_of(caller.f_code) != frames.site_of(shard):
            return
        if earliest != alterations.count() and (path := frames.local(caller, "cache_file_name")):
            folder, name = os.path.split(path)
            if name.startswith(f"cache-{frames.local(caller, 'new_fingerprint')}"):
                other = os.path.join(folder, f"cache-{_random_key()}.arrow")
                frames.write_local(caller, "cache_file_name", other)
                _tell("`datasets` does not keep this result for later runs")
            else:
                _warn_of(path)

    integration.need("Dataset", fields=("_fingerprint",))
    for name in ("Dataset.map", "Dataset.filter"):
        integration.patch(name, "self", before=begin, after=on_result, failed=end)
    integration.patch("datasets.arrow_writer:ArrowWriter.finalize", before=on_complete)


def adapt_dataset_builder(integration: Integration) -> None:
    """`from_generator` and loading scripts read back what they wrote, by a name that is fixed."""
    began: dict[int, int] = {}

    def begin(arguments: _runtime.Arguments, _keywords: object) -> None:
        began[id(arguments[0])] = alterations.count()

    def end(arguments: _runtime.Arguments, *_outcome: object) -> None:
        if began.pop(id(arguments[0])) != alterations.count():
            _warn_of(arguments[0].cache_dir)

    integration.need("DatasetBuilder", fields=("cache_dir",))
    integration.patch(
        "DatasetBuilder.download_and_prepare",
        "self",
        before=begin,
        after=end,
        failed=lambda arguments, *_outcome: began.pop(id(arguments[0])),
    )


def adapt_joblib(integration: Integration) -> None:
    """`Memory` compares only a function's own source, and not that of what it calls."""
    began: dict[object, int] = {}
    salt = _random_key()

    def on_key(_arguments: object, _keywords: object, key: str) -> str | None:
        return f"{key}-{salt}" if alterations.has_edits else None

    def begin(arguments: _runtime.Arguments, _keywords: object) -> None:
        began.setdefault(arguments[1], alterations.count())

    def forget(arguments: _runtime.Arguments, *_outcome: object) -> None:
        began.pop(arguments[1], None)

    def on_storing(arguments: _runtime.Arguments, _keywords: object) -> _runtime.Arguments | None:
        function, key = arguments[1]
        if began.pop(arguments[1], 0) == alterations.count():
            return None
        _tell("`joblib.Memory` does not keep this result for later runs")
        return arguments[0], (function, f"{key}-{_random_key()}"), *arguments[2:]

    integration.patch("MemorizedFunc._get_args_id", convert=on_key)
    for kind in ("MemorizedFunc", "AsyncMemorizedFunc"):
        integration.patch(f"{kind}._call", "self", "call_id", before=begin, failed=forget)
    integration.patch("MemorizedFunc._after_call", "self", "call_id", prepare=on_storing)


def _random_key() -> str:
    return os.urandom(8).hex()


def _tell(what: str) -> None:
    _runtime.output("console", f"dapdbg: {what}, since the job was changed at a stop.\n", what)


def _warn_of(path: str) -> None:
    text = (
        f"dapdbg: the job was changed at a stop while {path} was being made. "
        "Delete it, or later runs will take it for their own code's result.\n"
    )
    _runtime.warn(text, text)
