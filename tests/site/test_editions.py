"""The Chinese edition of the built site, and the switch between the editions."""

import re

import pytest
from playwright.sync_api import expect

from mcp_lab.course.copies import TRANSLATED_PAGES
from mcp_lab.lessons import lessons
from mcp_lab.notebook.language import available
from scripts.website import glossary
from tests.site.support import CHINESE, LAPTOP, PHONE, lesson_page, read
from tests.support import ROOT
from tests.translation.support import needs_chinese

ONLY_ENGLISH = {page.stem for page in ROOT.glob("docs/*.md") if page.name not in TRANSLATED_PAGES}


def test_translated_pages_say_that_they_are(site):
    needs_chinese("site")
    for name in ["index", "docs/cheat-sheet", *(f"notebooks/{each.stem}" for each in lessons())]:
        assert "由模型翻译" in read(site / "zh" / f"{name}.html").select_one(".notice").text
        assert not read(site / f"{name}.html").select(".notice")


def test_the_labs_own_words_are_in_chinese(site):
    """A server's question and an audit's findings stay English, in cards of these colors."""
    needs_chinese()
    card = ".card:not(.good, .bad, .warn)"
    ours = f"{card} > p, {card} > details > p, .card > details > summary, .lesson span"
    shown = [x.text for each in lessons() for x in lesson_page(site, each, "zh").select(ours)]
    english = [text for text in shown if not CHINESE.search(text)]
    assert shown
    # An option may be all code, or a name.
    assert [text for text in english if not re.match(r"[A-D]\. ", text)] == []


def test_code_is_the_same_in_every_edition(site):
    for lesson in lessons():
        pages = [lesson_page(site, lesson, language) for language in available()]
        texts = {tuple(x.text for x in page.select(".cell_input pre")) for page in pages}
        assert len(texts) == 1, lesson.name


def test_every_page_has_a_chinese_name(site):
    needs_chinese("site")
    names = [link.text for link in read(site / "zh" / "index.html").select(".sidebar-tree a")]
    english = [name for name in names if not CHINESE.search(name.removesuffix("（英文）"))]
    assert len(names) > len(lessons()) + len(ONLY_ENGLISH)
    assert [name for name in english if not re.search("Review Puppy|OpenTelemetry", name)] == []


def test_the_themes_own_words_are_in_chinese(site):
    needs_chinese("site")
    page = read(site / "zh" / "notebooks" / "05_sampling.html")
    words = page.select(".related-pages .context, .back-to-top, .toc-title, .skip-to-content")
    assert len(words) == 5 and all(CHINESE.search(each.text) for each in words)


def test_a_link_to_a_page_that_is_only_in_english_says_so(site):
    needs_chinese("site")
    for file in (site / "zh").rglob("*.html"):
        # On such a page, the prose around a link is English already.
        links = ".sidebar-tree a, .related-pages a" if file.stem in ONLY_ENGLISH else "body a[href]"
        for link in read(file).select(links):
            target = re.fullmatch(r"(?:\.\./)?(?:docs/)?([\w-]+)\.html(#.*)?", link["href"])
            if target and "language" not in link.get("class", []):
                is_marked = "英文）" in link.text + str(link.next_sibling)[:4]
                assert is_marked == (target[1] in ONLY_ENGLISH), (file.name, link)


def test_the_glossary_has_the_terms_and_not_the_rules(site):
    needs_chinese("site")
    page = read(site / "zh" / "glossary.html")
    rows = [[cell.text for cell in row.select("td")] for row in page.select("article tbody tr")]
    assert ["sampling", "采样"] in rows and ["kernel", "内核"] in rows
    assert {len(row) for row in rows} == {2}
    assert all(CHINESE.search(heading.text) for heading in page.select("article h2"))
    assert "†" not in page.article.text and "Punctuation" not in page.article.text
    assert "由模型翻译" in page.select_one(".notice").text
    assert read(site / "zh" / "index.html").select(".sidebar-tree a[href='glossary.html']")


def test_a_glossary_row_of_several_terms_is_split_if_they_pair_up():
    text = (
        "## Style\n| a | b |\n\n## Terms\n\n### One\n\n| English | X | Note |\n|:-|:-|:-|\n"
        "| z †; y | 甲；乙 | Never 丙 |\n| a; b | 丁 | |\n\n## Later\n| c | d |\n"
    )
    assert glossary.terms(text) == {"One": [("a; b", "丁"), ("y", "乙"), ("z", "甲")]}


def test_each_section_can_be_found_in_the_other_edition(site):
    for file in [*site.glob("notebooks/*.html"), *site.glob("docs/*.html")]:
        pages = read(file), read(site / "zh" / file.relative_to(site))
        english, chinese = ([x["id"] for x in page.select("section section")] for page in pages)
        assert english == chinese, file.name


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_the_switch_is_in_reach_and_keeps_the_section_being_read(page, address, screen):
    needs_chinese("05")
    page.set_viewport_size(screen)
    page.goto("notebooks/05_sampling.html")
    page.locator("#budgets > p").first.evaluate("x => x.scrollIntoView({behavior: 'instant'})")
    switch = page.locator("a.language:visible")
    expect(switch).to_be_in_viewport(ratio=1)
    switch.click()
    expect(page).to_have_url(f"{address}zh/notebooks/05_sampling.html#budgets")
    expect(page.locator("#budgets > h2")).to_be_in_viewport()
    page.wait_for_load_state()
    # The address names a section that is no longer the one being read.
    page.locator("#recap").evaluate("x => x.scrollIntoView({behavior: 'instant'})")
    expect(switch).to_be_in_viewport(ratio=1)
    switch.click()
    expect(page).to_have_url(f"{address}notebooks/05_sampling.html#recap")
