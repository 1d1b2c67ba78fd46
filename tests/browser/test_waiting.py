"""What people do while a panel waits, besides answering it. None of it may strand them."""

import pytest
from playwright.sync_api import expect

from scripts.harness.lab import NOTEBOOK, click

SETUP = """%load_ext mcp_lab
import asyncio
from typing import Annotated
from mcp import Client
from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from pydantic import Field, create_model
from mcp_lab.host import Host
from mcp_lab.models import Model
from mcp_lab.puppy import portable, sample_project

class Slow(Model):
    async def create_message(self, params):
        await asyncio.Event().wait()

host, slow = Host(roots=[sample_project()]), Host(roots=[sample_project()], models=[Slow("Snail")])

async def call(server, tool, mode="auto", host=host, **arguments):
    async with Client(
        server, mode=mode, sampling_callback=host.sample, elicitation_callback=host.elicit,
        list_roots_callback=host.list_roots,
    ) as client:
        print("Got:", (await client.call_tool(tool, arguments)).content[0].text)

async def review(**options):
    await call(portable.build(), "review_file", rel_path="app.py", **options)

async def form(more=0):
    extra = {f"extra_{n}": (str, "x") for n in range(more)}
    Form = create_model("Form", name=(str, Field(title="Dog's name")), **extra)
    server = MCPServer("Puppy")
    def ask() -> Elicit[Form]:
        return Elicit("Who?", Form)
    @server.tool()
    def greet(answer: Annotated[Form, Resolve(ask)]) -> str:
        return f"Hello, {answer.name}"
    await call(server, "greet")
print("Ready")
"""
CELLS = {
    "setup": SETUP,
    "review": "await review()",
    "review_legacy": 'await review(mode="legacy")',
    "slow": "await review(host=slow)",
    "slow_legacy": 'await review(host=slow, mode="legacy")',
    "form": "await form()",
    "long": "await form(more=25)",
    "tall_then_short": 'await host.confirm("Tall", {n: n for n in range(90)})\n'
    'print("Short:", await host.confirm("Short"))',
    "three": 'print([await host.confirm(name) for name in ("Aa", "Bb", "Cc")])',
    "history": 'print("Last:", host.history[-1][1].button)',
    "padding": "\n" * 80 + "pass",
}


@pytest.fixture(scope="module")
def run(lab):
    def run(name):
        lab.run_cell(list(CELLS).index(name))
        return output(lab, name)

    lab.open_cells("waiting.ipynb", *CELLS.values())
    expect(run("setup")).to_contain_text("Ready")
    return run


def output(lab, name):
    return lab.output(list(CELLS).index(name))


def interrupt(lab, name):
    lab.command("notebook:interrupt-kernel")
    expect(output(lab, name)).to_contain_text("Interrupted.")
    expect(lab.cell(list(CELLS).index(name)).locator(".jp-InputPrompt")).not_to_contain_text("*")


def expect_forward(lab):
    """The panel's title is on the screen, and the keyboard is at the panel."""
    expect(lab.panels.locator("b").first).to_be_in_viewport(ratio=1)
    expect(lab.page.locator(".mcp-lab-live:focus-within")).to_have_count(1)
    expect(lab.page.locator("button:focus")).to_have_count(0)


@pytest.mark.parametrize("cell", ["review", "review_legacy", "three"])
def test_running_a_waiting_cell_again_asks_again(lab, run, cell):
    run(cell)
    old = lab.panels.element_handle()
    run(cell)
    lab.page.wait_for_function("panel => !panel.isConnected", arg=old)
    for button in ["Approve"] * 3 if cell == "three" else ["Approve", "Send"]:
        lab.press(button)
    expect(output(lab, cell)).to_contain_text("[True, True, True]" if cell == "three" else "Got: ")


def test_clearing_a_panel_counts_as_no(lab, run):
    shown = run("form")
    expect(lab.panels).to_have_count(1)
    lab.command("notebook:clear-cell-output")
    expect(shown).to_contain_text("Counted as Cancel: it was left unanswered")
    expect(shown).to_contain_text("Got: ")


def test_another_cell_waits_its_turn(lab, run):
    run("form")
    lab.panels.get_by_role("textbox").fill("Rex")
    history = run("history")
    lab.page.wait_for_timeout(1000)
    lab.press("Submit")
    expect(history).to_contain_text("Last: Submit")


def test_enter_submits_a_line(lab, run):
    shown = run("form")
    expect(lab.panels.get_by_role("textbox")).to_be_focused()
    lab.page.keyboard.type("Biscuit\n")
    expect(shown).to_contain_text("Got: Hello, Biscuit")
    expect(lab.cell(list(CELLS).index("form"))).to_be_focused()


