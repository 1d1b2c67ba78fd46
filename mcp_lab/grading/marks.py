"""What a learner gets for an exercise."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

from mcp_lab.practice.exercises.sentences import say

PASSED, FAILED, NOT_ATTEMPTED, MISSING = "passed", "failed", "not attempted", "missing"
NEEDS_REVIEW = "needs review"
WORST_TO_BEST = (MISSING, NOT_ATTEMPTED, FAILED, NEEDS_REVIEW, PASSED)


@dataclass(frozen=True)
class Mark:
    status: str
    why: str = ""
    case: str = ""
    frames: list[Any] = field(default_factory=list)
    """The wire of the case that failed. It came out of the sandbox, so it may be anything."""
    file: str = ""

    @property
    def reason(self) -> str:
        return say("Case: {case}. {why}", case=self.case, why=self.why) if self.case else self.why


@dataclass
class Result:
    learner: str
    marks: dict[str, Mark] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    basis: dict[str, str] = field(default_factory=dict)
    """For each exercise, a digest of the code that was judged."""
    corrected: dict[str, str] = field(default_factory=dict)
    """What the instructor wrote in place of a mark."""
    earlier: dict[str, str] = field(default_factory=dict)
    """The marks that stand from an earlier download, for what this one lacks."""
    total: str = ""
    """What the marks file has under `Passed`."""

    def status(self, exercise_id: str) -> str:
        """The mark that stands, or nothing if the run ended before it was reached."""
        if typed := self.corrected.get(exercise_id):
            return meaning_of(typed) or typed
        mark = self.marks.get(exercise_id)
        return self.earlier.get(exercise_id, mark.status if mark else "")

    def count(self, status: str) -> int:
        return sum(self.status(exercise_id) == status for exercise_id in self.marks)


def meaning_of(typed: str) -> str | None:
    """The mark that a cell means, if that is beyond doubt."""
    word = " ".join(unicodedata.normalize("NFKC", typed).casefold().split())
    if re.fullmatch(r"pass|1([.,]00?)?", word):
        return PASSED
    if re.fullmatch(r"fail|0([.,]00?)?", word):
        return FAILED
    return word if word in WORST_TO_BEST else None


def best(*marks: Mark) -> Mark:
    """The highest mark, and of equals the first."""
    return max(marks, key=lambda mark: WORST_TO_BEST.index(mark.status))
