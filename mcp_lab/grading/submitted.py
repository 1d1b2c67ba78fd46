"""What one learner's files hold for each exercise, and what is amiss with those files."""

from dataclasses import dataclass
from pathlib import Path

from mcp_lab.grading import versions
from mcp_lab.grading.downloads import project_named
from mcp_lab.grading.learners import Submission
from mcp_lab.grading.notebooks import Notebook
from mcp_lab.grading.slicing import Script
from mcp_lab.practice.exercises import Exercise, all_exercises, puppy_file
from mcp_lab.practice.exercises.sentences import say

MAX_FILES = 100
MAX_NOTES_ON_INTERNALS = 3


@dataclass(frozen=True)
class Copy:
    """What one file holds for one exercise."""

    file: str
    found: versions.Found
    is_older: bool
    """Whether it was written for an earlier wording of the task, or an earlier check."""


class SubmittedWork:
    """`copies` has a list for each exercise's id, and `notes` are for the instructor."""

    def __init__(self, submission: Submission, exercises: list[Exercise]) -> None:
        self.copies: dict[str, list[Copy]] = {exercise.id: [] for exercise in exercises}
        self.notes: list[str] = []
        self._exercises = exercises
        self._has_migrated_puppy = False
        work = [entry for entry in submission.entries if entry.is_work]
        self._notebooks = [entry.notebook for entry in work if entry.notebook]

        if submission.late:
            self.notes.append(say("Canvas marked it late."))
        if len(work) > MAX_FILES:
            self.notes.append(
                say(
                    "Only the first {most} of {count} files were graded.",
                    most=MAX_FILES,
                    count=len(work),
                )
            )
        if not work and any(entry.skipped for entry in submission.entries):
            self.notes.append(say("No notebook was handed in, but for checkpoints."))
        elif not work:
            self.notes.append(say("No notebook was handed in."))

        for entry in work[:MAX_FILES]:
            file = "/".join(entry.parts)
            if entry.project is not None:
                self._read_project(file, project_named(entry.parts[-1]), entry.project)
            elif entry.notebook:
                self._read_notebook(file, entry.notebook)
            else:
                self.notes.append(
                    say("{file} was not graded: {why}.", file=file, why=entry.problem)
                )
        self._note_missing_projects()

    def _read_project(self, file: str, project: str, content: bytes) -> None:
        for exercise in self._exercises:
            if exercise.project != project:
                continue
            if puppy_file.is_written_in_07(exercise) and _has_left_07_behind(content):
                self._has_migrated_puppy = True
            else:
                # A project file has no record of its edition, but the notebook beside it has.
                is_older = any(exercise.id in notebook.older for notebook in self._notebooks)
                self.copies[exercise.id].append(Copy(file, versions.in_project(content), is_older))

    def _read_notebook(self, file: str, notebook: Notebook) -> None:
        scripts: dict[Path, Script] = {}
        naming_internals: dict[int, str] = {}
        for exercise in self._exercises:
            if exercise.project or exercise.id not in notebook.exercises:
                continue
            if exercise.notebook not in scripts:
                script = scripts[exercise.notebook] = Script(exercise.notebook, notebook.code)
                naming_internals = naming_internals or versions.cells_naming_internals(script)
            found = versions.in_notebook(notebook, scripts[exercise.notebook], exercise)
            self.copies[exercise.id].append(Copy(file, found, exercise.id in notebook.older))

        for cell, name in list(naming_internals.items())[:MAX_NOTES_ON_INTERNALS]:
            self.notes.append(
                say("In {file}, cell {cell} reaches for `{name}`.", file=file, cell=cell, name=name)
            )
        if unknown := notebook.exercises - {each.id for each in all_exercises()}:
            self.notes.append(
                say(
                    "{file} checks {id}, which is not ours. Is --add missing?",
                    file=file,
                    id=min(unknown),
                )
            )
        elif not notebook.lessons:
            self.notes.append(say("{file} was not graded: it answers no exercise.", file=file))

    def _note_missing_projects(self) -> None:
        missing: set[str] = set()
        for exercise in self._exercises:
            has_notebook = any(exercise.id in notebook.exercises for notebook in self._notebooks)
            if not exercise.project or self.copies[exercise.id]:
                continue
            if puppy_file.is_written_in_07(exercise) and self._has_migrated_puppy:
                missing.add(
                    say("{name}.py, the copy from before the migration,", name=puppy_file.KEPT)
                )
            elif has_notebook:
                missing.add(exercise.project)
        for project in sorted(missing):
            self.notes.append(say("{file} was not handed in with its notebook.", file=project))


def _has_left_07_behind(content: bytes) -> bool:
    """Whether it is a learner's own Puppy, migrated. Lesson 07 is then marked on its copy."""
    return puppy_file.is_migrated(content) and not puppy_file.is_ours(content)
