"""An instructor's own lessons: making sure that they are whole, and putting them in a hand-out."""

import ast
import json
import re
import shutil
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcp_lab.course import files, links, needed_files
from mcp_lab.course.copies import LEARNERS_PAGES, to_text
from mcp_lab.course.editions import Notebook, digest, source
from mcp_lab.course.folder import read_record
from mcp_lab.folder_record import FOLDER_RECORD
from mcp_lab.lessons import ADDED, LESSON_FILES, CourseError, lessons, originals
from mcp_lab.notebook.language import _
from mcp_lab.practice.exercises.catalog import Exercise, in_notebook, of_lesson

FIRST_NUMBER = 10
"""Of an exercise that joins a built-in lesson. Those below it are kept for the course."""
REQUIRED_KEYS = {"id", "title", "hints"}
OPTIONAL_KEYS = {"solution", "reread", "project", "answer", "starter"}

Copies = dict[Path, bytes | str]
"""What to hand out in place of each of the instructor's files."""


@dataclass
class Additions:
    """What adding an instructor's lessons came to."""

    left_out: list[str] = field(default_factory=list)
    """Files that a lesson's folder holds or its notebook links, and that a learner does not get."""
    hide_solutions: bool = False
    """Whether they came in a hand-out that hides the solutions."""


def find_handout(folder: Path) -> Path | None:
    """The working folder that this is, or that was unpacked into it."""
    if (folder / FOLDER_RECORD).is_file() or (folder / ADDED).is_dir():
        return folder
    inside = [each for each in folder.iterdir() if (each / FOLDER_RECORD).is_file()]
    if len(inside) == 1 and not any(folder.glob(LESSON_FILES)):
        return inside[0]
    return None


def is_store(folder: Path) -> bool:
    """Whether this is where a working folder keeps its added lessons."""
    return folder.resolve().parts[-2:] == ADDED.parts


def own_lessons(folder: Path) -> Path:
    """The folder that holds an instructor's lessons, once each has been seen to be whole.

    `folder` is that folder, or a hand-out that was made from it.
    """
    root = (folder / ADDED if (folder / ADDED).is_dir() else folder).resolve()
    notebooks = sorted(root.glob(LESSON_FILES))
    if not notebooks:
        problem = _("{folder} holds no lesson. One is a notebook such as 50_tricks.ipynb.")
        raise CourseError(problem.format(folder=folder))
    numbers = [notebook.name[:2] for notebook in notebooks]
    for stray in root.glob("[0-9][0-9]/exercises.toml"):
        if stray.parent.name not in numbers:
            problem = _("{file} has no notebook {number}_NAME.ipynb beside it.")
            raise CourseError(problem.format(file=stray, number=stray.parent.name))
    for notebook in notebooks:
        try:
            if numbers.count(notebook.name[:2]) > 1:
                raise ValueError(_("another notebook there has its number"))
            _make_sure_whole(notebook, root / notebook.name[:2])
        except (ValueError, SyntaxError, OSError) as error:
            raise CourseError(
                _("{notebook} cannot be added: {error}.").format(notebook=notebook, error=error)
            ) from None
    return root


def _make_sure_whole(notebook: Path, folder: Path) -> None:
    """Raise a ValueError unless a notebook and its numbered folder agree on their exercises."""
    ours = {lesson.name[:2]: lesson.name for lesson in lessons()}
    if notebook.name.casefold() in ours.values():
        raise ValueError(_("a built-in lesson has that name"))
    files.parse(notebook.read_bytes())
    written = in_notebook(notebook)
    file = folder / "exercises.toml"
    if not written and not file.exists():
        return
    entries = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("exercise", [])
    ids = [str(entry.get("id")) for entry in entries]
    if sorted(ids) != sorted(written) or not ids:
        problem = _(
            'it has a line `await check("ID", name)` for {checked}, but {file} has an '
            "[[exercise]] for {listed}"
        )
        raise ValueError(problem.format(checked=sorted(written), file=file, listed=sorted(ids)))
    checks = ast.parse((folder / "checks.py").read_bytes(), "checks.py")
    defined = {node.name for node in checks.body if isinstance(node, ast.AsyncFunctionDef)}
    least = FIRST_NUMBER if folder.name in ours else 1
    for name, entry in zip(ids, entries, strict=True):
        lesson, _dot, number = name.partition(".")
        is_own_step = folder.name not in ours and re.fullmatch("[a-z]", number)
        is_free = is_own_step or (number.isdecimal() and int(number) >= least)
        if lesson != folder.name or not is_free:
            problem = _("its ids must be {lesson}.{least} or higher, and one is {name}")
            raise ValueError(problem.format(lesson=folder.name, least=least, name=name))
        _check_keys(name, entry)
        if f"check_{number}" not in defined:
            raise ValueError(_("checks.py has no `async def check_{number}`").format(number=number))
    for exercise in of_lesson(notebook, folder):
        if exercise.solution.strip() and exercise.solution.strip() in exercise.starter:
            problem = _("the cell of {exercise} holds its solution, and not a starter")
            raise ValueError(problem.format(exercise=exercise.id))


