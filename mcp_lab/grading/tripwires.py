"""Noticing, while an answer runs, a reach into the lab that reading its code did not show.

These share a process with the answer. They catch a disguise, and not someone who looks for them.
"""

import sys
from types import FrameType
from typing import Any

from mcp_lab.practice.exercises import all_exercises

_GUARDED = ("mcp_lab.practice", "mcp_lab.lessons")


class Tripwires:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._solutions = {each.solution.encode() for each in all_exercises() if each.solution}
        self._before = _machinery()
        self._seen = ""
        sys.addaudithook(self._hear)

    def _hear(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and str(details[0]).endswith(("exercises.toml", "answers.toml")):
            self._seen = "opened the file of solutions"
        elif event == "compile" and isinstance(details[0], bytes) and details[0] in self._solutions:
            frame: FrameType | None = sys._getframe()
            while frame and frame.f_globals is not self._namespace:
                frame = frame.f_back
            if frame:  # and not a check that compares with it
                self._seen = "ran one of the solutions"

    def tripped(self) -> str:
        """What the answer did, to go on from "It", or nothing."""
        now = _machinery()
        changed = (name for name, was in self._before.items() if now.get(name) is not was)
        return self._seen or next((f"replaced `{name}`" for name in changed), "")


def _machinery() -> dict[str, object]:
    return {
        f"{name}.{attribute}": getattr(value, "__code__", value)
        for name, module in list(sys.modules.items())
        if name.startswith(_GUARDED)
        for attribute, value in list(vars(module).items())
        if callable(value)
    }
