"""The built site, and a browser to read it in."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from scripts.harness.lab import BROWSERS, QUIET, TIMEOUT_MS
from tests.site.support import LAPTOP, serving
from tests.support import ROOT, program


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A build runs every lesson, so xdist's workers share one. BUILT_SITE names one to reuse."""
    if built := os.environ.get("BUILT_SITE"):
        return Path(built).resolve()
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    out, errors = shared / "pages" / "course", shared / "site-errors.txt"
    with FileLock(shared / "site.lock"):
        if not errors.exists():
            command = [sys.executable, ROOT / "scripts" / "build_site.py", out]
            errors.write_bytes(subprocess.run(command, capture_output=True).stderr)
    assert (out / ".nojekyll").exists(), errors.read_text(errors="replace")
    return out


@pytest.fixture(scope="module")
def address(site):
    """Below the top of its host, as on GitHub Pages."""
    with serving(site.parent) as top:
        yield f"{top}{site.name}/"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program(*BROWSERS), args=QUIET)


@pytest.fixture
def page(browser, address):
    """Fails its test if a page throws, misses a file, or asks for anything outside the site."""
    faults = []

    def stop(route):
        faults.append(route.request.url)
        route.abort()

    with browser.new_context(base_url=address, viewport=LAPTOP) as context:
        context.set_default_timeout(TIMEOUT_MS)
        context.route(re.compile(f"^(?!{re.escape(address)})"), stop)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("response", lambda response: response.status < 400 or faults.append(response.url))
        yield page
    assert faults == []
