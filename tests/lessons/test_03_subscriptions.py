"""Lesson 03's file is the reader's to edit."""

import nbformat
import pytest

from mcp_lab.lessons import find_lesson
from scripts.harness.notebooks import execute

EDIT_AT_THE_PANEL = """import builtins
from pathlib import Path
from mcp_lab.host import person, questions
printed = anyio.Event()
def print(*words):
    builtins.print(*words)
    printed.set()
async def edit_then_press(self, question):
    global printed
    printed = anyio.Event()
    Path(question.facts["File"]).write_text("Nap.", encoding="utf-8-sig")
    with anyio.fail_after(30):
        await printed.wait()
    return questions.Answer(question.yes)
person.Person.ask = edit_then_press
"""


@pytest.mark.slow
def test_a_save_shows_while_the_panel_waits():
    cells = nbformat.read(find_lesson("03"), as_version=4).cells
    [at] = [n for n, cell in enumerate(cells) if ".confirm(" in cell.source]
    before = nbformat.v4.new_code_cell(EDIT_AT_THE_PANEL)
    notebook = nbformat.v4.new_notebook(cells=[*cells[:at], before, cells[at]])
    execute(notebook)
    assert notebook.cells[-1].outputs[-1].text.endswith("Now it says:   Nap.\n")