def _check_keys(name: str, entry: dict[str, Any]) -> None:
    required = set(REQUIRED_KEYS)
    if "project" in entry and "starter" not in entry:
        required.add("solution")  # The starter is then worked out from it.
    if lacking := required - entry.keys():
        raise ValueError(_("exercise {name} has no {key}").format(name=name, key=min(lacking)))
    if unknown := entry.keys() - REQUIRED_KEYS - OPTIONAL_KEYS:
        raise ValueError(
            _("exercise {name} has the unknown key {key}").format(name=name, key=min(unknown))
        )


def add_lessons(given: Path, folder: Path, *, solutions: bool) -> Additions:
    """Copy lessons into a working folder's store, in place of any with the same numbers.

    `given` is the instructor's own folder, or a hand-out. If one is refused, none is copied.
    """
    handout, store = find_handout(given), folder / ADDED
    if (handout or given).resolve() in (store.resolve(), folder.resolve()):
        problem = _("{folder} holds the originals. Name another folder to hand out.")
        raise CourseError(problem.format(folder=folder))
    additions = Additions(hide_solutions=bool(handout and read_record(handout).hide_solutions))
    if handout and _has_only_our_lessons(handout):
        return additions
    root = own_lessons(handout or given)
    notebooks = sorted(root.glob(LESSON_FILES))
    if is_store(root):
        copies = _as_handed_out(root, notebooks)
    else:
        copies, additions.left_out = _for_learners(root, notebooks, solutions)
    for notebook in notebooks:
        number = notebook.name[:2]
        for earlier in store.glob(f"{number}_*.ipynb"):
            earlier.unlink()
        if (store / number).is_dir():
            shutil.rmtree(store / number)
    for file, content in copies.items():
        files.write(store / file.relative_to(root), content)
    return additions


def _has_only_our_lessons(handout: Path) -> bool:
    names = {notebook.name for notebook in handout.glob(LESSON_FILES)}
    return not (handout / ADDED).is_dir() and names <= {lesson.name for lesson in lessons()}


def _as_handed_out(store: Path, notebooks: list[Path]) -> Copies:
    """A hand-out's store, whose files the instructor has chosen already."""
    chosen = needed_files.files_in(store)
    for notebook in notebooks:
        shown = links.pictures(files.parse(notebook.read_bytes()), store)
        chosen += [store / path for path in shown if links.is_picture(store, path)]
    return {file: file.read_bytes() for file in chosen}


def _for_learners(root: Path, notebooks: list[Path], solutions: bool) -> tuple[Copies, list[str]]:
    """What a learner gets of an instructor's own folder, and the names of what they do not."""
    copies: Copies = {}
    cleared = {notebook: _without_outputs(notebook) for notebook in notebooks}
    for file, notebook in cleared.items():
        copies |= _pictures(file, notebook) | _numbered_folder(file, notebook, solutions)
    left_out = set()
    for file in notebooks:
        for each in needed_files.files_in(root / file.name[:2]):
            if each not in copies:
                left_out.add(each.relative_to(root).as_posix())

    def is_gone(path: str) -> bool:
        """Whether a link would lead nowhere for a learner. Its file is noted as left out."""
        page = path.removeprefix("../").removeprefix("docs/")
        if page != path and (originals().parent / "docs" / page).is_file():
            return page not in LEARNERS_PAGES
        file = root / path
        arrives = file in cleared or (file in copies and links.is_picture(root, path))
        if file.exists() and not arrives:
            left_out.add(path)
            return True
        return False

    for file, notebook in cleared.items():
        for cell in notebook["cells"]:
            if cell["cell_type"] == "markdown":
                cell["source"] = links.unlink(source(cell), is_gone).splitlines(keepends=True)
        copies[file] = to_text(notebook)
    return copies, sorted(left_out)


