"""The host's panels, with real clicks in a real JupyterLab."""

import pytest
from playwright.sync_api import expect

from scripts.harness.lab import click

SETUP = """%load_ext mcp_lab
import asyncio
from typing import Annotated, Literal
from mcp import Client, MCPError
from mcp.server.mcpserver import Elicit, Resolve
from pydantic import BaseModel, Field
from mcp_lab.host import Host
from mcp_lab.puppy import portable, sample_project

NASTY = "<img src=x> $x^2$"

class Plan(BaseModel):
    target: Literal["staging", "production"] = Field(title="Target")
    replicas: int = Field(2, le=10)
    backup: bool = Field(False, title=NASTY, description=NASTY)

def ask() -> Elicit[Plan]:
    return Elicit(NASTY, Plan)

server, host = portable.build(), Host(roots=[sample_project()], unattended=["Approve"] * 9)

@server.tool()
def plan(answer: Annotated[Plan, Resolve(ask)]) -> str:
    return repr(answer)

async def call(tool, mode="auto", **arguments):
    async with Client(
        server, mode=mode, sampling_callback=host.sample, elicitation_callback=host.elicit,
        list_roots_callback=host.list_roots,
    ) as client:
        try:
            print("Got:", (await client.call_tool(tool, arguments)).content[0].text)
        except MCPError as error:
            print("Refused:", error)
print("Ready")
"""
CELLS = {
    "setup": SETUP,
    "review": 'await call("review_file", rel_path="app.py")',
    "review_legacy": 'await call("review_file", "legacy", rel_path="app.py")',
    "form": 'await call("plan")',
    "several": 'print(await asyncio.gather(*(host.confirm(name) for name in ("Aa", "Bb", "Cc"))))',
    "roots": "host.roots",
    "paths": "print([path.name for path in host.roots.paths])",
    "nested": 'import nest_asyncio2\nnest_asyncio2.apply()\nasyncio.run(call("plan"))',
}


@pytest.fixture(scope="module")
def run(lab):
    def run(name):
        index = list(CELLS).index(name)
        lab.run_cell(index)
        return lab.output(index)

    lab.open_cells("panels.ipynb", *CELLS.values())
    expect(run("setup")).to_contain_text("Ready")
    return run


@pytest.mark.parametrize("cell", ["review", "review_legacy"])
def test_approve_and_send(lab, run, cell):
    output = run(cell)
    expect(lab.panels).to_contain_text("“Review Puppy” wants to use your model")
    expect(lab.panels.get_by_label("Token limit")).to_have_value("1024")
    lab.press("Approve")
    lab.press("Send")
    expect(output).to_contain_text("Got: Review of kennel/app.py")
    expect(output).to_contain_text("Approve, pressed by you")
    saved = lab.cells()[list(CELLS).index(cell)]["outputs"]
    assert "Send, pressed by you" in str(saved) and "widget-view" not in str(saved)


def test_edit_the_prompt_and_the_answer(lab, run):
    output = run("review")
    lab.panels.get_by_label("Message 1").fill("Review this.\n```python\neval(input())\n```")
    lab.press("Approve")
    answer = lab.panels.get_by_label("Answer")
    assert "eval" in answer.input_value()
    for draft in ("A first try", "A second", "My own words"):
        answer.clear()
        answer.press_sequentially(draft)
        answer.blur()
    lab.wait_for_kernel("busy")
    lab.press("Send")
    expect(output.locator(".jp-OutputArea-output").last).to_contain_text("My own words")
    lab.wait_for_kernel("idle")


def test_reject(lab, run):
    output = run("review")
    lab.press("Reject")
    expect(output).to_contain_text("Refused: User rejected sampling request")


def test_a_form_shows_errors_and_keeps_text_as_text(lab, run):
    output = run("form")
    lab.panels.get_by_label("Replicas").fill("99")
    click(lab.panels.get_by_role("button", name="Submit"))
    expect(lab.panels.get_by_role("alert")).to_have_text(
        [
            "✗ This needs a value.",
            "✗ Enter 10 or less.",
            "✗ Not sent. Please correct: Target, Replicas",
        ]
    )
    assert lab.panels.inner_text().count("<img src=x> $x^2$") == 3
    click(lab.panels.get_by_label("staging"))
    expect(lab.panels.get_by_label("staging")).to_be_checked()
    click(lab.panels.get_by_label("production"))
    expect(lab.panels.get_by_label("staging")).not_to_be_checked()
    lab.panels.get_by_label("Replicas").fill("3")
    lab.press("Submit")
    expect(output).to_contain_text("Plan(target='production', replicas=3, backup=False)")
    assert output.locator("img, mjx-container").count() == 0


@pytest.mark.parametrize("key", ["Space", "Enter"])
def test_a_form_from_the_keyboard(lab, run, key):
    output = run("form")
    lab.panels.get_by_label("staging").focus()
    for pressed in ("Space", "Tab", "Tab", "5", "Tab", "Space", "Tab", key):
        lab.page.keyboard.press(pressed)
    expect(output).to_contain_text("Plan(target='staging', replicas=5, backup=True)")


def test_several_requests_at_once(lab, run):
    output = run("several")
    expect(lab.panels).to_have_count(3)
    for name, button in (("Cc", "Approve"), ("Aa", "Reject"), ("Bb", "Approve")):
        lab.press(button, lab.panels.filter(has_text=name))
    expect(output).to_contain_text("[False, True, True]")


@pytest.mark.parametrize("cell", ["review", "review_legacy"])
def test_interrupt_then_run_again(lab, run, cell):
    output = run(cell)
    expect(lab.panels).to_have_count(1)
    lab.command("notebook:interrupt-kernel")
    expect(output).to_contain_text("Counted as Reject")
    expect(lab.cell(list(CELLS).index(cell)).locator(".jp-InputPrompt")).not_to_contain_text("*")
    run(cell)
    lab.press("Approve")
    lab.press("Send")
    expect(output).to_contain_text("Got: Review of")


def test_the_roots_panel(lab, run):
    output = run("roots")
    output.get_by_label("Folder to add").fill(str(lab.folder))
    click(output.get_by_role("button", name="Add"))
    expect(output.get_by_role("button", name="Remove")).to_have_count(2)
    click(output.get_by_role("button", name="Remove").first)
    expect(output.get_by_role("button", name="Remove")).to_have_count(1)
    expect(run("paths")).to_contain_text("['course']")


def test_a_nested_loop_says_so_and_await_still_works(lab, run):
    expect(run("nested")).to_contain_text("A click cannot reach code inside asyncio.run()")
    output = run("several")
    for _ in range(3):
        lab.press("Approve")
    expect(output).to_contain_text("[True, True, True]")
