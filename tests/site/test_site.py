"""The built site. These tests are in one module, so that one worker builds it once."""

import json
import re
import subprocess
import sys
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright

from mcp_lab.course.copies import in_language
from mcp_lab.lessons import cells, lessons
from mcp_lab.notebook.language import available, translate
from mcp_lab.practice.exercises import all_exercises
from scripts.harness.lab import BROWSERS, QUIET, TIMEOUT_MS
from scripts.website.build import folder
from tests.support import ROOT, program
from tests.translation.support import needs_chinese

LAPTOP, PHONE = {"width": 1366, "height": 680}, {"width": 360, "height": 740}
CHINESE = re.compile("[\u4e00-\u9fff]")
in_each_language = pytest.mark.parametrize("language", available())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    out = tmp_path_factory.mktemp("pages") / "course"
    command = [sys.executable, ROOT / "scripts" / "build_site.py", out]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return out


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def address(site):
    """Below the top of its host, as on GitHub Pages."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site.parent)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/course/"
        server.shutdown()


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


@cache
def read(file):
    return BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")


def lesson_page(site, lesson, language):
    return read(site / folder(language) / "notebooks" / f"{lesson.stem}.html")


def test_no_link_or_anchor_is_dead(site):
    anchors = cache(lambda file: {each["id"] for each in read(file).find_all(id=True)})
    pages = list(site.rglob("*.html"))
    assert len(pages) > len(lessons()) * len(available())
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
    assert [link["href"] for link in front.select(".sidebar-tree a")][: len(wanted)] == wanted
    for lesson in lessons():
        page = lesson_page(site, lesson, language)
        opening = json.loads(in_language(lesson, language))["cells"][0]["source"][0]
        assert page.h1.text.removesuffix("¶") == opening.removeprefix("# ").strip()
        command, file = (code.text for code in page.select(".run code"))
        assert command.removesuffix(f" --lang {language}") == "uv run mcp-lab"
        assert ("--lang" in command, file) == (language != "en", lesson.name)


def test_no_button_is_invented(site):
    for file in site.rglob("*.html"):
        assert not read(file).select("[href*='mybinder.org'], [href*='codespaces.new']"), file


def test_translated_pages_say_that_they_are(site):
    needs_chinese("site")
    for name in ["index", "docs/cheat-sheet", *(f"notebooks/{each.stem}" for each in lessons())]:
        assert "由模型翻译" in read(site / "zh" / f"{name}.html").select_one(".notice").text
        assert not read(site / f"{name}.html").select(".notice")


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
            assert {each.name for each in question.parent.find_next_siblings()} <= {"section"}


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


def test_code_and_wire_text_are_the_same_in_every_edition(site):
    for lesson in lessons():
        pages = [lesson_page(site, lesson, language) for language in available()]
        texts = {tuple(x.text for x in page.select(".cell pre, .arrow, .lanes")) for page in pages}
        assert len(texts) == 1, lesson.name


def test_the_switch_keeps_the_page_and_the_section(page, address):
    needs_chinese("05")
    page.goto("notebooks/05_sampling.html#recap")
    page.get_by_role("link", name="中文").click()
    expect(page).to_have_url(f"{address}zh/notebooks/05_sampling.html#recap")
    assert "回顾" in page.locator("#recap > h2").inner_text()
    page.wait_for_load_state()
    page.get_by_role("link", name="English").click()
    expect(page).to_have_url(f"{address}notebooks/05_sampling.html#recap")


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


@pytest.mark.parametrize(
    ("language", "query", "lesson"),
    [
        ("zh", "反向请求", "01_"),
        ("zh", "多轮往返请求", "02_"),
        ("zh", "采样", "05_"),
        ("zh", "失败即拒绝", "06_"),
        ("zh", "粘性会话", "12_"),
        ("zh", "密封requestState", "02_"),
        ("zh", "traceparent", "08_"),
        ("en", "sticky sessions", "12_"),
        ("zh", "火锅底料", None),
    ],
)
def test_search(page, language, query, lesson):
    if language == "zh" and lesson:
        needs_chinese(lesson[:2])
    page.goto(f"{folder(language)}index.html")
    page.locator(".sidebar-search").fill(query)
    page.keyboard.press("Enter")
    expect(page.locator(".search-summary")).not_to_be_empty()
    found = page.locator("ul.search a").evaluate_all("links => links.map(link => link.href)")
    if lesson:
        assert any(f"/course/{folder(language)}notebooks/{lesson}" in link for link in found)
    else:
        assert found == []


@in_each_language
def test_the_front_page_fits_one_screen(page, language):
    if language == "zh":
        needs_chinese("site")
    page.goto(f"{folder(language)}index.html")
    expect(page.locator(".front .arrow").first).to_be_visible()
    figure = page.locator(".front figure").bounding_box()
    assert figure["y"] + figure["height"] <= LAPTOP["height"]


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
    for file in [*edition.glob("*.html"), *edition.glob("docs/*"), *edition.glob("notebooks/*")]:
        page.goto(file.relative_to(site).as_posix())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        widths = "['html', 'article'].map(x => document.querySelector(x).scrollWidth)"
        assert max(page.evaluate(widths)) <= PHONE["width"], file.name
