"""The libFuzzer target for log messages: a template compiles, or is refused as a SyntaxError.

No other error is reported once and then left alone. The template is never evaluated.
"""

import sys
import warnings

import atheris

with atheris.instrument_imports(include=["dapdbg._inspector.expressions"]):
    from dapdbg._inspector.expressions import log_message

SAMPLES = ("", "got {x!r:>3} and {{", "{ {x: 1}[x] }", "{'}'} {x=}")


def check(data, x=7):
    template = SAMPLES[len(data) % len(SAMPLES)] + data.decode(errors="replace")
    try:
        in_frame = log_message(template, sys._getframe())[0]
    except SyntaxError:
        return
    if "{" not in template and "}" not in template:
        assert in_frame(sys._getframe()) == template


warnings.simplefilter("ignore")
atheris.Setup(sys.argv, check)
atheris.Fuzz()
