"""The first lesson and the one with an app, in Firefox: Run All, with a click at every panel.

Playwright drives only its own build of Firefox, so Selenium drives the one that people install.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import staleness_of
from selenium.webdriver.support.wait import WebDriverWait

from mcp_lab.lessons import find_lesson
from scripts.harness.lab import FINISHED, NOTEBOOK, TIMEOUT_MS, WAITING, Lab, _printed_address
from tests.support import program

SETTLE = """const [target, done] = arguments;
const frames = async count => { while (count--) await new Promise(requestAnimationFrame) };
frames(20).then(() => target.scrollIntoView({block: 'center'})).then(() => frames(20)).then(done)"""


@contextmanager
def started_course(scratch):
    """Yield the address of `mcp-lab start`, run with none of the user's Jupyter settings."""
    settings = json.dumps({"LabApp": {"expose_app_in_browser": True}})
    (scratch / "jupyter_server_config.json").write_text(settings, encoding="utf-8")
    env = os.environ | {"JUPYTER_CONFIG_DIR": str(scratch), "PYTHONUNBUFFERED": "1"}
    env.pop("MCP_LAB_PROGRESS", None)
    command = [sys.executable, "-m", "mcp_lab", "start", "course", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, env=env, cwd=scratch, stdout=subprocess.PIPE, text=True) as lab:
        try:
            yield _printed_address(lab.stdout)
        finally:
            lab.terminate()


class Firefox:
    def __init__(self, driver, address):
        self.driver, self.address = driver, address
        self.apps_seen = 0

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def wait(self, condition):
        not_yet = [NoSuchElementException, StaleElementReferenceException]
        return WebDriverWait(self.driver, TIMEOUT_MS / 1000, 0.2, not_yet).until(condition)

    def open(self, name):
        self.driver.get(re.sub(r"/lab/tree/[^?]*\?", f"/lab/tree/{name}?reset&", self.address))
        ready = f"""window.jupyterapp && {NOTEBOOK}?.context?.path === {json.dumps(name)}
            && {NOTEBOOK}.sessionContext.session?.kernel?.status === 'idle'
            && !document.querySelector('#jupyterlab-splash')"""
        self.wait(lambda _: self.evaluate(ready))

    def run_all(self):
        self.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
        # An app can raise a question while its own panel waits, and the question comes first.
        waiting = f"""document.querySelector('{WAITING}:not(.app)')
            || document.querySelector('{WAITING}')"""
        while True:
            panel = self.wait(lambda _: self.evaluate(f"{FINISHED} || {waiting}"))
            if panel is True:
                return
            self.agree(panel)

    def agree(self, panel):
        """Fill in what is required, and press the first button."""
        button = self.wait(lambda _: panel.find_element(By.CSS_SELECTOR, ".buttons button"))
        self.driver.execute_async_script(SETTLE, button)
        if "app" in panel.get_attribute("class").split():
            self.wait_for_app(panel)
        for choice in panel.find_elements(By.CSS_SELECTOR, ".choice:not(:has(:checked))"):
            choice.find_element(By.TAG_NAME, "input").click()
        for line in panel.find_elements(By.CSS_SELECTOR, ".required :is([type=text], textarea)"):
            if not line.get_property("value"):
                line.send_keys(line.get_attribute("placeholder").strip("\u200b") or "Biscuit")
        self.driver.execute_async_script(SETTLE, button)
        button.click()
        self.wait(staleness_of(button))

    def wait_for_app(self, panel):
        """Wait until the server's page, two frames down, has drawn the cells of its table."""
        frames = self.driver.switch_to
        frames.frame(self.wait(lambda _: panel.find_element(By.TAG_NAME, "iframe")))
        frames.frame(self.wait(lambda driver: driver.find_element(By.TAG_NAME, "iframe")))
        self.wait(lambda _: self.evaluate("document.body?.innerText.trim()"))
        self.wait(lambda _: self.evaluate("!document.querySelector('table:not(:has(td))')"))
        frames.default_content()
        self.apps_seen += 1


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with started_course(tmp_path_factory.mktemp("firefox")) as address:
        yield address


@pytest.fixture
def driver():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    service = webdriver.FirefoxService(executable_path=program("geckodriver"))
    with webdriver.Firefox(options=options, service=service) as driver:
        driver.set_window_size(1300, 1000)
        yield driver


@pytest.mark.parametrize(("lesson", "has_app"), [("00", False), ("16", True)])
def test_run_all_with_a_click_at_each_panel(driver, address, lesson, has_app):
    firefox = Firefox(driver, address)
    firefox.open(find_lesson(lesson).name)
    firefox.run_all()
    lab = Lab(SimpleNamespace(evaluate=firefox.evaluate), address, folder=None)
    assert lab.unexpected_errors() == []
    if has_app:
        assert firefox.apps_seen > 0
    else:
        assert "pressed by you" in str([cell.get("outputs") for cell in lab.cells()])
