"""The interview panels in a real JupyterLab, worked from the keyboard."""

import json
import re

from playwright.sync_api import expect

from mcp_lab.practice.progress import FILE_NAME
from scripts.harness.lab import NOTEBOOK, click

IMPORT = "from mcp_lab.practice.interview.activities import *"
NOT_A_DOUBLE_PRESS_MS = 600


def open_panel(lab, name, call):
    lab.open_cells(name, f"{IMPORT}\n{call}", "print('not', 'blocked')")
    lab.command("notebook:run-all-cells")
    expect(lab.output(1)).to_contain_text("not blocked")
    lab.page.wait_for_function("document.mcpLabListening")
    return lab.output(0).locator(".quiz")


def press_focused(lab, panel, name):
    expect(panel.get_by_role("button", name=name, exact=True)).to_be_focused()
    lab.page.wait_for_timeout(NOT_A_DOUBLE_PRESS_MS)
    lab.page.keyboard.press("Space")


def expect_unanswered(lab, panel, number):
    expect(panel).to_contain_text(f"Question {number} of")
    lab.page.wait_for_timeout(1000)
    expect(panel.get_by_role("button", name="Pass")).to_be_visible()
    expect(panel).to_contain_text(f"Question {number} of")


def test_a_double_press_of_next_leaves_the_next_question_unanswered(lab):
    panel = open_panel(lab, "double.ipynb", "mock_interview(5)")
    click(panel.get_by_role("button", name="Start", exact=True))
    lab.page.wait_for_timeout(NOT_A_DOUBLE_PRESS_MS)
    click(panel.get_by_role("button", name="Pass"))
    panel.get_by_role("button", name="Next").hover()
    lab.page.wait_for_timeout(NOT_A_DOUBLE_PRESS_MS)
    lab.page.mouse.down()
    lab.page.mouse.up()
    # The worst case: the second click comes late, and an option has moved under the pointer.
    panel.get_by_role("button", name="A", exact=True).hover()
    lab.page.mouse.down(click_count=2)
    lab.page.mouse.up(click_count=2)
    expect_unanswered(lab, panel, 2)

    click(panel.get_by_role("button", name="Pass"))
    press_focused(lab, panel, "Next")
    expect(panel).to_contain_text("Question 3 of")
    expect(panel.locator(".focusable")).to_be_focused()
    lab.page.wait_for_timeout(NOT_A_DOUBLE_PRESS_MS)
    lab.page.keyboard.press("Space")
    expect_unanswered(lab, panel, 3)

    click(panel.get_by_role("button", name="Pass"))
    press_focused(lab, panel, "Next")
    lab.page.keyboard.press("Space")
    expect_unanswered(lab, panel, 4)


def test_a_double_click_of_next_does_not_open_the_text_below(lab):
    panel = open_panel(lab, "below.ipynb", "mock_interview(5)")
    lab.page.evaluate(
        f"{NOTEBOOK}.model.sharedModel.insertCell(1, {{cell_type: 'markdown', source: 'Below'}})"
    )
    lab.command("notebook:render-all-markdown")
    below = lab.cell(1).locator(".jp-RenderedMarkdown p")
    click(panel.get_by_role("button", name="Start", exact=True))
    lab.page.wait_for_timeout(NOT_A_DOUBLE_PRESS_MS)
    click(panel.get_by_role("button", name="Pass"))
    lab.page.wait_for_timeout(NOT_A_DOUBLE_PRESS_MS)
    click(panel.get_by_role("button", name="Next"))
    expect(panel).to_contain_text("Question 2 of")
    below.hover()
    lab.page.mouse.down(click_count=2)
    lab.page.mouse.up(click_count=2)
    expect_unanswered(lab, panel, 2)
    assert below.is_visible()
    below.dblclick()
    expect(below).to_be_hidden()


def test_changing_the_topic_keeps_the_run(lab):
    panel = open_panel(lab, "topic.ipynb", "practice('sampling', 'choice')")
    click(panel.get_by_role("button", name="Start", exact=True))
    expect(panel).to_contain_text("Multiple choice · sampling")
    click(panel.get_by_role("button", name="Roots"))
    expect(panel).to_contain_text("Your choice applies to the next run")
    expect(panel).to_contain_text("Multiple choice · sampling")
    click(panel.get_by_role("button", name="Start over"))
    expect(panel).to_contain_text("Multiple choice · roots")


