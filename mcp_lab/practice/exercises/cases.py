"""What a check is written with: named cases, so that a failure can say which one it was.

A literal that is passed to one of these is translated. For a sentence with values, use `say`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

import anyio

from mcp_lab.notebook.errors import causes, headline
from mcp_lab.practice.exercises.rigged_equality import rigged_class
from mcp_lab.practice.exercises.sentences import as_sentence, say

if TYPE_CHECKING:
    from mcp.types import CallToolResult, ToolResultContent

    from mcp_lab.wire import Recording

ERAS = {say("the handshake era"): "legacy", say("the stateless era"): "auto"}
"""Each era's name, and the `mode` that gives it."""


class Failed(Exception):
    """The learner's code did not do what the exercise asks."""

    def __init__(self, problem: str, case: str = "", wire: "Recording | None" = None) -> None:
        super().__init__(problem)
        self.problem, self.case, self.wire = as_sentence(problem), as_sentence(case), wire


OPENED: ContextVar[list[tuple[str, "Recording | None"]]] = ContextVar("opened")
"""Each case that the running check has begun, so that a time-out can name the last."""


def as_failure(error: BaseException) -> Failed:
    cause = causes(error)[0]
    if isinstance(cause, Failed):
        return cause
    return Failed(say("It raised {error}", error=headline(cause)))


@contextmanager
def case(description: str, wire: "Recording | None" = None) -> Iterator[None]:
    """Name what is being tried. A failure inside shows this name, and the wire if given."""
    description = as_sentence(description)
    OPENED.get([]).append((description, wire))
    try:
        yield
    except Exception as error:
        failure = as_failure(error)
        if not failure.case:
            failure.case, failure.wire = description, wire
        raise failure from None


@contextmanager
def within(seconds: float, problem: str) -> Iterator[None]:
    """Fail with `problem` where a wrong answer would wait for ever."""
    with anyio.move_on_after(seconds) as scope:
        yield
    require(not scope.cancelled_caught, problem)


def expect(got: object, expected: object, what: str = say("the result")) -> None:
    require_honest(got)
    if not (got == expected):
        raise Failed(
            say(
                "Expected {what} to be {expected!r}, but it was {got!r}.",
                what=as_sentence(what),
                expected=expected,
                got=got,
            )
        )


def require(condition: object, problem: str) -> None:
    """Fail with `problem`, a sentence for the learner, unless the condition holds."""
    if not condition:
        raise Failed(problem)


def require_honest(value: object) -> None:
    """Fail if `==` or `in` would say nothing true of a learner's value. Call it before either."""
    if kind := rigged_class(value):
        raise Failed(
            say(
                "It gave a value of type `{kind}`, which decides for itself what it equals or"
                " contains. Give a plain value.",
                kind=kind.__name__,
            )
        )


def require_returned(value: object, kind: type, what: str) -> None:
    """Fail unless the answer returned a `kind`. `what` names it, as in "the server"."""
    what, found = as_sentence(what), type(value).__name__
    require(
        value is not None,
        say("Your function returned nothing. End it by returning {what}.", what=what),
    )
    require(
        isinstance(value, kind),
        say(
            "Your function returned a value of type `{kind}`. Return {what}.", kind=found, what=what
        ),
    )
    require_honest(value)


def text_of(result: "CallToolResult | ToolResultContent") -> str:
    """All the text in a tool's result."""
    return "\n".join(block.text for block in result.content if block.type == "text")
