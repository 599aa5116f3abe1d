import pytest

pytest.register_assert_rewrite("harness")

from harness import ANY_ONE, Debug  # noqa: E402


@pytest.fixture
def python():
    """The interpreter under test. `every_python` and `both_backends` override it."""
    return ANY_ONE


@pytest.fixture
def debug(python, tmp_path):
    with Debug(python, tmp_path) as running:
        yield running
