"""What the runtime changes in the standard library, one concern a module."""

import sys

from dapdbg import _runtime
from dapdbg._base.imports import when_imported


def install() -> None:
    from dapdbg._integrations.stdlib import explicit_stops, redirect, uncaught

    explicit_stops.install()
    redirect.install()
    uncaught.install()
    if sys.version_info >= (3, 12):
        from dapdbg._integrations.stdlib import fork_warning

        fork_warning.install()
    else:
        when_imported("greenlet", lambda _module: _runtime.expect_greenlets())
