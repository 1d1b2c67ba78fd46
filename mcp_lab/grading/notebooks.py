"""A notebook that was handed in: its code, and which exercises it sets out to answer."""

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mcp_lab.course import editions, files
from mcp_lab.course.editions import Edition, first_release, from_lines
from mcp_lab.lessons import all_lessons
from mcp_lab.practice.exercises import Exercise, all_exercises

MAX_CODE = 1_000_000

_TITLE = re.compile(r"\A\s*# (\d\d) ·")
_ID = re.compile(r"""(?m)^[^#\n]*?\bcheck\(\s*(?:exercise_id\s*=\s*)?["'](\d\d\.\d+)["']""")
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
    homes: dict[str, int]
    """The cell in which each exercise was handed out, if it is still there."""
    older: frozenset[str]
    """The exercises that it answers as they were once worded or checked."""
    headings: dict[str, list[str]]
    """Those of each text cell, by the cell's id, in the learner's language."""


def read_notebook(content: bytes, name: str) -> Notebook:
    """Raises a ValueError that says what is wrong with it."""
    notebook = files.parse(content)
    cells = list(enumerate(notebook["cells"], start=1))
    # Most cells of a class are equal, and are then kept once.
    text = {n: sys.intern(editions.source(cell).replace("\r\n", "\n")) for n, cell in cells}
    code = tuple(
        (n, text[n]) for n, cell in cells if cell["cell_type"] == "code" and text[n].strip()
    )
    if sum(len(source) for _, source in code) > MAX_CODE:
        raise ValueError(f"it has over {MAX_CODE:,} characters of code")
    prose = [text[n] for n, cell in cells if cell["cell_type"] == "markdown"]
    titled = {number for source in prose for number in _TITLE.findall(source)}
    own, lessons = _claims(titled, [source for _, source in code], name)

    starters: set[int] = set()
    untouched: set[int] = set()
    homes: dict[str, int] = {}
    older: set[str] = set()
    for original in {exercise.notebook for exercise in all_exercises() if exercise.id in own}:
        today, released = _editions(original)
        edition = editions.edition_of(notebook, [*released, today])
        older |= editions.outdated_answers(notebook, edition, today).keys()
        given = [each for each in (*edition, *today) if each.exercise]
        for n, cell in (each for each in cells if each[1]["cell_type"] == "code"):
            if editions.digest(text[n]) in (each.digest for each in given):
                starters.add(n)
            if any(each.is_untouched(cell) for each in edition):
                untouched.add(n)
            homes |= {each.exercise: n for each in given if each.id and each.id == cell.get("id")}
    headings = _headings(notebook["cells"])
    as_given = frozenset(starters), frozenset(untouched)
    return Notebook(code, own, lessons, *as_given, homes, frozenset(older), headings)


@cache
def headings_of(original: Path) -> dict[str, list[str]]:
    return _headings(json.loads(original.read_bytes())["cells"])


def _headings(cells: list[editions.Cell]) -> dict[str, list[str]]:
    found = {}
    for index, cell in enumerate(cells):
        if cell["cell_type"] == "markdown":
            prose = "".join(editions.source(cell).split("```")[::2])
            found[cell.get("id", str(index))] = re.findall(r"(?m)^#{1,3} +(.*\S)", prose)
    return found


def _claims(
    titled: set[str], code: Sequence[str], name: str
) -> tuple[frozenset[str], frozenset[str]]:
    """By its title and its checks, or else by its file's name and the functions that it defines."""
    checked = {found for source in code for found in _ID.findall(source)}
    numbers = titled or {each[:2] for each in checked}
    if not numbers:
        named = set(_FILE_NAME.findall(name)) & {lesson.name[:2] for lesson in all_lessons()}
        defined = {e.lesson for e in all_exercises() if any(_defines(cell, e) for cell in code)}
        numbers = named if named & defined or not defined else defined
    own = set(checked)
    for number in numbers:
        # An instructor's exercises for one of our lessons have a notebook of their own.
        exercises = [exercise for exercise in all_exercises() if exercise.lesson == number]
        shown = [e for e in exercises if e.id in checked or any(_defines(c, e) for c in code)]
        originals = {exercise.notebook for exercise in shown or exercises[:1]}
        own |= {exercise.id for exercise in exercises if exercise.notebook in originals}
    stems = {exercise.notebook.stem for exercise in all_exercises() if exercise.id in own}
    return frozenset(own), frozenset(stems | (numbers - {stem[:2] for stem in stems}))


def _defines(cell: str, exercise: Exercise) -> bool:
    name = exercise.answer
    defined = rf"(?m)^(async\s+def|def|class)\s+{name}\b|^{name}\s*=[^=]"
    return name in cell and not exercise.project and bool(re.search(defined, cell))


@cache
def _editions(original: Path) -> tuple[Edition, list[Edition]]:
    cells = json.loads(original.read_bytes())["cells"]
    released = first_release()["lessons"].get(original.name, [])
    return editions.describe(cells, cells, original), list(map(from_lines, released))
