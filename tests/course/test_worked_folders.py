"""Folders that each release made, with every exercise answered and notes beside it, updated."""

import re
import tomllib

import nbformat
import pytest

from mcp_lab.course import notes
from mcp_lab.course.copies import lesson_copy
from mcp_lab.course.editions import checked, first_release
from mcp_lab.course.update import update
from mcp_lab.lessons import find_lesson
from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.exercises.catalog import label
from scripts.harness import released
from scripts.harness.notebooks import execute
from tests.course.course import cell, older_wordings, read, released_files, snapshot, text, write
from tests.grading.handing_in import grade

pytestmark = pytest.mark.slow
EDITIONS = {
    "0.1.0": (released.COMMIT, "en", []),
    "0.1.0 to Chinese": (released.COMMIT, "zh", []),
    "0.2.0": (released.SECOND, "en", []),
    "0.2.0 in Chinese": (released.SECOND, "zh", ["--lang", "zh"]),
}


def solutions_in(source):
    found = {}
    for pattern in ("practice/exercises/*.toml", "lessons/*/exercises.toml"):
        for file in (source / "mcp_lab").glob(pattern):
            for each in tomllib.loads(file.read_text("utf-8"))["exercise"]:
                if "project" not in each:
                    found[each["id"]] = each["solution"]
    return found


def work_through(file, solutions):
    """Answer each exercise, type into its task, and add cells around both and among the rest."""
    notebook, cells = read(file), []
    for given in notebook["cells"]:
        exercise, name = next(iter(checked(given).items()), ("", ""))
        if exercise in solutions:
            task = cells.pop()
            answer = f'# mine\n{solutions[exercise]}\nawait check("{exercise}", {name})'
            cells += [
                cell(f"Mine, above {exercise}"),
                task | {"source": f"{text(task)}\n\nMine, in the task"},
                cell("Mine, between", f"between-{len(cells)}"),
                given | {"source": answer},
                cell(f"print({name})  # mine"),
                cell("Mine, below", f"below-{len(cells)}"),
            ]
        elif given["cell_type"] == "code" and not exercise:
            cells += [given, cell(f"Mine, on cell {given['id']}")]
        else:
            if exercise and text(cells[-2]).startswith("Mine, on cell"):
                del cells[-2]  # Directly above a project's task, it would go with the task.
            cells.append(given)
    write(file, notebook | {"cells": cells})


def worked_folder(root, commit, options):
    source, work = released_files(commit, root / "source"), root / "class" / "Al"
    released.make_folder(source, work, *options)
    solutions = solutions_in(source)
    for file in work.glob("*.ipynb"):
        work_through(file, solutions)
    return work, solutions


@pytest.mark.parametrize(("commit", "language", "options"), EDITIONS.values(), ids=EDITIONS)
def test_each_lesson_reads_as_the_new_edition_with_their_work(tmp_path, commit, language, options):
    work, solutions = worked_folder(tmp_path, commit, options)
    before = {file: read(file) for file in work.glob("*.ipynb")}
    update(work, language)
    settled = snapshot(work)
    assert not update(work).changed and snapshot(work) == settled

    for file, earlier in before.items():
        nbformat.validate(read(file))
        fresh = lesson_copy(find_lesson(file.name[:2]), language)["cells"]
        older = older_wordings(earlier, file.name[:2])
        typed = {text(each) for each in earlier["cells"]}
        answers = {name: text(each) for each in earlier["cells"] for name in checked(each)}

        shown = []
        for each in read(file)["cells"]:
            if about := notes.subject(each):
                if about.kind != "translation":
                    assert any(name in text(each) for name in older), text(each)
            elif not re.match(r"# (Course update|课程更新)", text(each)):  # a copied import
                shown.append(text(each))
        on_cells = [each for each in shown if each.startswith("Mine, on cell")]
        assert sorted(on_cells) == sorted(each for each in typed if "Mine, on cell" in each)
        ids = [each["id"] for each in fresh]
        for note in on_cells:
            if note.split()[-1] in ids:
                assert shown[shown.index(note) - 1] == text(fresh[ids.index(note.split()[-1])])

        rest, wanted = [each for each in shown if each not in on_cells], []
        for each in fresh:
            exercise, name = next(iter(checked(each).items()), ("", ""))
            if exercise not in solutions:
                wanted.append(text(each))
                continue
            task = [wanted.pop(), "Mine, in the task"]
            above = f"Mine, above {exercise}"
            if rest[rest.index(above) + 1] in typed - {task[0]}:  # Our text has not changed.
                task = [rest[rest.index(above) + 1]]
            wanted += [above, *task, "Mine, between", answers[exercise]]
            wanted += [f"print({name})  # mine", "Mine, below"]
        assert rest == wanted, file.name


@pytest.fixture(scope="module")
def updated(tmp_path_factory):
    work, solutions = worked_folder(tmp_path_factory.mktemp("worked"), released.SECOND, [])
    update(work)
    return work, solutions


@pytest.mark.parametrize(
    "number", sorted({name[:2] for name in first_release()["lessons"]} | {"15", "16", "17"})
)
def test_run_all_reaches_the_end_and_each_answer_finds_its_names(updated, number):
    [file] = updated[0].glob(f"{number}_*.ipynb")
    notebook = nbformat.read(file, as_version=4)
    execute(notebook)
    for each in notebook.cells:
        for exercise in checked(each).keys() & updated[1].keys():
            assert "NameError" not in str(each.outputs)
            if exercise not in older_wordings(notebook, number):
                assert f"{label(exercise)}: passed" in str(each.outputs)


@pytest.mark.parametrize("is_updated", [False, True])
def test_no_answer_is_failed_and_a_new_step_gets_no_note(tmp_path, is_updated):
    work, solutions = worked_folder(tmp_path, released.SECOND, [])
    if is_updated:
        update(work)
    marks = grade(work.parent, "--by-folder")[0]["Al"]
    for exercise in all_exercises():
        if not (work / exercise.notebook.name).exists():
            continue
        mark = marks[label(exercise.id)]
        if exercise.id in solutions:
            older = older_wordings(read(work / exercise.notebook.name), exercise.lesson)
            assert mark == "passed" or (mark == "needs review" and exercise.id in older)
        elif exercise.is_step and not exercise.project:
            assert mark == ("not attempted" if is_updated else "missing")
            assert label(exercise.id) not in marks["Notes"]
