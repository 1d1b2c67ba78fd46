"""MCP Inspector, started by the very command lines in docs/puppy.md."""

import contextlib
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from scripts.harness.lab import BROWSERS
from tests.support import ROOT, node_package, program

HERE = Path(__file__).parent
PATIENCE = 120


def documented(wanted):
    """The one command that `wanted` accepts, with this Python in it."""
    page = (ROOT / "docs" / "puppy.md").read_text(encoding="utf-8")
    lines = [line for line in page.splitlines() if line.startswith("npx ")]
    assert len(lines) == 3, "Each command on that page needs a test here"
    (line,) = filter(wanted, lines)
    return line.replace(" python ", f" {shlex.quote(sys.executable)} ")


@pytest.fixture
def terminal(tmp_path):
    """Where `npx` finds the pinned copy, with no network, home folder or keychain to reach."""
    program("npx")
    node_package("@modelcontextprotocol/inspector")
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "NODE_OPTIONS": f'--require "{HERE / "loopback.cjs"}"',
        "npm_config_offline": "true",
        "npm_config_update_notifier": "false",
        "MCP_INSPECTOR_SECRET_STORE": "memory",
        "MCP_AUTO_OPEN_ENABLED": "false",
        "MCP_SANDBOX_PORT": "0",
        "MCP_APP_ORIGIN_PORT": "0",
    }
    return {"shell": True, "cwd": HERE, "env": environment, "encoding": "utf-8"}


def test_listing_the_tools(terminal):
    command = documented(lambda line: "tools/list" in line)
    output = subprocess.check_output(command, timeout=PATIENCE, **terminal)
    assert [tool["name"] for tool in json.loads(output)["tools"]] == ["review_diff", "review_file"]


def test_calling_a_tool(terminal):
    command = documented(lambda line: "tools/call" in line)
    output = subprocess.check_output(command, timeout=PATIENCE, **terminal)
    assert "eval() runs its input" in json.loads(output)["content"][0]["text"]


def end(process):
    for each in [*process.children(recursive=True), process]:
        with contextlib.suppress(psutil.NoSuchProcess):
            each.kill()


@pytest.fixture
def web_page(terminal):
    with socket.create_server(("127.0.0.1", 0)) as free:
        terminal["env"]["CLIENT_PORT"] = str(free.getsockname()[1])
    command = documented(lambda line: "--cli" not in line)
    with psutil.Popen(command, stdout=subprocess.PIPE, **terminal) as inspector:
        timer = threading.Timer(PATIENCE, end, [inspector])
        timer.start()
        try:
            urls = (re.search(r"http://\S+TOKEN=\w+", line) for line in inspector.stdout)
            url = next(filter(None, urls))[0]
            timer.cancel()
            yield url
        finally:
            timer.cancel()
            end(inspector)


def test_a_person_plays_the_model_in_the_web_page(web_page):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program(*BROWSERS)).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1:|localhost:)"), lambda to: to.abort())
        page.goto(web_page)
        page.get_by_role("switch", name="Connect or disconnect").click(force=True)
        page.get_by_role("banner").get_by_text("Tools", exact=True).click()
        page.get_by_role("button", name="review_diff").click()
        page.get_by_role("textbox", name="diff_text").fill("+total = eval(text)")
        page.get_by_role("button", name="Execute Tool").click()
        request = page.get_by_role("dialog", name="Sampling Request")
        request.get_by_role("textbox", name="Response").fill("Bad dog.")
        assert "+total = eval(text)" in request.inner_text()
        request.get_by_role("button", name="Send Response").click()
        review = page.get_by_text("Review of the diff by").first
        expect(review).to_contain_text("Bad dog.", timeout=PATIENCE * 1000)