def _pictures(file: Path, notebook: Notebook) -> Copies:
    root = file.parent
    copies: Copies = {}
    for path in links.pictures(notebook, root):
        if not links.is_inside(root, path):
            problem = _("{file} shows {path}, which is outside {root}. Move it in there.")
            raise CourseError(problem.format(file=file, path=path, root=root))
        if not links.is_picture(root, path):
            problem = _("{file} shows {path}, and {root} has no picture of that name.")
            raise CourseError(problem.format(file=file, path=path, root=root))
        copies[root / path] = (root / path).read_bytes()
    return copies


def _numbered_folder(file: Path, notebook: Notebook, solutions: bool) -> Copies:
    """What a learner gets of the folder that has this lesson's number."""
    own = file.with_name(file.name[:2])
    exercises = of_lesson(file, own)
    with_solutions = [own / "exercises.toml", own / "answers.toml"]
    projects = [own / "project" / each.project for each in exercises if each.project]
    chosen = [each for each in needed_files.needed(own) if each not in with_solutions]
    chosen += [each for each in projects if each.is_file()]
    if solutions:
        chosen += [each for each in with_solutions if each.is_file()]
    copies: Copies = {}
    for each in chosen:
        if not each.resolve().is_relative_to(file.parent):
            problem = _("{link} is a link to a file outside {folder}. Copy it in.")
            raise CourseError(problem.format(link=each, folder=file.parent))
        copies[each] = each.read_bytes()
    if exercises and not solutions:
        texts = {each: each.read_text("utf-8", "replace") for each in chosen}
        code = [source(cell) for cell in notebook["cells"] if cell["cell_type"] == "code"]
        _refuse_solutions(texts | {file: "\n".join(code)}, exercises)
        copies[own / "exercises.toml"] = _without_solutions(exercises)
    return copies


def _refuse_solutions(texts: dict[Path, str], exercises: list[Exercise]) -> None:
    for exercise in exercises:
        solution = "".join(exercise.solution.split())
        for file, text in texts.items():
            if solution and solution in "".join(text.split()):
                problem = _(
                    "{file} holds the solution of {exercise}, and a learner would get it. "
                    "Take it out, or use --with-solutions."
                )
                raise CourseError(problem.format(file=file, exercise=exercise.id))


def _without_outputs(file: Path) -> Notebook:
    """The notebook with nothing of the instructor's own runs, and with an id for each cell."""
    notebook = files.parse(file.read_bytes())
    notebook.setdefault("metadata", {}).pop("widgets", None)
    for index, cell in enumerate(notebook["cells"]):
        cell.setdefault("id", digest(f"{index}{source(cell)}"))
        cell.setdefault("metadata", {})
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return notebook | {"nbformat_minor": 5}


def _without_solutions(exercises: list[Exercise]) -> str:
    """The text of an `exercises.toml` for learners."""
    _refuse_comparing_checks(exercises[0].folder / "checks.py")
    lines = []
    for exercise in exercises:
        keys = ["id", "title", "reread", "hints"]
        if exercise.project:
            keys += ["project", "answer", "starter"]
        lines.append("[[exercise]]")
        for key in keys:
            # JSON's strings and lists are TOML's too.
            value = json.dumps(getattr(exercise, key), ensure_ascii=False)
            lines.append(f"{key} = {value}")
        lines.append("")
    return "\n".join(lines)


def _refuse_comparing_checks(checks: Path) -> None:
    for node in ast.walk(ast.parse(checks.read_bytes())):
        imported = isinstance(node, ast.alias) and node.name == "solution"
        if imported or (isinstance(node, ast.Attribute) and node.attr == "solution"):
            problem = _(
                "{checks} compares answers with the solution, so it cannot work without it. "
                "Write out what each case expects, or use --with-solutions."
            )
            raise CourseError(problem.format(checks=checks))