def test_a_trace_question_is_answered_from_the_keyboard(lab):
    panel = open_panel(lab, "practice.ipynb", "practice('subscriptions', 'trace')")
    panel.get_by_role("button", name="Subscriptions").press("Tab")
    press_focused(lab, panel, "Roots")
    panel.get_by_role("button", name="Start", exact=True).press("Space")
    expect(panel.locator(".wire")).to_contain_text("notifications/roots/list_changed")
    expect(panel.locator(":focus .wire")).to_be_visible()
    lab.page.keyboard.press("Tab")
    expect(panel.locator(".wire summary").first).to_be_focused()
    panel.get_by_role("button", name="A", exact=True).press("Tab")
    press_focused(lab, panel, "B")
    expect(panel).to_contain_text("your answer: B.")
    press_focused(lab, panel, "Next")
    expect(panel.get_by_role("table", name="Score by topic")).to_contain_text("roots")


def test_a_design_round_is_written_and_marked_from_the_keyboard(lab):
    panel = open_panel(lab, "design.ipynb", "design_round(1, core=True)")
    panel.get_by_role("button", name="Start", exact=True).press("Space")
    for written in ("add a form", "and a deadline"):  # In command mode, these edit the notebook.
        expect(panel.get_by_role("textbox")).to_be_focused()
        expect(panel.get_by_role("textbox")).to_have_value("")
        expect(panel.get_by_text("A model answer")).to_be_hidden()
        lab.page.wait_for_timeout(NOT_A_DOUBLE_PRESS_MS)
        lab.page.keyboard.type(written)
        lab.page.keyboard.press("Tab")
        press_focused(lab, panel, "Show the answer")
        expect(panel.locator(".written")).to_have_text(written)
        expect(panel.get_by_role("checkbox").first).to_be_focused()
        lab.page.wait_for_timeout(NOT_A_DOUBLE_PRESS_MS)
        for box in panel.get_by_role("checkbox").all():
            expect(box).to_be_focused()
            lab.page.keyboard.press("Space")
            lab.page.keyboard.press("Tab")
        press_focused(lab, panel, "Next")
    expect(panel).to_contain_text("You scored 1 of 1")
    [stored] = json.loads((lab.folder / FILE_NAME).read_bytes())["interviews"]
    assert (stored["kind"], stored["score"]) == ("design", 1)
    assert len(lab.cells()) == 2


def test_a_flashcard_is_scheduled_beside_the_notebooks(lab):
    panel = open_panel(lab, "cards.ipynb", "flashcards('roots')")
    panel.get_by_role("button", name="Show the answer").press("Space")
    press_focused(lab, panel, "Good · 10 minutes")
    expect(panel.get_by_role("button", name="Show the answer")).to_be_focused()
    stored = json.loads((lab.folder / FILE_NAME).read_bytes())
    assert list(stored["cards"]) == ["roots-are-not-a-fence"]


def test_the_clock_ends_a_mock_interview(lab):
    panel = open_panel(lab, "mock.ipynb", "mock_interview(3, minutes=0.03, core=True)")
    click(panel.get_by_role("button", name="Start", exact=True))
    expect(panel).to_contain_text("Time is up")
    lab.page.wait_for_timeout(NOT_A_DOUBLE_PRESS_MS)
    click(panel.get_by_role("button", name="Next"))
    expect(panel).to_contain_text("You scored 0 of 3")
    expect(panel).to_contain_text("What to reread")
    [title] = panel.locator(".card.warn > p > a").all_inner_texts()
    assert re.fullmatch(r"\d\d · .+", title)

    lab.save()
    lab.open("mock.ipynb")
    expect(lab.output(0).get_by_text("Run All Above Selected Cell")).to_be_visible()
    assert "model not found" not in lab.output(0).inner_text()
    lab.run_cell(0)
    expect(panel).to_contain_text("scored 0 of 3")
    expect(panel.get_by_role("link")).to_have_text([title])
    expect(lab.output(0).get_by_text("Run All Above Selected Cell")).to_be_hidden()
