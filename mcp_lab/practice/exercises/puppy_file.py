"""`review_puppy.py`, which a learner writes in lesson 07 and migrates in lesson 09.

A migrated file no longer does what lesson 07 asks, so lesson 09 first keeps a copy, and lesson 07
is judged on that from then on. Nothing here writes over a file.
"""

import ast
from pathlib import Path

from mcp_lab.notebook.language import _
from mcp_lab.practice.exercises import projects
from mcp_lab.practice.exercises.catalog import Exercise, all_exercises

NAME = "review_puppy.py"
KEPT = "review_puppy_07"


def start_puppy() -> Path:
    """The file to write lesson 07's Puppy in. If there is none, the starter is put there."""
    main = Path(NAME).absolute()
    if main.exists() and is_ours(main.read_bytes()) and not _copies(main):
        _create(_copy(main, 1), projects.original("07", NAME).read_bytes())
    elif not main.exists():
        _create(main, projects.original("07", NAME).read_bytes())
    file = for_lesson_07(main)
    if file != main:
        print(_("{name} belongs to lesson 09 now.").format(name=NAME))
    print(_("Your file is {name}, beside this notebook.").format(name=file.name))
    return file


def start_migration() -> Path:
    """The file to migrate in lesson 09. If there is none, a finished one is put there."""
    main = Path(NAME).absolute()
    if not main.exists():
        _create(main, projects.original("09", NAME).read_bytes())
    content = main.read_bytes()
    if is_ours(content):
        print(_("Your file is {name}. It began as our finished Puppy.").format(name=NAME))
        return main

    stages = [each for each in all_exercises() if is_written_in_07(each)]
    unwritten = [each.id for each in stages if projects.is_untouched(main, each.starter)]
    if unwritten:
        message = _(
            "{name} is not ready to migrate. Still to write: {steps}. Finish it in lesson 07, or"
            " rename it to {kept}.py to be given a finished one. Then run this cell again."
        )
        spare = _copy(main, len(_copies(main)) + 1).stem
        print(message.format(name=NAME, steps=", ".join(unwritten), kept=spare))
        return main
    if not is_migrated(content):
        _keep(main)
    print(_("Your file is {name}, beside this notebook.").format(name=NAME))
    if copies := _copies(main):
        print(_("Lesson 07's version is kept as {name}.").format(name=copies[-1].name))
    return main


def is_written_in_07(exercise: Exercise) -> bool:
    return exercise.project == NAME and exercise.lesson == "07"


def for_lesson_07(file: Path) -> Path:
    """The file itself or, once lesson 09 has taken it over, the latest copy."""
    copies = _copies(file)
    if not copies or file.name != NAME or not file.exists():
        return file
    content = file.read_bytes()
    return copies[-1] if is_migrated(content) or is_ours(content) else file


def is_migrated(content: bytes) -> bool:
    """Whether its migration has begun. The first step brings in the provider's SDK."""
    return "anthropic" in projects.imported_packages(projects.parsed(content))


def is_ours(content: bytes) -> bool:
    """Whether it began as the finished file that lesson 09 hands out.

    Each definition in that file has a docstring, so nobody writes the same one by chance.
    """
    ours = projects.parsed(projects.original("09", NAME).read_bytes()).body
    definitions = {ast.dump(node) for node in ours if isinstance(node, projects.Definition)}
    return any(ast.dump(node) in definitions for node in projects.parsed(content).body)


def _keep(main: Path) -> None:
    copies, content = _copies(main), main.read_bytes()
    # A file that does not parse may be in the middle of its migration.
    if not copies or (copies[-1].read_bytes() != content and projects.parsed(content).body):
        _create(_copy(main, len(copies) + 1), content)


def _copies(main: Path) -> list[Path]:
    """Oldest first."""
    copies: list[Path] = []
    while (copy := _copy(main, len(copies) + 1)).exists():
        copies.append(copy)
    return copies


def _copy(main: Path, number: int) -> Path:
    return main.with_name(f"{KEPT}.py" if number == 1 else f"{KEPT}_{number}.py")


def _create(file: Path, content: bytes) -> None:
    with file.open("xb") as new:
        new.write(content)
