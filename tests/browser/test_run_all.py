"""Whole lessons in JupyterLab: Run All, with a click at every panel."""

from uuid import uuid4

import pytest
from playwright.sync_api import expect

from mcp_lab.lessons import find_lesson
from scripts.harness.lab import NOTEBOOK

MOVE_AFTER_SCROLLING = """async panel => {
    const frames = async count => { while (count--) await new Promise(requestAnimationFrame) }
    await frames(20)
    panel.scrollIntoView({block: 'center'})
    const top = panel.getBoundingClientRect().top
    await frames(20)
    return panel.getBoundingClientRect().top - top
}"""
# Each file that the test leaves beside the notebook moves the clock of sealed state on.
BREAKS = """import glob as _glob, time as _time, types as _types
from mcp.server import request_state as _seal
_seal.time = _types.SimpleNamespace(time=lambda: _time.time() + 660 * len(_glob.glob("*.break")))
"""


@pytest.mark.parametrize("lesson", ["00", "05", "06", "10"])
def test_run_all_with_a_break_of_eleven_minutes_at_each_panel(lab, lesson):
    def answer(panel):
        expect(panel.locator("b").first).to_be_in_viewport()
        (lab.folder / f"{uuid4()}.break").touch()
        assert panel.evaluate(MOVE_AFTER_SCROLLING) == 0, "The panel moved under the pointer"
        lab.agree(panel)

    lab.open(find_lesson(lesson).name)
    kernel = f"{NOTEBOOK}.sessionContext.session.kernel"
    reply = lab.page.evaluate(f"code => {kernel}.requestExecute({{code}}).done", BREAKS)
    assert reply["content"]["status"] == "ok"
    lab.run_all(answer)
    assert lab.unexpected_errors() == []
    outputs = str([cell.get("outputs") for cell in lab.cells()])
    assert "pressed by you" in outputs and "pressed by the lesson" not in outputs


def test_an_arrow_opens_to_its_json_and_nothing_leaves_the_machine(lab):
    addresses = []
    lab.page.on("request", lambda request: addresses.append(request.url))
    lab.open(find_lesson("00").name)
    lab.run_cell(1)
    row = lab.output(1).locator("details", has_text="count_todos").first
    row.locator("summary").click()
    assert '"method": "tools/call"' in row.inner_text()
    assert [url for url in addresses if not url.startswith("http://127.0.0.1:")] == []


def test_a_link_to_the_docs_opens_a_rendered_page(lab):
    lab.open(find_lesson("00").name)
    lab.page.get_by_role("link", name="switch to a real model").click()
    expect(lab.page.locator(".jp-MarkdownViewer h1")).to_contain_text("Models")
