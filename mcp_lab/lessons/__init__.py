"""Finding the lessons. Each is a notebook, and a folder here that is named by its number.

The folder holds `exercises.toml`, `checks.py`, `answers.toml` and `questions.toml`, and `scenes.py`
if a question shows a trace. An instructor's own lessons have the same parts, side by side in one
folder. See docs/handouts.md.
"""

import importlib
import importlib.util
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType

from mcp_lab import folder_record
from mcp_lab.notebook.language import _, listed

LESSON_FILES = "[0-9][0-9]_*.ipynb"
HERE = Path(__file__).parent
ADDED = Path(".mcp-lab", "lessons")
"""Where a working folder keeps the lessons that an instructor added to it."""

_chosen: list[Path | None] = []
"""The folders of the `using` blocks that are open, the innermost last."""


class CourseError(Exception):
    """A problem that the message tells the learner how to fix."""


def originals() -> Path:
    """The folder of lessons: inside the package in a wheel, beside it in a checkout."""
    package = HERE.resolve().parent
    bundled = package / "notebooks"
    return bundled if bundled.is_dir() else package.parent / "notebooks"


def added() -> Path | None:
    """The folder of an instructor's lessons that is in use: by default, the working folder's."""
    if _chosen:
        return _chosen[-1]
    folder = folder_record.current_folder()
    if folder and (folder / ADDED).is_dir():
        return folder / ADDED
    return None


@contextmanager
def using(folder: Path | None) -> Iterator[None]:
    """Take the added lessons from this folder alone, wherever the process is."""
    _chosen.append(folder)
    try:
        yield
    finally:
        _chosen.pop()


def lessons() -> list[Path]:
    """The original of every built-in lesson, in course order."""
    found = sorted(originals().glob(LESSON_FILES))
    if not found:
        problem = _("There are no lessons in {folder}. Install MCP Lab again.")
        raise CourseError(problem.format(folder=originals()))
    return found


def all_lessons() -> list[Path]:
    """The built-in lessons, and then the added ones."""
    folder = added()
    return lessons() + (sorted(folder.glob(LESSON_FILES)) if folder else [])


def find_lesson(name: str) -> Path:
    """The lesson that `5`, `05`, `sampling`, `05_sampling` or `05_sampling.ipynb` names."""
    wanted = Path(name.strip()).name.casefold().removesuffix(".ipynb")
    for lesson in all_lessons():
        number, topic = lesson.stem.casefold().split("_", 1)
        if wanted in (number, str(int(number)), topic, f"{number}_{topic}"):
            return lesson
    known = listed(lesson.stem for lesson in all_lessons())
    problem = _("There is no lesson {name!r}. The lessons are: {known}.")
    raise CourseError(problem.format(name=name, known=known))


def cells(lesson: str) -> list[tuple[str, str]]:
    """The type and the source of each cell of a lesson."""
    notebook = json.loads(find_lesson(lesson).read_bytes())
    return [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]


def files(name: str) -> dict[str, Path]:
    """The file of this name in each lesson's folder that has one, by lesson number."""
    found = {}
    for root in (added(), HERE):  # Ours come last, so an added file never replaces one.
        if root is not None:
            for file in root.glob(f"[0-9][0-9]/{name}"):
                found[file.parent.name] = file
    return dict(sorted(found.items()))


def module(lesson: str, name: str) -> ModuleType:
    """A module of a lesson's folder, such as its `scenes`."""
    return module_at(files(f"{name}.py")[lesson])


@cache
def module_at(file: Path) -> ModuleType:
    """Import a file of a lesson's folder. An instructor's is outside the package."""
    if file.parent.parent == HERE:
        return importlib.import_module(f"{__name__}.{file.parent.name}.{file.stem}")
    name = f"{__name__}.added.{file.parent.name}.{file.stem}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]
