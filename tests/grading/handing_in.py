"""Making what a class hands in, and grading it."""

import csv
import io
import json
import zipfile

from mcp_lab.course.copies import lesson_copy
from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.exercises.catalog import CHECK_CALL, find
from tests.course.course import run, text


def ids_in_lesson(number):
    return [exercise.id for exercise in all_exercises() if exercise.lesson == number]


def code_cell(source):
    return {"cell_type": "code", "source": source, "metadata": {}, "outputs": []}


def worked(exercise_id, *cells, first=(), last=(), language="en", notebook=None):
    """A real working copy, with `cells` in place of an exercise's, and more cells at either end."""
    notebook = notebook or lesson_copy(find(exercise_id).notebook, language)
    found = [CHECK_CALL.search(text(cell)) for cell in notebook["cells"]]
    [at] = [n for n, call in enumerate(found) if call and call["id"] == exercise_id]
    if cells:
        own = notebook["cells"][at] | {"source": cells[0]}
        notebook["cells"][at : at + 1] = [own, *map(code_cell, cells[1:])]
    notebook["cells"][1:1] = map(code_cell, first)
    notebook["cells"] += map(code_cell, last)
    return notebook


def checked(exercise_id, code=None):
    """An exercise's cell, with the solution or other code for its starter."""
    exercise = find(exercise_id)
    return f'{code or exercise.solution}\n\nawait check("{exercise_id}", {exercise.answer})'


def as_bytes(content):
    if isinstance(content, dict):
        content = json.dumps(content)
    return content.encode() if isinstance(content, str) else content


def put(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(as_bytes(content))
    return root


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def rows(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return {row["Learner"]: row for row in csv.DictReader(lines)}


def grade(download, *options):
    """Each learner's row, and what was printed."""
    marks = download.parent / "marks.csv"
    result = run("grade", download, "--csv", marks, "--trust", "--jobs", 1, *options)
    assert result.exit_code == 0, result.output or result.exception
    return rows(marks), result.output
