"""A piece of code as a learner would have it, if they typed it where an exercise's starter is."""

import ast
import tempfile
from functools import cache
from pathlib import Path

from mcp_lab import lessons
from mcp_lab.grading.programs import Program
from mcp_lab.grading.slicing import Script
from mcp_lab.practice.exercises import Exercise, projects, puppy_file
from mcp_lab.practice.exercises.catalog import CHECK_CALL, find


def solution_program(exercise: Exercise) -> Program:
    if exercise.project:
        return Program.of_project(in_project(exercise, exercise.solution).encode())
    return in_lesson(exercise, exercise.solution)


def in_lesson(exercise: Exercise, code: str) -> Program:
    """The code, with what it needs from the cells above the exercise and from its starter."""
    cells = []
    for kind, source in lessons.cells(exercise.notebook.name):
        if kind == "code":
            call = CHECK_CALL.search(source)
            cells.append(source[: call.start()] if call else source)
            if call and call["id"] == exercise.id:
                break
    script = Script(exercise.notebook, enumerate([*cells, code], start=1))
    answer = ast.Name(exercise.answer, ast.Load())
    return script.program(answer, script.needs(answer, script.end))


def in_project(exercise: Exercise, code: str) -> str:
    """The project's file with the code in it, after the solutions of the stages before."""
    original = exercise.folder / "project" / exercise.project
    if exercise.follows:
        earlier = find(exercise.follows)
        source = in_project(earlier, earlier.solution)
    elif exercise.project == puppy_file.NAME:
        source = original.read_text(encoding="utf-8")
    else:
        source = as_handed_out(original)
    return projects.with_answer(source, code)


@cache
def as_handed_out(original: Path) -> str:
    """A project as the learner gets it. Lesson 14's has been through `mcp-lab migrate`."""
    from mcp_lab.migration.migrate import migrate

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, original.name)
        file.write_bytes(original.read_bytes())
        migrate(file, write=True)
        return file.read_text(encoding="utf-8-sig")
