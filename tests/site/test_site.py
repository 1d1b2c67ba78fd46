"""The built site's pages, links and look."""

import json
import re
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from mcp_lab.course.copies import in_language
from mcp_lab.lessons import cells, lessons
from mcp_lab.notebook.language import translate
from mcp_lab.practice.exercises import all_exercises
from scripts.website.build import folder
from tests.site.support import PHONE, in_each_language, lesson_page, read
from tests.support import ROOT


def test_no_link_or_anchor_is_dead(site):
    anchors = cache(lambda file: {each["id"] for each in read(file).find_all(id=True)})
    pages = list(site.rglob("*.html"))
    assert len(pages) > 2 * len(lessons())
    for file in pages:
        for element in read(file).select("[href], [src]"):
            link = urlsplit(element.get("href", element.get("src")))
            if link.scheme in ("http", "https") or link.netloc:
                assert element.name == "a", f"{file} loads {link.geturl()}"
                assert not re.search(r"example|localhost|127\.0", link.netloc), (file, link)
            elif link.scheme != "data":
                target = (file.parent / unquote(link.path)).resolve() if link.path else file
                assert target.is_file() and target.is_relative_to(site), (file, link)
                if link.fragment:
                    assert unquote(link.fragment) in anchors(target), (file, link)


@in_each_language
def test_every_lesson_is_listed_and_says_how_to_run_it(site, language):
    front = read(site / folder(language) / "index.html")
    wanted = [f"notebooks/{lesson.stem}.html" for lesson in lessons()]
    assert [card["href"] for card in front.select(".lessons a")] == wanted
    assert all(card.text for card in front.select(".lessons span"))
    sidebar = [link["href"] for link in front.select(".sidebar-tree a")]
    assert [link for link in sidebar if link in wanted] == wanted
    for lesson in lessons():
        page = lesson_page(site, lesson, language)
        opening = json.loads(in_language(lesson, language))["cells"][0]["source"][0]
        assert page.h1.text.removesuffix("¶") == opening.removeprefix("# ").strip()
        assert page.select_one(".run p a")["href"] == "../index.html#run"


def test_no_button_is_invented(site):
    for file in site.rglob("*.html"):
        assert not read(file).select("[href*='mybinder.org'], [href*='codespaces.new']"), file


@in_each_language
def test_the_practice_page_is_easy_to_find(site, language):
    front = read(site / folder(language) / "index.html")
    assert front.select(".sidebar-tree a[href='practice.html']")
    assert front.select("article a[href='practice.html']")
    lesson = read(site / folder(language) / "notebooks" / "13_interview_prep.html")
    assert lesson.select("article a[href='../practice.html']")


def test_nothing_of_the_computer_that_built_it_shows(site):
    folders = [ROOT, Path.home(), sys.prefix, sys.base_prefix]
    ours = re.compile("|".join(re.escape(f"{each}/") for each in folders) + "|mcp-lab-site-")
    for file in [*site.glob("**/notebooks/*.html"), *site.glob("**/index.html")]:
        html = file.read_text(encoding="utf-8")
        assert not ours.findall(html), file
        ports = re.findall(r"(?:127\.0\.0\.1|localhost)(?::|%3A)(\d{5})", html)
        assert all(50001 <= int(port) < 50100 for port in ports), file


@in_each_language
def test_every_prediction_hides_its_answer(site, language):
    for lesson in lessons():
        page, written = lesson_page(site, lesson, language), cells(lesson.name)
        asked = sum(text.count("**Predict") for kind, text in written if kind == "markdown")
        assert len(page.select(".predict")) == asked, lesson.name
        for question in page.select(".predict"):
            if language in ("en", "zh"):  # a cell whose translation is stale is in English
                assert re.search("Predict|预测", question.p.text)
            answer, stand_in = question.find_next_siblings()
            assert answer.css.match("details:not([open])") and not stand_in.has_attr("open")
            assert answer.select(".cell_output"), question
            assert stand_in.select("pre") and not stand_in.select(".cell_output, .c1")
            assert set(re.findall(r"\bassert .*", stand_in.text)) <= {"assert ..."}
            # The prose that explains the output is folded with it.
            following = question.parent.find_next_sibling()
            assert answer.select(":scope > p") or following is None or following.name == "section"


@in_each_language
def test_a_prediction_hides_nothing_else(site, language):
    for lesson in lessons():
        page = lesson_page(site, lesson, language)
        assert not page.select(".answer :is(h2, h3, .predict)"), lesson.name
        for answer in page.select(".answer"):
            assert not any("check(" in code.text for code in answer.select(".cell_input"))
            assert len(answer.select(":scope > p")) <= 4, answer.p.text


