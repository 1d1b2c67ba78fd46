"""The site's search: what is indexed, what a query finds, and where a result opens."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from scripts.website.build import folder
from scripts.website.search.index import words
from scripts.website.search.sections import read_sections
from tests.site.support import PHONE, in_each_language, read


def passages(html):
    page = f'<nav>Menu</nav><article role="main"><section id="top"><h1>Title</h1>{html}</article>'
    return [[each.text for each in section.passages] for section in read_sections("a.html", page)]


def test_a_section_is_split_into_what_reads_as_one_piece():
    html = """
        <p>One <code>two</code>.</p><p>One <code>two</code>.</p>
        <table><tr><td><p>Left</p></td>\n<td><p>right</p></td></tr></table>
        <section id="next"><h2>Next<a class="headerlink">¶</a></h2><pre>a = 1\nb = 2\n\nc = 3</pre>
    """
    assert passages(html) == [
        ["Title", "One two.", "One two.", "Left right"],
        ["Next", "a = 1 b = 2", "c = 3"],
    ]


@pytest.mark.parametrize(
    "code",
    [
        "import os",
        "    from a.b import c as d",
        "from a import (\n    b,\n    c,\n)",
        "-from mcp.server.fastmcp import FastMCP",
        "%load_ext mcp_lab",
    ],
)
def test_imports_are_left_out(code):
    html = f"<pre>before()\n{code}\nimportant = 1</pre>"
    assert passages(html) == [["Title", "before()", "important = 1"]]


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("error -32602.", "error 32602"),
        ("sampling/createMessage", "samplingcreatemessage createmessage message"),
        ("MCPError(request_state)", "mcperror error requeststate state"),
        ("根目录（roots）", "roots 根目 目录 录"),
        ("Сервер", "сервер"),
    ],
)
def test_words(text, listed):
    assert words(text) == listed.split()


def search(page, language, query):
    """The pages that are listed, in order."""
    page.goto(f"{folder(language)}search.html?{urlencode({'q': query})}")
    done = re.compile("found|partly|nothing")
    expect(page.locator("#search-status")).to_have_attribute("data-state", done)
    links = page.locator("#search-results > li > a:first-of-type").all()
    return [link.get_attribute("href").partition("?")[0] for link in links]


WANTED = {
    "en": {
        "-32602": "12_",
        "2026-07-28": "09_",
        "sampling": "05_",
        "sampling/createMessage": "05_",
        "createMessage": "05_",
        "SEP-2577": "09_",
        "request_state": "02_",
        "how do I cancel a request?": "01_",
        "sticky sessions": "12_",
        "TypeError: object CreateMessageResult can't be used in 'await' expression": "troubleshoot",
        "my.own.module.InputRequiredRoundsExceededError": "troubleshoot",
    },
    "zh": {
        "-32602": "12_",
        "2026-07-28": "09_",
        "ＳＥＰ－２５７７": "09_",
        "traceparent": "08_",
        "重放攻击": "02_",
        "如何取消请求": "01_",
        "多轮往返请求": "02_",
        "密封requestState": "02_",
        "根目录": "04_",
        "什么是征询": "06_",
        "密钥": "12_",
        "面试准备": "13_",
    },
}


@pytest.mark.parametrize("language", WANTED)
def test_a_query_finds_its_page_among_the_first_three(page, language):
    missed = {}
    for query, wanted in WANTED[language].items():
        found = search(page, language, query)[:3]
        if not any(f"/{wanted}" in each for each in found):
            missed[query] = found
    assert missed == {}


@in_each_language
def test_what_the_course_never_says_finds_nothing(page, language):
    for query in "xyzzy", "-32699", "火锅底料", "(*[":
        assert search(page, language, query) == []


def test_a_match_of_only_some_words_is_called_that(page):
    assert search(page, "en", "xyzzy traceparent")
    expect(page.locator("#search-status")).to_contain_text("No section has all")


@in_each_language
def test_no_snippet_quotes_a_banner_or_an_import(site, page, language):
    lesson = read(site / folder(language) / "notebooks" / "05_sampling.html")
    sentence = " ".join(lesson.select_one("article aside p").text.split())[:30]
    for text in sentence, "import ToolError":
        assert text in " ".join(lesson.article.text.split())
        assert search(page, language, text)
        snippets = page.locator("#search-results a[href^=notebooks]").all_text_contents()
        assert [snippet for snippet in snippets if text in snippet] == []


@pytest.mark.parametrize(
    ("language", "query", "lesson", "hidden_in"),
    [
        ("en", "None at all. notifications/cancelled", "01_", ".answer"),
        ("en", "Almost got it progressToken", "01_", ".wire"),
        ("en", "secrets.token_hex", "02_", ".card"),
        ("zh", "间接提示词注入", "17_", "section"),
        ("zh", "id 只需在同一发送方的请求中唯一", "practice", ".option"),
    ],
)
def test_a_result_opens_at_its_match(page, language, query, lesson, hidden_in):
    page.set_viewport_size(PHONE)
    search(page, language, query)
    page.locator(f"#search-results a[href*='{lesson}']").first.click()
    page.wait_for_load_state()
    expect(page.locator(f"{hidden_in} mark.match").first).to_be_in_viewport()
    # A glide to the section, still under way, would now move the match out of sight.
    assert page.evaluate("getComputedStyle(document.documentElement).scrollBehavior") == "auto"


def test_the_query_stays_text(page):
    query = '<img src=x onerror="throw 1"> sampling'
    search(page, "en", query)
    expect(page.locator(".query input")).to_have_value(query)
    expect(page.locator("article img")).to_have_count(0)
    page.goto(f"notebooks/05_sampling.html?{urlencode({'q': query, 'at': query})}")
    expect(page.locator("img[src=x]")).to_have_count(0)


@in_each_language
def test_the_sidebar_searches_on_a_phone(page, address, language):
    page.set_viewport_size(PHONE)
    page.goto(f"{folder(language)}notebooks/04_roots.html")
    page.locator(".mobile-header .nav-overlay-icon").click()
    page.locator(".sidebar-search").fill("traceparent")
    page.keyboard.press("Enter")
    first = page.locator("#search-results a").first
    expect(first).to_be_in_viewport()
    assert first.evaluate("link => link.href").startswith(f"{address}{folder(language)}notebooks/")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_sphinx_ships_no_search_of_its_own(site):
    assert [*site.rglob("searchindex.js"), *site.rglob("searchtools.js")] == []
