"""Lesson 09's decision guide in a real JupyterLab."""

from playwright.sync_api import expect

from scripts.harness.lab import click

SHOW = "from mcp_lab.migration.guide_view import decision_guide\ndecision_guide()"


def test_the_plan_follows_clicks_and_keys(lab):
    lab.open_cells("guide.ipynb", SHOW)
    lab.command("notebook:run-all-cells")
    guide = lab.output(0)
    plan = guide.locator(".card[aria-live]")
    expect(plan).to_contain_text("Check everything")

    click(guide.get_by_label("leans on sampling"))
    expect(plan).to_contain_text("Keep it, behind one adapter")

    no_key = guide.get_by_label("No API key")
    no_key.press("Space")
    expect(plan).to_contain_text("Use sampling for now")
    expect(plan).to_contain_text("overrules the advice for “My server leans on sampling")
    expect(plan).not_to_contain_text("Keep it, behind one adapter")

    expect(no_key).to_be_focused()
    lab.page.keyboard.press("Space")
    expect(plan).to_contain_text("Keep it, behind one adapter")
    expect(plan).not_to_contain_text("overrules")


def test_a_saved_guide_says_what_to_run_in_a_new_kernel(lab):
    lab.open_cells("saved.ipynb", SHOW)
    lab.command("notebook:run-all-cells")
    expect(lab.output(0)).to_contain_text("Check everything")
    lab.save()
    lab.open("saved.ipynb")
    expect(lab.output(0).get_by_text("Run All Above Selected Cell")).to_be_visible()
    assert "model not found" not in lab.output(0).inner_text()
