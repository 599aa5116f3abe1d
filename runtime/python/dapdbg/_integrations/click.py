"""click exits only after it has handled a command's error, so `sys.exit` no longer sees that."""

from __future__ import annotations

import sys

from dapdbg import _runtime
from dapdbg._base import frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dapdbg._runtime import Arguments
    from dapdbg._state.integration import Integration


def adapt(integration: Integration) -> None:
    main = frames.site_of(integration.need("Command.main", variables=("standalone_mode",)).__code__)
    converted = integration.need("ClickException"), EOFError

    def on_left(arguments: Arguments, _keywords: object, is_suppressed: object) -> None:
        error, caller = arguments[2], sys._getframe().f_back
        if is_suppressed or caller is None or not isinstance(error, converted):
            return
        if frames.site_of(caller.f_code) == main and frames.local(caller, "standalone_mode"):
            from dapdbg._pipeline import exits

            exits.report_conversion(error, caller)

    parameters = ("self", "exc_type", "exc_value")
    integration.patch("Context.__exit__", *parameters, when=_runtime.is_observed, after=on_left)
