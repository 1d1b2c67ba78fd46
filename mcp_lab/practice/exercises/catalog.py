"""The exercises. A lesson's notebook holds each task and starter, and its folder the rest."""

import json
import re
import tomllib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from mcp_lab import folder_record, lessons
from mcp_lab.practice.exercises import projects

ID_PATTERN = r"\d\d\.(?:\d+|[a-z])"
"""A lesson, and then a number for an exercise ("05.1") or a letter for a step ("05.a")."""
# The line that ends a starter, such as: await check("05.1", build_server)
CHECK_CALL = re.compile(
    r"""^await check\(["'](?P<id>[^"']+)["'], *(?P<answer>\w+)\)\s*$""", re.MULTILINE
)


@dataclass(frozen=True)
class Exercise:
    id: str
    """Such as "05.1" or "05.a". Progress is stored under it, so it never changes."""
    title: str
    task: str
    """The Markdown cell above the starter."""
    answer: str
    """The name of the function that the learner writes."""
    starter: str
    notebook: Path
    folder: Path
    hints: list[str]
    solution: str = ""
    """Empty for an instructor's exercise that was handed out without it."""
    reread: list[str] = field(default_factory=list)
    """The headings of the sections that teach it, for a learner's feedback."""
    project: str = ""
    """The file in the working folder that holds the answer, if no cell does."""
    follows: str = ""
    """The id of the project's stage whose solution this one builds on."""
    begun: str = ""
    """For a project that starts from the learner's own code, and so has no starter to compare with:
    a pattern that the file matches once they have begun this stage."""

    @property
    def lesson(self) -> str:
        return self.id.partition(".")[0]

    @property
    def is_step(self) -> bool:
        return is_step(self.id)

    @property
    def check(self) -> Callable[[Any], Awaitable[None]]:
        checks = lessons.module_at(self.folder / "checks.py")
        return getattr(checks, f"check_{self.id.partition('.')[2]}")  # type: ignore[no-any-return]

    @property
    def shown_solution(self) -> str:
        """The solution, unless the working folder was handed out with them hidden."""
        record = folder_record.current()
        if record and record.hide_solutions:
            return ""
        return self.solution


def is_step(exercise_id: str) -> bool:
    """Steps have letters, so that they can stand between exercises without upsetting the count."""
    return exercise_id[-1].isalpha()


def label(exercise_id: str) -> str:
    """What its heading calls it, in English."""
    return f"Step {exercise_id}" if is_step(exercise_id) else f"Exercise {exercise_id}"


def all_exercises() -> tuple[Exercise, ...]:
    """Ours and the instructor's, in course order."""
    return _all_exercises(lessons.added())


@cache
def _all_exercises(added: Path | None) -> tuple[Exercise, ...]:
    found = []
    for notebook in lessons.all_lessons():
        root = added if notebook.parent == added else lessons.HERE
        found += of_lesson(notebook, root / notebook.name[:2])
    return tuple(sorted(found, key=lambda exercise: exercise.lesson))


def of_lesson(notebook: Path, folder: Path) -> list[Exercise]:
    """The exercises of one notebook, in its order. `folder` is its numbered folder."""
    file = folder / "exercises.toml"
    if not file.exists():
        return []
    written = in_notebook(notebook)
    exercises = []
    for entry in tomllib.loads(file.read_text(encoding="utf-8-sig"))["exercise"]:
        if "project" in entry and "starter" not in entry:
            source = (folder / "project" / entry["project"]).read_text(encoding="utf-8-sig")
            entry["starter"] = projects.starter(source, entry["solution"])
        fields = written[entry["id"]] | entry
        exercises.append(Exercise(notebook=notebook, folder=folder, **fields))
    order = list(written)
    return sorted(exercises, key=lambda exercise: order.index(exercise.id))


def in_notebook(notebook: Path) -> dict[str, dict[str, Any]]:
    """The task, the name to define and the starter of each exercise that a notebook checks."""
    found, task = {}, ""
    for cell in json.loads(notebook.read_bytes())["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            task = source
        elif call := CHECK_CALL.search(source):
            starter = source[: call.start()].rstrip() + "\n"
            found[call["id"]] = {"task": task, "answer": call["answer"], "starter": starter}
    return found


def find(exercise_id: str) -> Exercise:
    for exercise in all_exercises():
        if exercise.id == exercise_id:
            return exercise
    raise LookupError(f'There is no exercise {exercise_id!r}. An id looks like "05.1".')
