"""Finding exercises, writing their checks, and judging an answer."""

from mcp_lab.practice.exercises.cases import (
    case,
    expect,
    require,
    require_honest,
    require_returned,
    within,
)
from mcp_lab.practice.exercises.catalog import Exercise, all_exercises
from mcp_lab.practice.exercises.judging import Verdict, check, judge
from mcp_lab.practice.exercises.sentences import say

__all__ = [
    "Exercise",
    "Verdict",
    "all_exercises",
    "case",
    "check",
    "expect",
    "judge",
    "require",
    "require_honest",
    "require_returned",
    "say",
    "within",
]
