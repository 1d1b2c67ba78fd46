"""Judging a piece of code as if it stood in an exercise's cell."""

import sys
import tempfile
import tomllib
import types
from pathlib import Path

import pytest

from mcp_lab import lessons
from mcp_lab.grading.programs import run_steps
from mcp_lab.grading.solutions import as_handed_out, in_lesson, in_project
from mcp_lab.practice.exercises import judge, projects
from mcp_lab.practice.exercises.catalog import find


def known(kind):
    """The `wrong`, `right` or `equivalent` entries of every lesson's answers.toml."""
    files = lessons.files("answers.toml").values()
    return [each for file in files for each in tomllib.loads(file.read_text("utf-8")).get(kind, [])]


def param(exercise_id, value, name):
    """A test's parameter, which is slow if judging it starts subprocesses."""
    return pytest.param(value, id=name, marks=[pytest.mark.slow] * bool(find(exercise_id).project))


def rewritten(lesson, name):
    """A project as the learner gets it, from `mcp-lab migrate`."""
    return as_handed_out(projects.original(lesson, name))


async def verdict(exercise, code):
    if exercise.project:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, exercise.project)
            file.write_text(in_project(exercise, code), encoding="utf-8")
            return await judge(exercise.id, file)
    return await judge(exercise.id, defined(exercise, code))


def defined(exercise, code):
    """The function that the code defines in its cell. Raises whatever the cell would."""
    compile(code, "<answer>", "exec")  # the slicer would go round a syntax error
    sys.modules["learner"] = module = types.ModuleType("learner")
    for error in run_steps(in_lesson(exercise, code), vars(module), _never_waits).values():
        raise error
    return getattr(module, exercise.answer)


def _never_waits(coroutine):
    coroutine.close()
    raise AssertionError("The answer depends on a statement with a top-level await.")
