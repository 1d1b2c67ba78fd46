"""A notebook that was handed in: its code, and which exercises it sets out to answer."""

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mcp_lab.course import editions, files
from mcp_lab.course.copies import in_language
from mcp_lab.course.editions import Edition, first_release, from_lines
from mcp_lab.lessons import all_lessons
from mcp_lab.notebook.language import ENGLISH, available
from mcp_lab.practice.exercises import Exercise, all_exercises
from mcp_lab.practice.exercises.catalog import ID_PATTERN
from mcp_lab.practice.exercises.sentences import say

MAX_CODE = 1_000_000

# The `05` of `# 05 · Sampling`, of `check("05.1"` outside a comment, and of `05_sampling.ipynb`.
_TITLE = re.compile(r"\A\s*# (\d\d) ·")
_ID = re.compile(rf"""(?m)^[^#\n]*?\bcheck\(\s*(?:exercise_id\s*=\s*)?["']({ID_PATTERN})["']""")
_FILE_NAME = re.compile(r"(?<![^\W_])(\d\d)[_ -][a-z]", re.IGNORECASE)


@dataclass(frozen=True)
class Notebook:
    code: tuple[tuple[int, str], ...]
    """Each code cell, with its number. Text cells count too, as in JupyterLab's status bar."""
    exercises: frozenset[str]
    """The ids of those that it should hold, and of any other that it checks."""
    lessons: frozenset[str]
    starters: frozenset[int]
    """The cells that are a starter just as it was handed out, in any release."""
    untouched: frozenset[int]
    """All the code cells that are just as they were handed out."""
    exercise_cells: dict[str, int]
    """The cell in which each exercise was handed out, if it is still there."""
    older: frozenset[str]
    """The exercises that it answers as they were once worded or checked."""
    headings: dict[str, list[str]]
    """Those of each text cell, by the cell's id, in the learner's language."""


def read_notebook(content: bytes, name: str) -> Notebook:
    """Raises a ValueError that says what is wrong with it."""
    notebook = files.parse(content)
    code, titled = [], set()
    for number, cell in enumerate(notebook["cells"], start=1):
        if cell["cell_type"] == "markdown":
            titled.update(_TITLE.findall(_text(cell)))
        elif cell["cell_type"] == "code" and _text(cell).strip():
            # Most cells in a class's notebooks are equal, and are then kept once.
            code.append((number, sys.intern(_text(cell))))
    sources = [source for _, source in code]
    if sum(map(len, sources)) > MAX_CODE:
        raise ValueError(say("it has over {count:,} characters of code", count=MAX_CODE))
    exercises, lessons = _exercises_and_lessons(titled, sources, name)

    starters, untouched = set(), set()
    exercise_cells = {}
    older: set[str] = set()
    for original in {each.notebook for each in all_exercises() if each.id in exercises}:
        today, released = _editions(original)
        edition = editions.edition_of(notebook, [*released, today])
        older.update(editions.outdated_answers(notebook, edition, today))
        exercises -= _added_since(edition, today, sources)
        handed_out = [each for each in (*edition, *today) if each.exercise]
        for number, cell in enumerate(notebook["cells"], start=1):
            if cell["cell_type"] != "code":
                continue
            if any(each.is_untouched(cell) for each in edition):
                untouched.add(number)
            digest = editions.digest(_text(cell))
            for starter in handed_out:
                if starter.digest == digest:
                    starters.add(number)
                if starter.id and starter.id == cell.get("id"):
                    exercise_cells[starter.exercise] = number
    return Notebook(
        code=tuple(code),
        exercises=exercises,
        lessons=lessons,
        starters=frozenset(starters),
        untouched=frozenset(untouched),
        exercise_cells=exercise_cells,
        older=frozenset(older),
        headings=_headings(notebook["cells"]),
    )


def _added_since(edition: Edition, today: Edition, code: Sequence[str]) -> set[str]:
    """The exercises that a learner's edition did not have yet, and that they show no sign of."""
    if not edition:
        return set()
    added = {each.exercise for each in today} - {each.exercise for each in edition} - {""}
    for source in code:
        added -= set(_ID.findall(source))
    return added - {
        each.id for each in all_exercises() if each.id in added and _defines(code, each)
    }


def _text(cell: editions.Cell) -> str:
    return editions.source(cell).replace("\r\n", "\n")


@cache
def headings_of(original: Path, language: str = ENGLISH) -> dict[str, list[str]]:
    return _headings(json.loads(in_language(original, language))["cells"])


def language_of(notebooks: Sequence[Notebook]) -> str:
    """The language in which most of these copies' headings are ours. English wins a tie."""
    theirs = {heading for each in notebooks for cell in each.headings.values() for heading in cell}
    stems = {stem for each in notebooks for stem in each.lessons}
    originals = [lesson for lesson in all_lessons() if lesson.stem in stems]

    def shared_with(language: str) -> int:
        ours: set[str] = set()
        for original in originals:
            ours.update(*headings_of(original, language).values())
        return len(theirs & ours)

    return max(available(), key=shared_with)


def _headings(cells: list[editions.Cell]) -> dict[str, list[str]]:
    found = {}
    for index, cell in enumerate(cells):
        if cell["cell_type"] == "markdown":
            prose = "".join(editions.source(cell).split("```")[::2])  # without the code blocks
            found[cell.get("id", str(index))] = re.findall(r"(?m)^#{1,3} +(.*\S)", prose)
    return found


def _exercises_and_lessons(
    titled: set[str], code: Sequence[str], file_name: str
) -> tuple[frozenset[str], frozenset[str]]:
    """By its title, or else its checks, or else its file's name and the functions that it has."""
    checked: set[str] = set()
    for source in code:
        checked.update(_ID.findall(source))
    numbers = titled or {each[:2] for each in checked} or _guess_lessons(code, file_name)

    ids = set(checked)
    for number in numbers:
        # An instructor's exercises for one of our lessons have a notebook of their own.
        exercises = [each for each in all_exercises() if each.lesson == number]
        present = [each for each in exercises if each.id in checked or _defines(code, each)]
        originals = {each.notebook for each in present or exercises[:1]}
        ids |= {each.id for each in exercises if each.notebook in originals}
    stems = {each.notebook.stem for each in all_exercises() if each.id in ids}
    without_exercises = numbers - {stem[:2] for stem in stems}
    return frozenset(ids), frozenset(stems | without_exercises)


def _guess_lessons(code: Sequence[str], file_name: str) -> set[str]:
    """The number in the file's name, unless the functions that it defines contradict that."""
    named = set(_FILE_NAME.findall(file_name)) & {lesson.name[:2] for lesson in all_lessons()}
    defined = {each.lesson for each in all_exercises() if _defines(code, each)}
    if defined and named.isdisjoint(defined):
        return defined
    return named


def _defines(code: Sequence[str], exercise: Exercise) -> bool:
    if exercise.project:
        return False
    return any(editions.defines(cell, exercise.answer) for cell in code)


@cache
def _editions(original: Path) -> tuple[Edition, list[Edition]]:
    cells = json.loads(original.read_bytes())["cells"]
    released = first_release()["lessons"].get(original.name, [])
    return editions.describe(cells, cells, original), list(map(from_lines, released))
