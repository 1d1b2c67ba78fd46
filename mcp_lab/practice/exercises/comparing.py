"""Checking a pure function against the solution, on inputs that nobody picked."""

import inspect
from collections.abc import Callable
from random import Random
from typing import Any

from mcp_lab.notebook.errors import headline
from mcp_lab.practice.exercises.cases import Failed, case, require_honest
from mcp_lab.practice.exercises.catalog import find
from mcp_lab.practice.exercises.sentences import Sentence, joined, say

Function = Callable[..., Any]


def solution(exercise_id: str, **names: Any) -> Function:
    """An exercise's solution. `names` are the globals that its lesson would have defined."""
    exercise = find(exercise_id)
    exec(compile(exercise.solution, f"<solution {exercise_id}>", "exec"), names)
    function: Function = names[exercise.answer]
    return function


async def compare(
    answer: Function,
    reference: Function,
    generate: Callable[[Random, int], tuple[Any, ...]],
    *,
    view: Function = lambda result: result,
    show: Function = lambda *arguments: ", ".join(map(repr, arguments)),
    sizes: int = 8,
    tries: int = 25,
) -> None:
    """Fail on the smallest generated input for which the two functions differ.

    `generate(random, size)` makes the arguments, and makes equal ones again from an equal `random`,
    so that neither function sees what the other did to its own. Results are compared through
    `view`, and exceptions by type. `show` describes the arguments to the learner.
    """
    for size in range(sizes):
        failures = []
        for attempt in range(tries):
            seed = size * tries + attempt
            arguments = generate(Random(seed), size)
            try:
                with case(_described(show(*arguments))):
                    expected = await _outcome(reference, generate(Random(seed), size), view)
                    _require_same(await _outcome(answer, arguments, view), expected)
            except Failed as failure:
                failures.append(failure)
        if failures:
            raise min(failures, key=lambda failure: len(failure.case))


def _described(shown: str) -> str:
    """Values go in a code span, and a description in words does not."""
    if isinstance(shown, Sentence):
        return say("a generated input, {input}", input=shown)
    return say("the input `{input}`", input=shown)


async def _outcome(function: Function, arguments: tuple[Any, ...], view: Function) -> Any:
    try:
        result = function(*arguments)
        if inspect.iscoroutine(result):
            result = await result
    except Exception as error:
        return error
    require_honest(result)
    return result if result is None else view(result)


def _require_same(got: Any, expected: Any) -> None:
    require_honest(got)
    if isinstance(expected, Exception):
        same = isinstance(got, type(expected))
        wanted: str = say("it to raise {kind}", kind=type(expected).__name__)
    else:
        same = got == expected
        wanted = _shown(expected)
    if same:
        return
    if isinstance(got, Exception):
        error = headline(got)
        raise Failed(say("Expected {wanted}, but it raised {error}.", wanted=wanted, error=error))
    raise Failed(say("Expected {wanted}, but it gave {got}.", wanted=wanted, got=_shown(got)))


def _shown(result: Any) -> str:
    """A result as Python writes it, unless a `view` has put it, or each of its items, in words."""
    if isinstance(result, Sentence):
        return result
    if isinstance(result, dict) and any(isinstance(each, Sentence) for each in result.values()):
        items = [joined([f"`{key}`", _shown(value)], ": ") for key, value in result.items()]
        return joined(items, ", ")
    return repr(result)
