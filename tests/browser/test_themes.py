"""Every view is readable in every theme of JupyterLab and VS Code, in a widget and outside one."""

import base64
import io
from unittest.mock import patch

import pytest
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

from mcp_lab import plots
from mcp_lab.notebook.html import _environment
from scripts.harness.lab import BROWSERS, QUIET
from tests.browser.themes import CONTRASTS, THEMES, show
from tests.browser.views import all_views, stored_outputs
from tests.support import program

WCAG_AA = 4.5
# Whole pages, which no theme reaches.
NOT_VIEWS = {"apps/proxy.html", "apps/sample/table.html", "grading/feedback.html"}


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program(*BROWSERS), args=QUIET)
        page = chromium.new_page(viewport={"width": 900, "height": 900})
        page.route("**/*", lambda route: route.abort())
        yield page


@pytest.fixture(scope="module")
def views():
    return list(all_views())


def faint_texts(page, views):
    measured = page.evaluate(CONTRASTS)
    assert {each["view"] for each in measured} == {name for name, html in views}
    faint = [each for each in measured if each["ratio"] < WCAG_AA]
    return sorted({f"{each['view']}: {each['ratio']:.1f} for {each['text']!r}" for each in faint})


@pytest.mark.parametrize("place", ["output", "widget"])
@pytest.mark.parametrize("theme", THEMES)
def test_every_text_stands_out_from_what_is_behind_it(page, views, theme, place):
    show(page, theme, place, views)
    assert faint_texts(page, views) == []


def test_a_view_is_readable_even_if_vs_code_keeps_its_white_box(page, views):
    show(page, "vscode-dark", "white box", views)
    assert faint_texts(page, views) == []


def test_the_measure_agrees_with_a_known_contrast(page):
    show(page, "lab-light", "output", [("gray", '<p style="color: #767676">Just enough</p>')])
    [measured] = page.evaluate(CONTRASTS)
    assert measured["ratio"] == pytest.approx(4.54, abs=0.01)


def test_every_template_has_a_sample():
    environment = _environment()
    with patch.object(environment, "get_template", wraps=environment.get_template) as load:
        list(all_views())
    sampled = {call.args[0] for call in load.call_args_list}
    unsampled = set(environment.list_templates(["html"])) - sampled - NOT_VIEWS
    assert not unsampled, "Add a sample to tests/browser/views.py"


def test_a_picture_brings_its_own_white_background(monkeypatch):
    """Plots, waterfalls and the timeline are dark on white in every theme."""
    outputs = list(stored_outputs())
    monkeypatch.setattr(plots, "display", lambda data, **options: outputs.append(data))
    plots.plot_lines([1, 2], {"dogs": [1, 2]}, xlabel="x", ylabel="y", alt="Dogs")
    pictures = ["".join(data["image/png"]) for data in outputs if "image/png" in data]
    assert pictures
    for picture in pictures:
        pixels = imread(io.BytesIO(base64.b64decode(picture)))
        assert (pixels[..., 3:] == 1).all(), "The page shows through"
