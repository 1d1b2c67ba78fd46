"""What `%load_ext mcp_lab` shows under a cell, in a real kernel."""

import re

import nbformat
import pytest

from scripts.harness.notebooks import execute

pytestmark = pytest.mark.slow

SETUP = """%load_ext mcp_lab
import asyncio, sys, warnings
from mcp import Client, StdioServerParameters
from mcp.server import MCPServer
from mcp_lab.wire import Wire
server = MCPServer("Puppy")
@server.tool()
def crash() -> int:
    return {}["<b>bone</b>"]
"""
CELLS = {
    "again": "%load_ext mcp_lab",
    "group": "async with Client(Wire().to(server)):\n    assert 1 == 2, 'real cause'",
    "masked": """async with Client(server) as client:
    result = await client.call_tool("crash")
assert not result.is_error, result.content[0].text""",
    "child": """wire = Wire()
command = StdioServerParameters(command=sys.executable, args=["-c", "import no_such_module"])
async with Client(wire.to(command), mode="legacy"):
    pass""",
    "unrelated": "1 / 0",
    "syntax": "eval('1 +')",
    "cancelled": "task = asyncio.ensure_future(asyncio.sleep(9))\ntask.cancel()\nawait task",
    "elsewhere": "raise ValueError('Invalid or expired requestState')",
    "here": """import os
os.environ["JPY_SESSION_NAME"] = "course/02_round_trips.ipynb"
raise ValueError('Invalid or expired requestState')""",
    "warning": "warnings.warn('Careful')",
    "folder": "from mcp_lab.host import Host\nHost(roots=['<b>gone'])",
}
FLOOD = """import logging
from mcp_lab.practice import check
from mcp_lab.practice.exercises import supervision
supervision.STUCK_SECONDS = 1
own = logging.getLogger("own")
own.handlers, own.propagate = [logging.StreamHandler()], False
async def exchange(line, outgoing):
    while True:
        {}
await check("01.3", exchange)"""
FLOODS = [
    "print('again')",
    "print('again', file=sys.stderr)",
    "logging.warning('again')",
    "own.warning('again')",
    "display('again')",
]
CELLS |= {line: FLOOD.format(line) for line in FLOODS}


@pytest.fixture(scope="module")
def outputs():
    new_cell = nbformat.v4.new_code_cell
    cells = [new_cell(code, metadata={"tags": ["raises-exception"]}) for code in CELLS.values()]
    notebook = nbformat.v4.new_notebook(cells=[new_cell(SETUP), *cells])
    execute(notebook)
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells[1:], strict=True)}


def test_a_group_is_shown_as_its_cause(outputs):
    [error] = outputs["group"]
    assert (error.ename, error.evalue) == ("AssertionError", "real cause")
    assert "--> 2     assert 1 == 2" in re.sub(r"\x1b\[[\d;]*m", "", "".join(error.traceback))
    assert "".join(error.traceback).count("--> ") == 1
    assert "site-packages" not in "".join(error.traceback)


def test_a_masked_exception_stands_beside_the_error(outputs):
    log, error, explanation = outputs["masked"]
    assert len(log.text.splitlines()) == 1
    assert error.evalue == "Error executing tool crash"
    assert "On the server: KeyError: '<b>bone</b>'" in explanation.data["text/plain"]
    assert "ToolError" in explanation.data["text/plain"]
    assert "<b>bone" not in explanation.data["text/html"]


def test_a_dead_childs_stderr_is_shown(outputs):
    assert "No module named 'no_such_module'" in outputs["child"][-1].data["text/plain"]


def test_other_errors_are_left_alone(outputs):
    assert [output.ename for output in outputs["unrelated"]] == ["ZeroDivisionError"]
    assert [output.ename for output in outputs["syntax"]] == ["SyntaxError"]


def test_a_cancelled_task_is_not_taken_for_an_interrupt(outputs):
    assert [output.ename for output in outputs["cancelled"]] == ["CancelledError"]


def test_an_explanation_links_to_its_lesson_from_anywhere_else(outputs):
    assert "02_round_trips.ipynb" in outputs["elsewhere"][-1].data["text/html"]
    card = outputs["here"][-1].data["text/html"]
    assert "sealed state" in card and ".ipynb" not in card


def test_a_warning_is_one_line(outputs):
    assert [output.text for output in outputs["warning"]] == ["UserWarning: Careful\n"]


def test_loading_it_again_is_silent(outputs):
    assert outputs["again"] == []


def test_a_wrong_folder_gets_a_card_and_no_traceback(outputs):
    [card] = outputs["folder"]
    assert "no folder named <b>gone" in card.data["text/plain"]
    assert "&lt;b&gt;gone" in card.data["text/html"]


@pytest.mark.parametrize("line", FLOODS)
def test_an_endless_loop_shows_a_little_output_and_the_verdict(outputs, line):
    *shown, verdict = outputs[line]
    assert "again" in str(shown[0]) and "again" in str(shown[-1])
    assert len(str(shown)) < 20_000
    assert "was stuck" in verdict.data["text/plain"]
