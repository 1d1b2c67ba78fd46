import pytest
from playwright.sync_api import expect

from scripts.harness.lab import BROWSERS, TIMEOUT_MS, running_lab
from tests.support import program


@pytest.fixture(scope="module")
def lab():
    expect.set_options(timeout=TIMEOUT_MS)
    with running_lab(program(*BROWSERS)) as running:
        yield running