@pytest.mark.parametrize(
    ("language", "order"),
    [
        ("en", r"(?<!you )\b([Pp]ress [A-Z]|[Rr]un (the|this) (next )?cell)|not attempted"),
        ("zh", "(?<!你)(点击(提交|批准|驳回|拒绝|关闭|开始)|运行(此|下一个)单元格)|未作答"),
    ],
)
def test_whatever_needs_a_notebook_says_so(site, language, order):
    label = translate("In the notebook:", "site", language)
    found = []
    for lesson in lessons():
        for each in lesson_page(site, lesson, language).select("article p"):
            text = " ".join(each.text.split())
            if match := re.search(order, text):
                found.append((text[: match.start()], text))
    assert len(found) > 20
    assert [text for before, text in found if label not in before] == []


@in_each_language
def test_no_code_is_cut_off_on_a_laptop(site, page, language):
    for file in [*(site / folder(language)).glob("notebooks/*"), site / "docs" / "lab.html"]:
        page.goto(file.relative_to(site).as_posix())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        cut = "all => all.filter(x => x.scrollWidth > x.clientWidth).map(x => x.textContent)"
        assert page.locator("html, article pre").evaluate_all(cut) == [], file.name
    longest_line = """pre => {
        pre.textContent = "x"; const height = pre.clientHeight;
        pre.textContent = "x".repeat(100); return pre.clientHeight === height;
    }"""
    assert page.locator(".highlight pre").first.evaluate(longest_line)


def test_code_can_be_copied(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("notebooks/00_start_here.html")
    page.locator(".cell_input .copybtn").first.click()
    code = next(text for kind, text in cells("00") if kind == "code")
    assert page.evaluate("navigator.clipboard.readText()").strip() == code
    expect(page.locator(".card .copybtn")).to_have_count(1)
    expect(page.locator(".output.stream .copybtn")).to_have_count(0)


@in_each_language
def test_hints_and_solutions_are_folded(site, language):
    for lesson in lessons():
        shown = lesson_page(site, lesson, language).select(".card p, .card pre")
        for exercise in (each for each in all_exercises() if each.lesson == lesson.name[:2]):
            for text in (*exercise.hints, exercise.solution):
                words = translate(text, exercise.lesson, language).replace("`", "").strip()
                found = [each for each in shown if each.text.replace("`", "").strip() == words]
                assert found, f"{exercise.id} does not show {words!r}; refresh the lesson"
                assert all(each.css.match(".card > details:not([open]) *") for each in found)


def test_a_class_can_vote_and_then_look(page):
    page.goto("notebooks/01_bidirectional_jsonrpc.html")
    answer, stand_in = page.locator(".answer").first, page.locator(".unanswered").first
    arrow = answer.locator(".rows details").first
    page.locator(".project").first.click()
    expect(page.locator(":fullscreen > .predict")).to_contain_text("How many come back?")
    expect(stand_in.locator("pre")).to_be_hidden()
    stand_in.locator("summary").click()
    expect(stand_in.locator("pre")).to_be_visible()
    expect(arrow).to_be_hidden()
    answer.locator("summary").first.click()
    expect(stand_in).to_be_hidden()
    expect(arrow.locator("pre")).to_be_hidden()
    arrow.locator("summary").click()
    assert json.loads(arrow.locator("pre").inner_text())["method"] == "initialize"
    page.evaluate("document.exitFullscreen()")
    page.locator(".all-answers").click()
    expect(page.locator(".answer:not([open])")).to_have_count(0)


def test_diagrams_follow_the_theme(page):
    def colors():
        label = page.locator(".arrow > span").first
        style = label.evaluate("x => [getComputedStyle(x).color, getComputedStyle(x).background]")
        return [int(re.search(r"\d+", color)[0]) for color in style]

    page.goto("index.html")
    ink, paper = colors()
    assert paper - ink > 150
    page.locator(".theme-toggle:visible").click()
    ink, paper = colors()
    assert ink - paper > 150


@in_each_language
def test_no_page_is_wider_than_a_phone(site, page, language):
    page.set_viewport_size(PHONE)
    edition = site / folder(language)
    for file in [
        *edition.glob("*.html"),
        *edition.glob("docs/*.html"),
        *edition.glob("notebooks/*"),
    ]:
        page.goto(file.relative_to(site).as_posix())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        widths = "['html', 'article'].map(x => document.querySelector(x).scrollWidth)"
        assert max(page.evaluate(widths)) <= PHONE["width"], file.name
