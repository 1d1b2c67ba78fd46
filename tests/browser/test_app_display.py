"""An app where things are not ideal: a slow start, no script, a small window, a dark theme."""

import time

import pytest
from playwright.sync_api import expect

from mcp_lab.lessons import find_lesson
from scripts.harness.apps import HOST_CELL, app_frame, app_panel
from scripts.harness.lab import BROWSERS, FINISHED, TIMEOUT_MS, running_lab
from tests.browser.test_apps import PAGE, bark, start
from tests.support import ROOT, program

# anywidget gives up on a model after two seconds.
SLOW_START = """from mcp_lab.apps.frame import Sandbox
delay = "await new Promise(wake => setTimeout(wake, 3000)); window.startedLate = true;"
Sandbox._esm = delay + Sandbox._esm
"""
NO_SCROLLING = "Element.prototype.scrollIntoView = () => {}"
# The contrast of an element's text with the nearest background behind it.
CONTRAST = """element => {
    const pen = document.createElement("canvas").getContext("2d");
    const paint = color => { pen.fillStyle = color; pen.fillRect(0, 0, 1, 1) };
    const luminance = () => {
        const linear = v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4;
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => linear(v / 255));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const layers = [];
    for (let each = element; each; each = each.parentElement) layers.unshift(each);
    paint("white");
    for (const layer of layers) paint(getComputedStyle(layer).backgroundColor);
    const behind = luminance();
    paint(getComputedStyle(element).color);
    return Math.max(luminance() / behind, behind / luminance());
}"""
# VS Code leaves the --jp-* colors light, and puts a widget on white.
VS_CODE = """([name, page, text]) => {
    document.body.classList.add(name);
    document.body.style.setProperty("--vscode-editor-background", page);
    document.body.style.setProperty("--vscode-editor-foreground", text);
    const output = document.querySelector(".mcp-lab.app").closest(".jp-OutputArea-output");
    output.classList.add("cell-output-ipywidget-background");
    Object.assign(output.parentElement.style, {background: page, color: text});
    output.style.background = "white";
}"""


@pytest.fixture(scope="module")
def lab():
    expect.set_options(timeout=TIMEOUT_MS)
    with running_lab(program(*BROWSERS), width=1280, height=620) as running:
        yield running


def test_a_late_start_loses_no_message_and_doubles_none(lab):
    app = start(lab, SLOW_START + "await show(PAGE);")
    assert lab.page.evaluate("window.startedLate")
    for dog in ["Rex", "Rex II"]:
        bark(app, dog)
    assert app.evaluate("heard.map(message => message.method ?? message.id)") == [
        "hello",
        "ui/notifications/tool-input",
        "ui/notifications/tool-result",
        "Rex",
        "Rex II",
    ]
    expect(app_panel(lab).get_by_text("The app is starting")).to_be_hidden()
    lab.press("Close", app_panel(lab))
    expect(lab.output(2)).to_contain_text("Calls: ['Rex', 'Rex II']")


def test_the_question_is_in_view_without_scrolling(lab):
    lab.open(find_lesson("16").name)
    lab.command("notebook:run-all-cells")
    app, window = app_frame(app_panel(lab)), app_panel(lab).locator(".app-sandbox")
    expect(app.get_by_role("checkbox")).to_have_count(6)
    app.get_by_role("checkbox").first.check()
    window.evaluate("window => window.scrollIntoView({block: 'end'})")
    lab.page.evaluate(NO_SCROLLING)
    top = app_panel(lab).bounding_box()["y"]
    before = window.bounding_box()

    app.get_by_role("button", name="Dismiss ticked").click()
    question = lab.panels.filter(has_text="The app wants to call dismiss")
    expect(question.locator(".button-Approve")).to_be_visible()
    expect(question).to_be_in_viewport(ratio=0.99)
    # Measured from the app's top, so that no scroll can be what brought it there.
    box = question.bounding_box()
    bottom = box["y"] + box["height"] - app_panel(lab).bounding_box()["y"]
    assert bottom <= before["y"] + before["height"] - top

    lab.refuse(question)
    expect(app.locator("output")).to_have_text("The person said no")
    assert window.bounding_box()["height"] == before["height"]
    lab.press("Close", app_panel(lab))


def test_the_example_in_the_docs_shows_its_result(lab):
    page = (ROOT / "docs/apps.md").read_text(encoding="utf-8")
    example = page.split("```python\n")[1].split("```")[0]
    lab.open_cells("docs-example.ipynb", example, "print('Live:', visit.live)")
    lab.command("notebook:run-all-cells")
    expect(app_frame(app_panel(lab)).locator("p")).to_have_text("No findings. Good dog.")
    lab.press("Close", app_panel(lab))
    expect(lab.page.get_by_text("Live: True")).to_be_visible()


def assert_readable(panel, theme):
    for selector in ["b", ".muted", ".field-note", ".button-Close"]:
        assert panel.locator(selector).evaluate(CONTRAST) >= 4.5, (theme, selector)
    # A page that sets no colors has black text, so it needs white behind it.
    expect(panel.locator("iframe")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert app_frame(panel).locator("p").evaluate(CONTRAST) >= 4.5, theme


def test_it_is_readable_in_every_theme(lab):
    start(lab, "await show(PAGE);")
    for theme in ["JupyterLab Dark", "JupyterLab Dark High Contrast", "JupyterLab Light"]:
        lab.command("apputils:change-theme", theme=theme)
        expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
        expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)
        assert_readable(app_panel(lab), theme)
    for colors in [("vscode-dark", "#1f1f1f", "#ccc"), ("vscode-high-contrast", "#000", "#fff")]:
        lab.page.evaluate(VS_CODE, colors)
        assert_readable(app_panel(lab), colors[0])
    lab.press("Close", app_panel(lab))


def test_without_anywidgets_script_close_lets_the_lesson_go_on(lab):
    script = "**/extensions/anywidget/**"
    lab.page.route(script, lambda route: route.fulfill(status=404))
    try:
        cell = f"visit = await show({PAGE!r})\nprint('Live:', visit.live)"
        lab.open_cells(f"app-{time.monotonic_ns()}.ipynb", HOST_CELL, cell)
        lab.command("notebook:run-all-cells")
        panel = lab.page.locator(".mcp-lab.app")
        expect(panel.get_by_text("press Close to go on without it")).to_be_visible()
        lab.press("Close", panel)
        lab.page.wait_for_function(FINISHED)
        expect(lab.output(1)).to_contain_text("The app had not started")
        expect(lab.output(1)).to_contain_text("Live: False")
    finally:
        lab.page.unroute(script)
