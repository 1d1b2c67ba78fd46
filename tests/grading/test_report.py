"""The CSV, the summary and the feedback pages, from marks that are given."""

import codecs
import os

import pytest

from mcp_lab.grading.downloads import read_download
from mcp_lab.grading.feedback import write_feedback
from mcp_lab.grading.journal import Journal
from mcp_lab.grading.learners import find_learners
from mcp_lab.grading.marks import (
    FAILED,
    NOT_ATTEMPTED,
    PASSED,
    Mark,
    Result,
)
from mcp_lab.grading.notebooks import headings_of
from mcp_lab.grading.report import as_text, hardest, printable
from mcp_lab.grading.selection import select
from mcp_lab.grading.sheet import Sheet
from mcp_lab.lessons import CourseError
from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.exercises.catalog import find
from tests.course.course import run, text
from tests.grading.handing_in import ids_in_lesson, put, rows, worked

FIRST, SECOND = SET = [find("04.1"), find("04.2")]


def result(learner, first=NOT_ATTEMPTED, second=NOT_ATTEMPTED, notes=(), code="as it was"):
    marks = {FIRST.id: Mark(first), SECOND.id: Mark(second)}
    return Result(learner, marks, list(notes), dict.fromkeys(marks, code))


def write(path, *results):
    sheet = Sheet(path, Journal(path), [each.learner for each in results])
    sheet.update(list(results), [FIRST.id, SECOND.id])


@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-1", "@SUM(A1)", "＝1", "007", "1-2", "1e5", "TRUE", "March 1", "#N/A"]
)
def test_what_a_spreadsheet_would_convert_is_marked_as_text(name):
    assert as_text(name) == as_text(f"\t{name}") == f"'{name}"


@pytest.mark.parametrize("name", ["Zoë O'Neil", "张三", "May", "Mark 2b", "Truett", "a=b", ""])
def test_an_ordinary_name_is_left_alone(name):
    assert as_text(name) == name


def test_no_formula_follows_a_semicolon():
    assert as_text("a;=1+1") == "a;'=1+1"


def test_no_control_character_is_printed():
    assert printable("a\x1b[2J\nb\udcff") == "a\ufffd[2J b\ufffd"


def test_the_csv_has_a_row_per_learner_and_a_column_per_exercise(tmp_path):
    path = tmp_path / "marks.csv"
    write(path, result('李, "Li"', PASSED, FAILED, ["=x\ny", "z" * 50_000]), result("007"))
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    li, bond = rows(path).values()
    assert list(li) == ["Learner", "Passed", "Exercise 04.1", "Exercise 04.2", "Notes"]
    assert list(li.values())[:4] == ['李, "Li"', "1", PASSED, FAILED] and bond["Learner"] == "'007"
    assert li["Notes"].startswith("'=x y | z") and len(li["Notes"]) < 32_767


def test_a_csv_that_cannot_be_written_is_found_out_before_the_run(tmp_path):
    refused = run("grade", tmp_path, "--csv", tmp_path / "no such folder" / "marks.csv")
    assert refused.exit_code == 2 and "no such folder" in refused.output


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_device_or_a_pipe_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "not an ordinary file" in run("grade", tmp_path, "--csv", tmp_path / "pipe").output


@pytest.mark.parametrize("wanted", [["4,05.1"], ["04-04", "5.1"], ["Roots，05.1"]])
def test_lessons_are_chosen_by_number_range_name_or_exercise(wanted):
    assert [each.id for each in select(wanted)] == [*ids_in_lesson("04"), "05.1"]


@pytest.mark.parametrize("wanted", ["99", "7-4", "4.99", "4.z", "", "rots"])
def test_a_choice_of_nothing_is_refused(wanted):
    with pytest.raises(CourseError):
        select([wanted])


def test_the_hardest_come_first_and_lessons_nobody_reached_do_not_count():
    results = [result("a", PASSED, FAILED), result("b", FAILED, FAILED), result("absent")]
    assert hardest(results, SET) == [(SECOND, {FAILED: 2}), (FIRST, {PASSED: 1, FAILED: 1})]


def test_what_each_exercise_says_to_reread_is_a_heading_of_its_lesson():
    for exercise in all_exercises():
        headings = {each for cell in headings_of(exercise.notebook).values() for each in cell}
        assert exercise.reread and set(exercise.reread) <= headings, exercise.id


def test_a_page_is_its_learners_alone_in_their_headings_and_their_text_stays_text(tmp_path):
    notebook, section, bad = worked(FIRST.id), FIRST.reread[0], "<img src=x>"
    for cell in notebook["cells"]:
        cell["source"] = text(cell).replace(f"# {section}", f"# 根目录 {bad}")
    [theirs] = find_learners(read_download(put(tmp_path, {"al/a.ipynb": notebook}))).submissions
    results = [result(name, notes=[bad]) for name in (f"../{bad}", "Classmate", "classmate", "CON")]
    frame = dict.fromkeys(["sender", "peer", "method", "id"], bad) | {"request": None}
    frame |= {"kind": "request", "text": f'{{"params": {{"name": "{bad}"}}}}'}
    results[0].marks = {
        FIRST.id: Mark(FAILED, bad, bad, [frame]),
        SECOND.id: Mark(FAILED, frames=[bad]),
    }
    write_feedback([(theirs, each) for each in results], SET, tmp_path / "pages")
    pages = {page.name: page.read_text("utf-8") for page in (tmp_path / "pages").iterdir()}
    assert pages.keys() == {
        "__img src=x_.html",
        "Classmate.html",
        "classmate (2).html",
        "_CON.html",
    }
    page = pages["__img src=x_.html"]
    assert "<img" not in page and "lassmate" not in page and "url2pathname(" not in page
    assert "根目录 &lt;img" in page and page.count("Sequence diagram") == 1
