import re
import subprocess
import sys

import pytest

from mcp_lab.course.copies import in_language, page_copy
from mcp_lab.explain.catalog import entries
from mcp_lab.explain.troubleshooting import anchor
from mcp_lab.notebook.language import translate
from tests.support import ROOT
from tests.translation.support import needs_chinese

PAGE = ROOT / "docs" / "troubleshooting.md"


def test_the_page_is_current(tmp_path):
    fresh = tmp_path / "page.md"
    subprocess.run([sys.executable, ROOT / "scripts" / "troubleshooting.py", fresh], check=True)
    assert PAGE.read_text("utf-8") == fresh.read_text("utf-8"), "Run scripts/troubleshooting.py"


def test_every_entry_names_a_real_lesson():
    lessons = {path.stem for path in (ROOT / "notebooks").glob("*.ipynb")}
    assert {entry.lesson for entry in entries()} <= lessons


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_error_can_be_found_on_the_page_by_its_text(language):
    page = in_language(PAGE, language)
    assert [entry.id for entry in entries() if entry.example not in page] == []


def test_the_chinese_page_says_what_explain_says_and_has_no_english_prose():
    needs_chinese("ui", "errors")
    page = in_language(PAGE, "zh")
    assert translate(entries()[0].fix, "errors", "zh") in page
    prose = re.sub(r"(?s)```.*?```|<!--.*?-->|`[^`]*`|（[^（）]*）", "", page)
    assert re.findall("(?:[A-Za-z]+ ){3}[a-z]+", prose) == []


@pytest.mark.parametrize("language", ["en", "zh"])
def test_links_within_the_page_lead_to_its_headings(language):
    page = in_language(PAGE, language)
    links = re.findall(r"\]\(#(.+?)\)", page)
    assert links and set(links) <= set(map(anchor, re.findall("(?m)^## (.+)", page)))


def test_a_working_folder_has_the_same_anchors_in_each_language():
    english, chinese = page_copy(PAGE, "en"), page_copy(PAGE, "zh")
    anchors = re.findall('<a id="(.+?)">', chinese)
    assert anchors == re.findall('<a id="(.+?)">', english)
    links = re.findall(r"\]\(#(.+?)\)", chinese)
    assert "rounds-and-eras" in links and set(links) <= set(anchors)
