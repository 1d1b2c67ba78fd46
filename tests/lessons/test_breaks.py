"""A person may leave a lesson's panel open over a break, and lose nothing by it."""

import nbformat
import pytest

from mcp_lab.lessons import find_lesson
from scripts.harness.notebooks import execute

LONG_LUNCHES = """import time as _time, types as _types
from mcp.server import request_state as _seal
from mcp_lab.host.person import Person as _Person
_breaks, _ask = [], _Person.ask
async def _after_lunch(self, question):
    _breaks.append(2 * 3600)
    answer = await _ask(self, question)
    _seal.time = _types.SimpleNamespace(time=lambda: _time.time() + sum(_breaks))
    return answer
_Person.ask = _after_lunch
"""


@pytest.mark.slow
@pytest.mark.parametrize("lesson", ["02", "06", "08", "12"])
def test_an_answer_that_takes_two_hours_still_counts(lesson):
    """Only the stateless era has a clock on a question, so these are the lessons that use it."""
    notebook = nbformat.read(find_lesson(lesson), as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(LONG_LUNCHES))
    notebook.cells.append(nbformat.v4.new_code_cell("assert _breaks"))
    execute(notebook)
