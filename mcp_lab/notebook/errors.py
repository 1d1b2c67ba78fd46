"""Finding the exceptions that matter inside the ones that task groups raise."""


class Explained(Exception):
    """A slip in what a learner typed. The message says it all, so a cell shows no traceback."""


def causes(error: BaseException) -> list[BaseException]:
    """The exceptions inside an exception group, however deep; any other exception by itself."""
    if isinstance(error, BaseExceptionGroup):
        return [cause for inner in error.exceptions for cause in causes(inner)]
    return [error]


def origin(error: BaseException) -> BaseException:
    """The exception that started a `raise ... from` chain."""
    seen = []
    error = causes(error)[0]
    while error.__cause__ is not None and error not in seen:
        seen.append(error)
        error = causes(error.__cause__)[0]
    return error


def headline(error: BaseException) -> str:
    """An exception's type and message, as on the last line of a traceback."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")
