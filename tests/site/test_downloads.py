"""Getting the course from the built site."""

import hashlib
import json
import re
import shlex
import zipfile
from email import message_from_bytes
from io import BytesIO
from urllib.request import urlopen

import nbformat
import pytest
from playwright.sync_api import expect

from mcp_lab.course.copies import in_language
from mcp_lab.course.editions import source
from mcp_lab.lessons import lessons
from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.interview.bank import all_questions
from scripts.harness.notebooks import execute
from scripts.website import downloads
from scripts.website.build import folder
from tests.site.support import in_each_language, lesson_page, read


@pytest.fixture(scope="module")
def wheel(site):
    [file] = site.glob("download/*.whl")
    return file


@in_each_language
def test_the_command_names_the_sites_own_wheel(page, address, language):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{folder(language)}index.html")
    expect(page.locator(".command")).to_be_in_viewport(ratio=1)
    page.locator(".command .copybtn").click()
    program, option, url, *rest = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert (program, option) == ("uvx", "--from")
    assert rest == ["mcp-lab", "start", *([] if language == "en" else ["--lang", language])]
    assert url.startswith(f"{address}download/")
    with urlopen(url) as response:
        content = response.read()
    # uvx would go on using its copy of an older wheel that had the same address.
    assert url.endswith(f".whl?build={hashlib.sha256(content).hexdigest()[:8]}")
    names = zipfile.ZipFile(BytesIO(content)).namelist()
    assert {f"mcp_lab/notebooks/{lesson.name}" for lesson in lessons()} <= set(names)


def test_the_command_of_a_site_that_is_opened_from_a_folder(browser, site, wheel):
    with browser.new_page() as page:
        page.goto((site / "zh" / "index.html").as_uri())
        assert shlex.split(page.locator(".command pre").inner_text())[2] == wheel.as_uri()


def test_without_javascript_the_wheel_is_downloaded_first(browser, address, wheel):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(address)
        assert shlex.split(page.locator(".command pre").inner_text())[2] == f"./{wheel.name}"
        with page.expect_download() as download:
            page.get_by_role("link", name="download the package").click()
        assert download.value.suggested_filename == wheel.name


@in_each_language
def test_the_front_page_says_what_there_is(site, wheel, language):
    with zipfile.ZipFile(wheel) as archive:
        [name] = [each for each in archive.namelist() if each.endswith("/METADATA")]
        version = message_from_bytes(archive.read(name))["Version"]
    asked = sum(len(lesson_page(site, each, language).select(".predict")) for each in lessons())
    front = read(site / folder(language) / "index.html")
    words = re.findall(r"\d[\w.]*", front.select_one(".facts").text, re.ASCII)
    for fact in (version, len(all_exercises()), asked, len(all_questions())):
        assert str(fact) in words
    assert front.select_one(".start img")["src"] == f"_static/panel-{language}.png"


@in_each_language
def test_each_lesson_can_be_downloaded_in_the_pages_language(site, language):
    for lesson in lessons():
        link = lesson_page(site, lesson, language).select_one("a[download]")["href"]
        notebook = nbformat.read(site / folder(language) / "notebooks" / link, as_version=4)
        nbformat.validate(notebook)
        needs, opening, *rest = notebook.cells
        assert "MCP Lab" in needs.source and downloads.version() in needs.source
        written = json.loads(in_language(lesson, language))["cells"]
        assert opening.source.splitlines()[0] == source(written[0]).splitlines()[0]
        code = [source(cell) for cell in written if cell["cell_type"] == "code"]
        assert [cell.source for cell in rest if cell.cell_type == "code"] == code


def test_a_downloaded_lesson_runs_by_itself(site):
    """Lesson 07 has a project file too, which it must make for itself."""
    notebook = nbformat.read(site / "zh" / "download" / "07_review_puppy.ipynb", as_version=4)
    execute(notebook)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
