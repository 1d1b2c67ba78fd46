"""Translating a stored output gives what a kernel in that language would have shown."""

import html
import re

import pytest

from mcp_lab.notebook.language import available
from mcp_lab.practice import course_progress, recap
from mcp_lab.practice.exercises import Verdict, all_exercises
from mcp_lab.practice.interview.activities import question
from mcp_lab.practice.interview.bank import all_questions
from scripts.website.phrasebook import Phrasebook
from tests.translation.support import needs_chinese

BOOK = Phrasebook(
    {"Use `a < b`. It's short.": "用 `a < b`。", "Server": "服务器"},
    {
        "Approve": "批准",
        "{button}, pressed by you": "你点击了“{button}”",
        "{server} asks": "{server}问",
        "{count} of {total}": "{total} 中的 {count}",
        'See <a href="%(link)s">lesson %(n)s</a>.': '见<a href="%(link)s">第 %(n)s 课</a>',
    },
)


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("<p>Use <code>a &lt; b</code>. It&#39;s short.</p>", "<p>用 <code>a &lt; b</code>。</p>"),
        ("<b>“A &lt;i&gt;” asks</b>", "<b>“A &lt;i&gt;”问</b>"),
        ("<b>x</b> &nbsp;✓ Approve, pressed by you", "<b>x</b> &nbsp;✓ 你点击了“批准”"),
        ('See <a href="x">lesson 05</a>.', '见<a href="x">第 05 课</a>'),
        ("<p>3 of 4</p>", "<p>4 中的 3</p>"),
    ],
)
def test_a_whole_text_is_translated(stored, shown):
    assert BOOK.translate(stored) == shown


@pytest.mark.parametrize(
    "stored",
    [
        "<p>Approve the plan</p>",
        "<p>Review of kennel by a model</p>",
        "<pre>Approve</pre><p><code>Approve</code></p>",
        '<div class="lanes"><b>Server</b></div>',
    ],
)
def test_other_text_is_left_alone(stored):
    assert BOOK.translate(stored) == stored


def views():
    yield "00", course_progress
    for exercise in all_exercises():
        yield exercise.lesson, lambda e=exercise: Verdict(e, "not attempted", file=e.project)
    for lesson in dict.fromkeys(each.lesson for each in all_questions() if each.recap):
        yield lesson, lambda lesson=lesson: recap(lesson)
    for each in all_questions():
        if each.kind != "trace":  # which would run a server
            yield each.lesson, lambda each=each: question(each.id)


@pytest.mark.parametrize("language", available()[1:])
def test_it_agrees_with_the_labs_own_rendering(language, monkeypatch):
    needs_chinese()

    def plain(output):
        return re.sub(r"[\s。]", "", html.unescape(output)).split("<p")

    stored = [(lesson, view, view()._repr_html_()) for lesson, view in views()]
    books = {lesson: Phrasebook.for_lesson(lesson, language) for lesson in {x[0] for x in stored}}
    monkeypatch.setenv("MCP_LAB_LANG", language)
    for lesson, view, english in stored:
        live = view()._repr_html_()
        assert live != english
        assert plain(books[lesson].translate(english)) == plain(live)
