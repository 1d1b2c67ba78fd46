"""Remember answers to questions that depend on each other, in chains of any length."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar, cast

T = TypeVar("T")

MAX_DEPTH = 40  # Each level costs about ten of Python's thousand stack frames.


@dataclass
class _TooDeep(Exception):
    key: Hashable
    placeholder: object
    work: Callable[[], object]


class Memo:
    def __init__(self) -> None:
        self._known: dict[Hashable, object] = {}
        self._open: list[Hashable] = []

    def once(self, key: Hashable, placeholder: T, work: Callable[[], T]) -> T:
        """Remember `work()`. A question that leads back to itself gets `placeholder`."""
        if key not in self._known:
            if len(self._open) == MAX_DEPTH:
                raise _TooDeep(key, placeholder, work)
            if self._open:
                self._answer(key, placeholder, work)
            else:
                self._answer_deepest_first(_TooDeep(key, placeholder, work))
        return cast(T, self._known[key])

    def _answer(self, key: Hashable, placeholder: object, work: Callable[[], object]) -> None:
        self._known[key] = placeholder
        self._open.append(key)
        self._known[key] = work()
        self._open.pop()

    def _answer_deepest_first(self, first: _TooDeep) -> None:
        """When the stack gets deep, unwind it, answer the question at its end, and try again."""
        waiting = [first]
        while waiting:
            question = waiting[-1]
            try:
                self._answer(question.key, question.placeholder, question.work)
                waiting.pop()
            except _TooDeep as deeper:
                for key in self._open[1:]:
                    del self._known[key]
                self._open.clear()
                waiting.append(deeper.with_traceback(None))
