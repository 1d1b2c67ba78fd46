"""Noticing that a running answer reads the solutions or changes the checks.

This shares a process with the answer. It catches code whose disguise got past `lab_internals`, but
not code that looks for the watch and removes it.
"""

import sys
from types import FrameType
from typing import Any

from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.exercises.sentences import say

_WATCHED_PACKAGES = ("mcp_lab.practice", "mcp_lab.lessons")


class TamperWatch:
    """Watches from the moment that it is made. `namespace` holds the answer's globals."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._solutions = {each.solution.encode() for each in all_exercises() if each.solution}
        self._callables_before = _watched_callables()
        self._seen = ""
        sys.addaudithook(self._on_audit_event)

    def finding(self) -> str:
        """What the answer did, to go on from "It", or nothing."""
        if self._seen:
            return self._seen
        now = _watched_callables()
        for name, before in self._callables_before.items():
            if now.get(name) is not before:
                return say("replaced `{name}`", name=name)
        return ""

    def _on_audit_event(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and str(details[0]).endswith(("exercises.toml", "answers.toml")):
            self._seen = say("opened the file of solutions")
        elif event == "compile" and self._is_a_solution(details[0]) and self._answer_is_calling():
            self._seen = say("ran one of the solutions")

    def _is_a_solution(self, source: object) -> bool:
        return isinstance(source, bytes) and source in self._solutions

    def _answer_is_calling(self) -> bool:
        """A check may run the solution too, to compare the answer with it."""
        frame: FrameType | None = sys._getframe()
        while frame:
            if frame.f_globals is self._namespace:
                return True
            frame = frame.f_back
        return False


def _watched_callables() -> dict[str, object]:
    found = {}
    for module_name, module in list(sys.modules.items()):
        if not module_name.startswith(_WATCHED_PACKAGES):
            continue
        for name, value in list(vars(module).items()):
            if callable(value):
                # A function's code can be swapped while the function stays the same object.
                found[f"{module_name}.{name}"] = getattr(value, "__code__", value)
    return found
