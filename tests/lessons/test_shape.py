"""What must hold for every lesson, beyond nbval's comparison of its outputs."""

import re
import subprocess
import sys

import nbformat
import pytest

from mcp_lab.lessons import find_lesson, lessons
from mcp_lab.practice.exercises.catalog import in_notebook, is_step, label
from mcp_lab.practice.interview.bank import all_questions
from scripts.harness.notebooks import execute
from tests.support import ROOT

each_lesson = pytest.mark.parametrize("path", lessons(), ids=lambda path: path.name[:2])

# The welcome and the interview practice teach no feature of their own.
MAY_LACK = {
    "00": {"You will", "## Break it", "## Recap", 'recap("00")'},
    "13": {"## Break it", 'recap("13")'},
}
FALSE_ASSERT = """from mcp import Client
from mcp.server import MCPServer
async with Client(MCPServer("x"), mode="legacy"):
    assert 1 + 1 == 3, "planted"
"""
SAY_NO = """from mcp_lab.host import person, questions
async def _say_no(self, question):
    return questions.Answer(question.buttons[1])
person.Person.ask = _say_no
"""


def read(path):
    return nbformat.read(path, as_version=4)


def code_cells(path):
    return [cell for cell in read(path).cells if cell.cell_type == "code"]


def tags(cell):
    return cell.metadata.get("tags", [])


def is_sample_of_the_bank(cell):
    """Which questions these draw changes as the bank grows, so nbval only runs them."""
    return cell.source.startswith(("practice(", "flashcards(", "mock_interview(", "design_round("))


def answers(question):
    text = f"Answer: {question.model_answer}"
    if question.follow_up_answer:
        text += f"\nFollow-up: {question.follow_up}\nAnswer: {question.follow_up_answer}"
    return text


def test_the_stored_samples_of_the_bank_show_questions_as_they_are_today():
    samples = [cell for cell in code_cells(find_lesson("13")) if is_sample_of_the_bank(cell)]
    assert samples
    for cell in samples:
        [output] = cell.outputs
        _heading, *shown = output.data["text/plain"].split("\n\nQ: ")
        assert shown
        for text in shown:
            same = [
                question
                for question in all_questions()
                if text.startswith(question.ask) and text.endswith(answers(question))
            ]
            assert same, f"Run scripts/refresh.py 13, which shows an old wording: {text}"
            if "\n  A. " in text:
                assert all(option.text in text for option in same[0].options), text


@each_lesson
def test_nbval_sees_all_of_it(path):
    cells = code_cells(path)
    assert cells[0].source.startswith("%load_ext mcp_lab\n")
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        if not is_sample_of_the_bank(cell):
            assert not re.search("(?i)nbval|PYTEST_VALIDATE", f"{cell.source} {tags(cell)}")
        errors = [output.ename for output in cell.outputs if output.output_type == "error"]
        assert bool(errors) == ("raises-exception" in tags(cell))
        assert "AssertionError" not in errors


@each_lesson
def test_stored_outputs_are_clean(path):
    text = path.read_text(encoding="utf-8")
    for stray in (f"{ROOT}/", f"{sys.prefix}/", "widget-view", "Exception Group", "never awaited"):
        assert stray not in text
    for output in (output for cell in code_cells(path) for output in cell.outputs):
        if output.get("name") == "stderr":
            assert set(re.findall(r"\w+Warning", output.text)) <= {"MCPDeprecationWarning"}
        if "image/png" in output.get("data", {}):
            assert len(output.metadata["image/png"]["alt"]) > 20


@each_lesson
def test_it_has_the_course_shape(path):
    cells, following = read(path).cells, lessons()[lessons().index(path) + 1 :]
    assert cells[0].source.startswith(f"# {path.name[:2]} · ")
    if following:
        assert f"]({following[0].name})" in cells[-1].source
    assert "**Next:**" in cells[-1].source
    text, number = "\n".join(cell.source for cell in cells), path.name[:2]
    parts = {"You will", "Predict", "## Break it", "## Recap", f'recap("{number}")'}
    assert {part for part in parts if part not in text} <= MAY_LACK.get(number, set())


@each_lesson
def test_a_learner_meets_the_exercises_and_the_steps_in_order(path):
    tasks = in_notebook(path)
    numbers = [int(each[3:]) for each in tasks if not is_step(each)]
    letters = [each[3:] for each in tasks if is_step(each)]
    assert numbers == sorted(numbers) and letters == sorted(letters)
    for exercise_id, written in tasks.items():
        assert f"### {label(exercise_id)}: " in written["task"]


@pytest.mark.slow
@each_lesson
def test_it_survives_no_for_an_answer_and_every_cell_run_twice(path):
    cells = [nbformat.from_dict(cell) for cell in code_cells(path) for _ in range(2)]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SAY_NO), *cells])
    execute(notebook)
    assert notebook.cells[-1].execution_count == len(notebook.cells)


@pytest.mark.slow
@pytest.mark.parametrize("executed", [False, True], ids=["unexecuted", "executed"])
def test_a_false_assert_inside_a_client_turns_the_suite_red(tmp_path, executed):
    """Each lesson starts as this one does, which test_nbval_sees_all_of_it checks."""
    planted = nbformat.v4.new_code_cell(FALSE_ASSERT, metadata={"tags": ["raises-exception"]})
    notebook = nbformat.v4.new_notebook(cells=[code_cells(lessons()[0])[0], planted])
    if executed:
        execute(notebook)
    notebook.cells[1].metadata.clear()
    nbformat.write(notebook, tmp_path / "planted.ipynb")
    command = [sys.executable, "-m", "pytest", "-q", "-c", ROOT / "pyproject.toml", tmp_path]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 1
    assert "1 failed, 1 passed" in run.stdout and "planted" in run.stdout
