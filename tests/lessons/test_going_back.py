"""A learner may go back to any cell, and may begin a part of a lesson in a fresh kernel."""

import copy

import nbformat
import pytest

from mcp_lab.lessons import lessons
from mcp_lab.practice.exercises.catalog import CHECK_CALL
from scripts.harness.notebooks import execute
from scripts.lesson_report import PART_HEADING
from tests.support import sanitized

pytestmark = pytest.mark.slow

RUNS_ONCE = "runs-once"
"""The tag of a cell whose prose says that it will show something else the second time."""


def shown(cell):
    pieces = []
    for output in cell.outputs:
        if output.output_type == "error":
            pieces.append(output.ename)
        elif output.output_type != "stream":
            pieces.append(output.data.get("text/plain", ""))
        elif output.name == "stdout":  # Python gives a warning only once
            pieces.append(output.text)
    return sanitized("\n".join(pieces))


def allowed_to_fail(cell):
    """So that one run reports every cell that has broken, and not only the first."""
    return nbformat.v4.new_code_cell(cell.source, metadata={"tags": ["raises-exception"]})


def run(cells):
    """Copies of the cells, executed in this order in one fresh kernel."""
    notebook = nbformat.v4.new_notebook()
    for number, cell in enumerate(cells):
        notebook.cells.append(copy.deepcopy(cell))
        notebook.cells[-1].id = f"cell-{number}"
    execute(notebook)
    return notebook.cells


def code_cells(cells):
    return [cell for cell in cells if cell.cell_type == "code"]


def is_compared(cell):
    tags = cell.metadata.get("tags", [])
    is_exempt = RUNS_ONCE in tags or "nbval-ignore-output" in tags
    return bool(cell.outputs) and not is_exempt and not CHECK_CALL.search(cell.source)


def later_parts():
    for path in lessons():
        parts = [[]]
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.cell_type == "markdown" and PART_HEADING.search(cell.source):
                parts.append([])
            parts[-1].append(cell)
        for number, part in enumerate(parts[1:], start=2):
            yield pytest.param(code_cells(part), id=f"{path.name[:2]} part {number}")


@pytest.mark.parametrize("path", lessons(), ids=lambda path: path.name[:2])
def test_after_a_full_run_each_cell_still_shows_the_same(path):
    cells = code_cells(nbformat.read(path, as_version=4).cells)
    # Last first, so that no cell is helped by the one above it having just been run again.
    earlier = [cell for cell in reversed(cells) if is_compared(cell)]
    again = run([*cells, *map(allowed_to_fail, earlier)])[len(cells) :]
    changed = [now for now, was in zip(again, earlier, strict=True) if shown(now) != shown(was)]
    assert not changed, "".join(f"\n{cell.source}\n--- shows\n{shown(cell)}\n" for cell in changed)


@pytest.mark.parametrize("cells", list(later_parts()))
def test_a_part_starts_in_a_fresh_kernel(cells):
    assert cells[0].source.startswith("%load_ext mcp_lab\n")
    for stored, fresh in zip(cells, run(cells), strict=True):
        if is_compared(stored) or CHECK_CALL.search(stored.source):
            assert shown(fresh) == shown(stored), stored.source
