"""Running an exercise's check on a learner's function."""

import ast
import inspect
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from markupsafe import Markup

from mcp_lab.notebook.html import render, visible
from mcp_lab.notebook.language import _
from mcp_lab.practice import progress
from mcp_lab.practice.exercises import projects, puppy_file
from mcp_lab.practice.exercises.cases import Failed
from mcp_lab.practice.exercises.catalog import Exercise, find, label
from mcp_lab.practice.exercises.common_mistakes import in_plain_words, masked_errors
from mcp_lab.practice.exercises.sentences import translated
from mcp_lab.practice.exercises.status_line import status_line
from mcp_lab.practice.exercises.supervision import supervise


@dataclass(frozen=True, repr=False)
class Verdict:
    exercise: Exercise
    status: Literal["passed", "failed", "not attempted"]
    failure: Failed | None = None
    unsaved: str = ""
    """Why a pass could not be stored, if it could not."""
    file: str = ""
    """The name of the project's file that is still to be put right."""

    @property
    def reason(self) -> str:
        """The case that failed and how, in English, or nothing."""
        if self.failure is None:
            return ""
        case = f"Case: {self.failure.case}. " if self.failure.case else ""
        return case + self.failure.problem

    def __repr__(self) -> str:
        headline = f"{label(self.exercise.id)}: {self.status}."
        return visible(" ".join(filter(None, [headline, self.reason, self.unsaved])))

    def _repr_html_(self) -> str:
        wire = self.failure.wire if self.failure else None
        diagram = Markup(wire._repr_html_()) if wire else ""
        return render(
            "practice/exercises/verdict.html", verdict=self, diagram=diagram, translated=translated
        )


async def check(exercise_id: str, answer: Callable[..., Any] | Path) -> Verdict:
    """Judge an answer, and store the pass in the learner's progress."""
    verdict = await judge(exercise_id, answer)
    if verdict.status == "passed":
        try:
            with progress.update() as stored:
                now = datetime.now(UTC).isoformat(timespec="seconds")
                stored["passed"].setdefault(exercise_id, now)
        except progress.ProgressError as error:
            unsaved = _("This pass was not saved: {error}").format(error=error)
            return replace(verdict, unsaved=unsaved)
    return verdict


async def judge(exercise_id: str, answer: Callable[..., Any] | Path) -> Verdict:
    """Judge an answer by what it does."""
    from mcp import MCPDeprecationWarning

    exercise = find(exercise_id)
    if puppy_file.is_written_in_07(exercise) and isinstance(answer, Path):
        answer = puppy_file.for_lesson_07(answer)
    if _is_starter(exercise, answer):
        return Verdict(exercise, "not attempted", file=_file_name(exercise, answer))
    with warnings.catch_warnings(), masked_errors() as masked:
        warnings.simplefilter("ignore", MCPDeprecationWarning)
        if exercise.project:
            with status_line(exercise.lesson) as show:
                failure = await supervise(exercise.check, answer, show)
        else:
            failure = await supervise(exercise.check, answer)
    if failure is None:
        return Verdict(exercise, "passed")
    failure.problem = in_plain_words(failure.problem, exercise, masked)
    return Verdict(exercise, "failed", failure, file=_file_name(exercise, answer))


def _file_name(exercise: Exercise, answer: Any) -> str:
    return Path(answer).name if exercise.project else ""


def _is_starter(exercise: Exercise, answer: Any) -> bool:
    """Whether the function is the starter's, apart from comments and layout."""
    if exercise.begun:
        return not projects.mentions(Path(answer), exercise.begun)
    if exercise.project:
        file = Path(answer)
        is_stage = puppy_file.is_written_in_07(exercise)
        if is_stage and file.is_file() and puppy_file.is_ours(file.read_bytes()):
            return True
        return projects.is_untouched(file, exercise.starter)
    try:
        written = ast.parse(textwrap.dedent(inspect.getsource(answer))).body[0]
    except (OSError, TypeError, SyntaxError):
        return False
    return ast.dump(written) in map(ast.dump, ast.parse(exercise.starter).body)
