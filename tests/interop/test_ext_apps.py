"""An app built on the official `ext-apps` SDK, in the lab's host, in JupyterLab."""

import re

from playwright.sync_api import expect

from scripts.harness.apps import HOST_CELL, app_frame, app_panel
from scripts.harness.lab import BROWSERS, TIMEOUT_MS, running_lab
from tests.support import node_package, program

BODY = """<!doctype html><ul></ul><button>Bark</button><div style="height: 300px"></div>"""
APP = """
const note = (text) => (document.querySelector("ul").appendChild(document.createElement("li"))
  .textContent = text);
const app = new App({ name: "Official", version: "1" });
app.onerror = (error) => note(`SDK error: ${error}`);
app.ontoolinput = (input) => note(`Input: ${input.arguments.dog}`);
app.ontoolresult = (result) => note(`Result: ${result.content[0].text}`);
app.onteardown = async () => {
  await app.updateModelContext({ structuredContent: { goodbye: true } });
  return {};
};
document.querySelector("button").onclick = async () => {
  const result = await app.callServerTool({ name: "bark", arguments: { dog: "Bo" } });
  note(`Called: ${result.structuredContent.result}`);
  await app.sendLog({ level: "info", data: "Barked" });
  note(`Mode: ${(await app.requestDisplayMode({ mode: "fullscreen" })).mode}`);
  await app.openLink({ url: "about:blank" }).catch((error) => note(`Link: ${error.code}`));
};
await app.connect();
note(`Host: ${app.getHostVersion().name}, ${Object.keys(app.getHostCapabilities()).sort()}`);
"""
RUN = """from pathlib import Path
visit = await show(Path("app.html").read_text(encoding="utf-8"), ask=True)
print(calls, visit.model_context)
print([frame.kind for frame in wire.where("ui/resource-teardown")])"""


def bundled_page():
    """The SDK's own browser bundle and the app, as one inline module: no network is allowed."""
    package = node_package("@modelcontextprotocol/ext-apps")
    sdk = (package / "dist" / "src" / "app-with-deps.js").read_text(encoding="utf-8")
    name = re.search(r"([\w$]+) as App[,}]", sdk)[1]
    return f'{BODY}<script type="module">{sdk}\n{{ const App = {name};{APP}}}</script>'


def test_an_app_on_the_official_sdk_runs_from_handshake_to_teardown():
    html = bundled_page()
    expect.set_options(timeout=TIMEOUT_MS)
    with running_lab(program(*BROWSERS)) as lab:
        (lab.folder / "app.html").write_text(html, encoding="utf-8")
        lab.open_cells("official.ipynb", HOST_CELL, RUN)
        lab.command("notebook:run-all-cells")
        panel = app_panel(lab)
        app = app_frame(panel)
        expect(app.locator("li")).to_have_count(3)
        app.get_by_role("button").click()
        lab.press("Approve", lab.panels.filter(has_text="May it bark?"))
        expect(app.locator("li")).to_have_text(
            [
                "Host: MCP Lab, logging,sandbox,serverTools,updateModelContext",
                "Input: Rex",
                "Result: Woof, says Rex",
                "Called: Woof, says Bo",
                "Mode: inline",
                "Link: -32601",
            ]
        )
        expect(panel.locator("iframe")).to_have_css("height", re.compile(r"^[3-5]\d\dpx$"))
        lab.press("Close", panel)
        expect(lab.output(1)).to_contain_text("['Bo'] {'structuredContent': {'goodbye': True}}")
        expect(lab.output(1)).to_contain_text("['reverse_request', 'result']")
