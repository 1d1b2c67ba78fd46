"""Driving a real JupyterLab, started by `mcp-lab start`, in Chromium."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import ElementHandle, Locator, Page, sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
NOTEBOOK = "window.jupyterapp.shell.currentWidget"
TIMEOUT_MS = 90_000
WAITING = ".mcp-lab-live > .mcp-lab.panel.waiting"
# Run All's own promise will not do: it ends at a cell that fails on purpose, while the rest run on.
FINISHED = f"""(cells => cells.every(cell => cell.execution_count) || cells.some(cell =>
    !cell.metadata.tags?.includes('raises-exception')
    && cell.outputs.some(output => output.output_type === 'error')
))({NOTEBOOK}.model.toJSON().cells.filter(cell => cell.cell_type === 'code' && cell.source))"""


def click(target: Locator) -> ElementHandle:
    """Click once, and fail if the click missed. Playwright checks where the mouse goes down and not
    where it comes up, so it says nothing when the target moves between the two."""
    handle = target.element_handle()
    handle.evaluate("target => target.addEventListener('click', () => { target.hit = true })")
    handle.click()
    if not handle.evaluate("target => target.hit"):
        raise AssertionError(f"{target} moved from under the click")
    return handle


class Lab:
    def __init__(self, page: Page, address: str, folder: Path) -> None:
        self.page, self.address, self.folder = page, address, folder

    def open(self, name: str) -> None:
        """Open a notebook of the working folder by itself, in a fresh kernel."""
        if self.page.url.startswith("http"):
            self.page.evaluate("window.jupyterapp.serviceManager.sessions.shutdownAll()")
        self.page.goto(re.sub(r"/lab/tree/[^?]*\?", f"/lab/tree/{name}?reset&", self.address))
        self.page.wait_for_function(
            f"name => window.jupyterapp && {NOTEBOOK}?.context?.path === name",
            arg=name,
        )
        self.wait_for_kernel("idle")
        self.page.evaluate("window.jupyterapp.shell.collapseLeft()")

    def save(self) -> None:
        self.page.evaluate(f"{NOTEBOOK}.context.save()")

    def reload(self) -> None:
        """Reload the page, and keep the notebook's kernel."""
        self.page.reload()
        self.page.wait_for_function(
            f"window.jupyterapp && {NOTEBOOK}?.context?.isReady"
            f" && {NOTEBOOK}.sessionContext.session?.kernel?.connectionStatus === 'connected'"
        )

    def restart_kernel(self) -> None:
        self.page.evaluate(f"{NOTEBOOK}.sessionContext.restartKernel()")

    def wait_for_kernel(self, status: str) -> None:
        script = f"status => {NOTEBOOK}.sessionContext.session?.kernel?.status === status"
        self.page.wait_for_function(script, arg=status)

    def open_cells(self, name: str, *sources: str) -> None:
        """Write a notebook of these code cells, and open it."""
        blank: dict[str, Any] = {"cell_type": "code", "metadata": {}, "outputs": []}
        cells = [blank | {"source": source, "execution_count": None} for source in sources]
        metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
        (self.folder / name).write_text(json.dumps(notebook), encoding="utf-8")
        self.open(name)

    def command(self, name: str, **args: object) -> None:
        """Start a JupyterLab command, and do not wait for it."""
        script = "([name, args]) => { window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, args])

    def run_cell(self, index: int) -> None:
        self.page.evaluate(f"{NOTEBOOK}.content.deselectAll()")
        self.page.evaluate(f"{NOTEBOOK}.content.activeCellIndex = {index}")
        self.command("notebook:run-cell")

    def cell(self, index: int) -> Locator:
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def output(self, index: int) -> Locator:
        return self.cell(index).locator(".jp-OutputArea").first

    @property
    def panels(self) -> Locator:
        """The panels that are waiting for an answer."""
        return self.page.locator(WAITING)

    def press(self, button: str, panel: Locator | None = None) -> None:
        """Press the button that has this id, and wait for its panel to go."""
        self._answer((panel or self.panels.first).locator(f".button-{button}"))

    def _answer(self, target: Locator) -> None:
        self.page.wait_for_function("button => !button.isConnected", arg=click(target))

    def run_all(self, answer: Callable[[Locator], None]) -> None:
        """Run All on a fresh notebook, and call `answer` with each panel that comes up."""
        self.command("notebook:run-all-cells")
        waiting = f"document.querySelector('{WAITING}')"
        while True:
            self.page.wait_for_function(f"{FINISHED} || {waiting}", polling=200)
            if self.page.evaluate(FINISHED):
                return
            answer(self.panels.first)

    def agree(self, panel: Locator) -> None:
        """Fill in what is required with something plausible, and press the first button."""
        for choice in panel.locator(".choice").all():
            if not choice.locator("input:checked").count():
                click(choice.locator("input").first)
        for line in panel.locator(".required").get_by_role("textbox").all():
            line.fill((line.get_attribute("placeholder") or "").strip("\u200b") or "Biscuit")
        self._answer(panel.locator(".buttons button").first)

    def refuse(self, panel: Locator) -> None:
        self._answer(panel.locator(".buttons button").last)

    def cells(self) -> list[dict[str, Any]]:
        """The notebook's cells as they would be saved."""
        return list(self.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells"))

    def unexpected_errors(self) -> list[str]:
        """Errors in cells that are not meant to fail, and cells that never ran."""
        found = []
        for cell in self.cells():
            may_fail = "raises-exception" in cell["metadata"].get("tags", [])
            if cell["cell_type"] != "code" or may_fail:
                continue
            errors = [each for each in cell["outputs"] if each["output_type"] == "error"]
            found += [f"{each['ename']}: {each['evalue']}\n{cell['source']}" for each in errors]
            if cell["source"] and cell["execution_count"] is None and not found:
                found.append(f"Never ran:\n{cell['source']}")
        return found


def browser_or_exit() -> str:
    """For scripts, which cannot skip as a test does."""
    for name in BROWSERS:
        if path := shutil.which(name):
            return path
    sys.exit("Install Chromium first.")


def _printed_address(lines: Iterable[str]) -> str:
    for line in lines:
        if address := re.search(r"http://\S+token=\w+", line):
            return address[0]
    raise RuntimeError("`mcp-lab start` ended without printing an address")


@contextmanager
def running_lab(
    browser: str,
    *,
    python: str = sys.executable,
    language: str = "en",
    width: int = 1100,
    height: int = 900,
) -> Iterator[Lab]:
    """Start the course in a scratch folder, with none of the user's Jupyter settings."""
    with tempfile.TemporaryDirectory(prefix="mcp-lab-") as scratch:
        folder, config = Path(scratch, "course"), Path(scratch, "config")
        config.mkdir()
        settings = json.dumps({"LabApp": {"expose_app_in_browser": True}})
        (config / "jupyter_server_config.json").write_text(settings, encoding="utf-8")
        env = os.environ | {"JUPYTER_CONFIG_DIR": str(config), "PYTHONUNBUFFERED": "1"}
        env.pop("MCP_LAB_PROGRESS", None)
        command = [python, "-m", "mcp_lab", "start", str(folder), "--no-browser", "--port", "0"]
        if language != "en":
            command += ["--lang", language]
        with subprocess.Popen(
            command, env=env, cwd=scratch, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                address = _printed_address(server.stdout or ())
                with sync_playwright() as playwright:
                    chromium = playwright.chromium.launch(executable_path=browser, args=QUIET)
                    page = chromium.new_page(viewport={"width": width, "height": height})
                    page.set_default_timeout(TIMEOUT_MS)
                    page.on("dialog", lambda dialog: dialog.accept())
                    yield Lab(page, address, folder)
            finally:
                server.terminate()
