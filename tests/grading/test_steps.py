"""Steps, which have letters for ids: choosing, marking and handing out."""

import pytest

from mcp_lab import lessons
from mcp_lab.course.copies import lesson_copy
from mcp_lab.course.editions import METADATA, checked, describe, to_lines
from mcp_lab.grading.selection import select
from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.exercises.catalog import find
from tests.course.course import read, run
from tests.course.own_lesson import NOTEBOOK, SOLUTION, write_lesson
from tests.grading import handing_in
from tests.grading.handing_in import grade, put, worked

STEP = "02.a"


def before_the_step():
    """The lesson as an edition without that step would have handed it out."""
    notebook = lesson_copy(find(STEP).notebook, "en")
    cells = notebook["cells"]
    [at] = [index for index, cell in enumerate(cells) if STEP in checked(cell)]
    del cells[at - 1 : at + 1]
    notebook["metadata"][METADATA]["cells"] = to_lines(describe(cells, cells))
    return notebook


@pytest.mark.parametrize("word", ["02.a", "2.A"])
def test_a_step_can_be_chosen_alone_and_comes_with_its_lesson(word):
    assert [each.id for each in select([word])] == [STEP]
    assert find(STEP) in select(["2"])
    with pytest.raises(lessons.CourseError, match="names no exercise"):
        select(["02.z"])


@pytest.mark.slow
def test_a_step_is_marked_and_an_edition_without_it_is_not_blamed(tmp_path):
    notebooks = {
        "Al": worked(STEP, handing_in.checked(STEP)),
        "Bo": worked(STEP),
        "Cy": before_the_step(),
    }
    put(tmp_path / "class", {f"{name}/02.ipynb": each for name, each in notebooks.items()})
    pages = tmp_path / "pages"
    marks, _ = grade(tmp_path / "class", "--by-folder", "--lessons", STEP, "--feedback", pages)
    found = [marks[name][f"Step {STEP}"] for name in notebooks]
    assert found == ["passed", "not attempted", "missing"]
    assert marks["Cy"]["Notes"] == ""
    assert "Reread" in (pages / "Bo.html").read_text("utf-8")
    assert "Reread" not in (pages / "Cy.html").read_text("utf-8")


@pytest.mark.slow
def test_an_instructors_own_lesson_can_have_a_step(tmp_path):
    own, work = write_lesson(tmp_path / "own", exercise="50.a"), tmp_path / "work"
    assert run("init", work, "--add", own).exit_code == 0
    notebook = read(work / NOTEBOOK)
    notebook["cells"][-1]["source"] = (
        f'from mcp.server import MCPServer\n{SOLUTION}\nawait check("50.a", build_speaker)'
    )
    put(tmp_path / "class", {f"Al/{NOTEBOOK}": notebook})
    marks, _ = grade(tmp_path / "class", "--by-folder", "--add", own, "--lessons", "50.a")
    assert marks["Al"]["Step 50.a"] == "passed"


def test_the_letters_of_our_lessons_are_kept_for_the_course(tmp_path):
    assert "05.z" not in {each.id for each in all_exercises()}
    own = write_lesson(tmp_path / "own", "05_more.ipynb", "05.z")
    result = run("init", tmp_path / "work", "--add", own)
    assert result.exit_code and "05.10 or higher" in " ".join(result.output.split())
