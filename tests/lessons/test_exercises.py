"""Every exercise's checker: the starter is not attempted, right answers pass, mistakes fail."""

import ast
import re

import pytest

from mcp_lab.lessons import cells, find_lesson, lessons
from mcp_lab.practice.exercises import all_exercises, judging
from mcp_lab.practice.exercises.catalog import find, in_notebook
from tests.lessons.judging import known, param, verdict
from tests.translation.support import not_in_any_catalog

pytestmark = pytest.mark.anyio

WRONG, RIGHT = known("wrong"), known("right")
each_exercise = pytest.mark.parametrize("exercise", [param(e.id, e, e.id) for e in all_exercises()])


@each_exercise
async def test_starter_is_not_attempted(exercise):
    assert (await verdict(exercise, exercise.starter + "\n# a note")).status == "not attempted"


@each_exercise
async def test_starter_would_fail_its_check(exercise, monkeypatch):
    monkeypatch.setattr(judging, "_is_starter", lambda *_: False)
    assert (await verdict(exercise, exercise.starter)).status == "failed"


@each_exercise
async def test_solution_passes(exercise):
    result = await verdict(exercise, exercise.solution)
    assert result.status == "passed", result.reason


@pytest.mark.slow
@pytest.mark.parametrize("wrong", [param(w["id"], w, f"{w['id']} {w['why']}") for w in WRONG])
async def test_wrong_answer_is_caught(wrong):
    result = await verdict(find(wrong["id"]), wrong["code"])
    assert result.status == "failed"
    assert result.failure.case
    assert wrong["shows"] in result.reason
    assert "pydantic" not in result.reason and "validation error" not in result.reason
    for sentence in (result.failure.case, result.failure.problem):
        assert not not_in_any_catalog(sentence, result.exercise.lesson), "write it with say()"


@pytest.mark.slow
@pytest.mark.parametrize("right", [param(r["id"], r, f"{r['id']} {r['why']}") for r in RIGHT])
async def test_a_right_answer_in_another_style_passes(right):
    result = await verdict(find(right["id"]), right["code"])
    assert result.status == "passed", result.reason


@pytest.mark.slow
@each_exercise
async def test_a_crash_is_shown_as_itself(exercise):
    solution = ast.parse(exercise.solution)
    [answer] = [node for node in solution.body if getattr(node, "name", "") == exercise.answer]
    answer.body[:0] = ast.parse("1 / 0").body
    # That low-level server lets nothing but an exception's text out of its process.
    shown = "whose text was: division by zero" if exercise.id == "14.2" else "ZeroDivisionError"
    assert shown in (await verdict(exercise, ast.unparse(solution))).reason


@each_exercise
def test_has_graded_hints_and_wrong_answers(exercise):
    assert len(exercise.hints) >= 2
    assert len([wrong for wrong in WRONG if wrong["id"] == exercise.id]) >= 2


@each_exercise
def test_its_cell_is_the_starter_and_the_check(exercise):
    sources = [source for kind, source in cells(exercise.lesson) if kind == "code"]
    if exercise.project:
        call = rf'await check\("{exercise.id}", \w+\)'
        assert any(re.fullmatch(call, source) for source in sources)
        assert f"def {exercise.answer}(" in exercise.starter
    else:
        [cell] = [source for source in sources if f"def {exercise.answer}(" in source]
        assert cell.endswith(f'await check("{exercise.id}", {exercise.answer})')
    assert exercise.id in exercise.task


def test_a_function_name_tells_the_grader_which_exercise_it_answers():
    names = [each.answer for each in all_exercises() if not each.project]
    assert sorted(names) == sorted(set(names))


@pytest.mark.parametrize("lesson", [path.name[:2] for path in lessons()])
def test_a_lesson_checks_exactly_the_exercises_that_its_folder_has(lesson):
    ids = [each.id for each in all_exercises() if each.lesson == lesson]
    assert ids and sorted(ids) == sorted(in_notebook(find_lesson(lesson)))