@pytest.mark.parametrize("cell", ["review", "review_legacy"])
def test_an_interrupt_is_one_calm_line(lab, run, cell):
    shown = run(cell)
    expect(lab.panels).to_have_count(1)
    interrupt(lab, cell)
    record, line = filter(str.strip, shown.inner_text().splitlines())
    assert "Counted as Reject" in record and line.startswith("Interrupted.")


@pytest.mark.parametrize("cell", ["slow", "slow_legacy"])
def test_a_slow_model_shows_that_it_works_and_stops(lab, run, cell):
    shown = run(cell)
    lab.press("Approve")
    expect(shown.get_by_text("Snail is working")).to_be_in_viewport()
    interrupt(lab, cell)
    expect(shown).not_to_contain_text("is working")


def test_the_panel_after_a_tall_one_comes_forward(lab, run):
    shown = run("tall_then_short")
    expect_forward(lab)
    lab.panels.locator(".buttons").evaluate("row => row.scrollIntoView({block: 'center'})")
    lab.press("Approve")
    expect(lab.panels).to_contain_text("Short")
    expect_forward(lab)
    lab.page.keyboard.press("Tab")
    lab.page.keyboard.press("Space")
    expect(shown).to_contain_text("Short: True")


def test_a_double_click_answers_one_question(lab, run):
    shown = run("three")
    lab.press("Approve")
    lab.panels.locator(".button-Approve").hover()
    lab.page.mouse.down(click_count=2)
    lab.page.mouse.up(click_count=2)
    lab.page.wait_for_timeout(600)
    lab.press("Reject")
    lab.press("Reject")
    expect(shown).to_contain_text("[True, False, False]")


def test_an_error_above_the_fold_is_named_by_the_buttons(lab, run):
    shown = run("long")
    click(lab.panels.locator(".button-Submit"))
    expect(lab.panels.get_by_text("Please correct: Dog's name")).to_be_in_viewport(ratio=1)
    expect(lab.panels.get_by_text("This needs a value")).not_to_be_in_viewport()
    lab.panels.get_by_label("Dog's name").fill("Rex")
    lab.press("Submit")
    expect(shown).to_contain_text("Got: Hello, Rex")


@pytest.mark.parametrize("saved", [False, True])
def test_after_a_reload_any_cell_runs(lab, run, saved):
    lab.command("notebook:clear-all-cell-outputs")
    lab.save()
    run("review")
    expect(lab.panels).to_have_count(1)
    if saved:
        lab.save()
    lab.reload()
    history = run("history")
    expect(history).to_contain_text("It counted as no")
    expect(history).to_contain_text("Last: Reject")
    if saved:
        expect(output(lab, "review")).to_contain_text("Counted as Reject")


def test_a_restored_prompt_leads_to_its_answer(lab, run):
    shown = run("review")
    expect(lab.panels).to_have_count(1)
    lab.save()
    lab.reload()
    lab.press("Approve")
    expect(shown).to_contain_text("Approve, pressed by you")
    expect_forward(lab)
    lab.page.wait_for_timeout(4000)  # Being drawn again is not being erased.
    lab.press("Send")
    expect(shown).to_contain_text("Send, pressed by you")
    expect(shown).to_contain_text("Got: Review of kennel/app.py")


def test_a_restored_form_shows_what_its_tool_did(lab, run):
    shown = run("form")
    expect(lab.panels).to_have_count(1)
    lab.save()
    lab.reload()
    lab.panels.get_by_role("textbox").fill("Rex")
    lab.press("Submit")
    expect(shown).to_contain_text("Submit, pressed by you")
    expect(shown).to_contain_text("will not be saved with the notebook")
    expect(shown).to_contain_text("Got: Hello, Rex")


def test_clearing_a_restored_panel_counts_as_no(lab, run):
    run("form")
    expect(lab.panels).to_have_count(1)
    lab.save()
    lab.reload()
    expect(lab.panels).to_have_count(1)
    lab.command("notebook:clear-all-cell-outputs")
    lab.page.wait_for_timeout(4000)
    history = run("history")
    expect(history).to_contain_text("Last: Cancel")
    expect(history).not_to_contain_text("still waiting")


def test_run_all_brings_its_panel_forward(lab, run):
    lab.page.evaluate(f"{NOTEBOOK}.content.activeCellIndex = {len(CELLS) - 1}")
    lab.command("notebook:run-all-cells")
    expect_forward(lab)
    interrupt(lab, "review")
    expect(lab.panels).to_have_count(0)
