class QueryError(Exception):
    """A question that cannot be answered. The message is for the user, as it stands."""


class Cancelled(BaseException):
    """Raised in an evaluation that nobody waits for. `except Exception` does not swallow it."""


def summarize(error: BaseException) -> str:
    """`Type: message`, whatever the exception's `__str__` does."""
    message = message_of(error)
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def message_of(error: BaseException) -> str:
    try:
        return str(error)[:20_000]
    except Exception:
        return "(its __str__ failed)"
