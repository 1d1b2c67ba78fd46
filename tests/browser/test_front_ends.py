"""Panels where a front end gives less than JupyterLab does, and when their kernel has gone."""

import pytest
from playwright.sync_api import expect

from scripts.harness.lab import NOTEBOOK, click

CELLS = {
    "setup": """%load_ext mcp_lab
import sys
from mcp_lab.host import Host
from mcp_lab.migration.guide_view import decision_guide
from mcp_lab.practice.interview.activities import flashcards, practice
host = Host()
print("Ready")""",
    "confirm": 'print("Got:", await host.confirm("Go on?"))',
    "roots": "host.roots",
    "quiz": 'practice("sampling", "choice")',
    "cards": "flashcards()",
    "guide": "decision_guide()",
    "modules": 'print("anywidget:", "anywidget" in sys.modules)',
}
CLOSED = "it closed with its kernel"


@pytest.fixture(scope="module")
def run(lab):
    def run(name):
        index = list(CELLS).index(name)
        lab.run_cell(index)
        return lab.output(index)

    lab.page.route("**/extensions/anywidget/**", lambda route: route.fulfill(status=404))
    lab.open_cells("front_ends.ipynb", *CELLS.values())
    expect(run("setup")).to_contain_text("Ready")
    return run


@pytest.fixture
def no_script(lab, run):
    lab.command("notebook:clear-all-cell-outputs")
    lab.save()
    lab.reload()
    lab.page.evaluate("document.mcpLabListening = true")  # so the script does nothing
    yield
    lab.page.evaluate("document.mcpLabListening = false")


def test_panels_need_only_ipywidgets(lab, run, no_script):
    shown = run("confirm")
    click(shown.get_by_role("button", name="Approve"))
    expect(shown).to_contain_text("Got: True")

    shown = run("confirm")
    expect(shown.get_by_role("button", name="Approve")).to_be_visible()
    lab.command("notebook:clear-cell-output")
    expect(shown).to_contain_text("Got: False")

    for name, target, result in [
        ("roots", "Add", "Type a folder's path."),
        ("quiz", "Start", "Multiple choice · sampling"),
        ("cards", "Show the answer", "Good ·"),
        ("guide", "My server leans on sampling", "Keep it, behind one adapter"),
    ]:
        shown = run(name)
        controls = shown.locator("button, label").filter(has_text=target, visible=True)
        controls.last.click()
        expect(shown).to_contain_text(result)
        expect(shown.get_by_text(CLOSED)).to_be_hidden()
    expect(run("modules")).to_contain_text("anywidget: False")
    expect(lab.page.locator(".jupyter-widgets-error-widget, .jp-Dialog")).to_have_count(0)
    expect(lab.page.locator(".mcp-lab-live")).to_have_count(0)


def test_a_panel_that_is_taken_off_the_page_unannounced_counts_as_no(lab, run):
    lab.page.evaluate("document.querySelectorAll('.jp-Cell')[1].classList.remove('jp-Cell')")
    cell = lab.page.locator(".jp-Notebook-cell").nth(1)
    run("confirm")
    lab.panels.evaluate("panel => panel.parentElement.remove()")
    expect(cell).to_contain_text("Got: False")
    cell.evaluate("cell => cell.classList.add('jp-Cell')")


def test_the_save_key_works_in_a_field(lab, run):
    field = run("roots").get_by_label("Folder to add")
    field.fill("somewhere")
    assert lab.page.evaluate(f"{NOTEBOOK}.model.dirty")
    field.press("ControlOrMeta+s")
    lab.page.wait_for_function(f"!{NOTEBOOK}.model.dirty")
    expect(field).to_be_focused()
    expect(field).to_have_value("somewhere")


def test_after_a_restart_each_panel_says_what_to_run(lab, run):
    outputs = [run(name) for name in ("quiz", "cards", "guide", "roots", "confirm")]
    expect(lab.panels).to_have_count(1)
    lab.restart_kernel()
    for shown in outputs:
        expect(shown.get_by_text(CLOSED)).to_be_visible()
        expect(shown.locator(".jupyter-widgets").filter(visible=True)).to_have_count(0)

    # The same saved output, on a page that draws nothing for a widget whose kernel has gone.
    _, line = lab.cells()[list(CELLS).index("quiz")]["outputs"]
    bare = lab.page.context.browser.new_page()
    bare.set_content("".join(line["data"]["text/html"]))
    expect(bare.get_by_text(CLOSED)).to_be_visible()
    bare.close()
