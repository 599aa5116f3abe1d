import signal

import pytest

pytest.register_assert_rewrite("harness")

from harness import ANY_ONE, Debug  # noqa: E402


def pytest_configure():
    """`&` and nohup ignore these signals, which the programs under test would inherit."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)  # A handler is not inherited.


@pytest.fixture
def python():
    """The interpreter under test. `every_python` and `both_backends` override it."""
    return ANY_ONE


@pytest.fixture
def debug(python, tmp_path):
    with Debug(python, tmp_path) as running:
        yield running
