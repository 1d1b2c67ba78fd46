"""Follow-ups, the design round, finishing early, and what a timed run stores."""

import json
from dataclasses import replace

import anyio
import pytest
from bs4 import BeautifulSoup

from mcp_lab.practice import progress
from mcp_lab.practice.interview import bank, results
from mcp_lab.practice.interview.cards_panel import CardsPanel
from mcp_lab.practice.interview.panels import design_panel, interview_panel, practice_panel
from mcp_lab.practice.interview.quiz import Quiz
from mcp_lab.practice.interview.quiz_panel import QuizPanel
from mcp_lab.practice.interview.recap import Recap
from mcp_lab.practice.interview.schedule import Deck
from mcp_lab.practice.interview.views import Sheet
from tests.practice.interview.proofs import BY_ID
from tests.practice.interview.test_panels import pass_every_question, settings, showing

pytestmark = pytest.mark.anyio

PING = BY_ID["ping"]
DESIGN = replace(
    BY_ID["design-a-sampling-host"],
    answer="First answer",
    points=("a", "b", "c"),
    follow_up="And then?",
    follow_up_answer="Second answer",
    follow_up_points=("Fourth point", "Fifth point"),
)
STORED_BY_0_2_0 = {
    "finished": "2026-12-29T10:30:00+01:00",
    "score": 13.4,
    "out_of": 18,
    "reread": [{"title": "05 · 采样", "notebook": "05_sampling", "questions": ["cut-off-answer"]}],
}


def started(*questions, seconds=float("inf"), **options):
    panel = QuizPanel(lambda: Quiz(questions, seconds), "", **options)
    panel.start.click()
    return panel


async def timed_out(*questions, written="", **options):
    panel = started(*questions, seconds=0.01, **options)
    panel.notes.value = written
    with anyio.fail_after(60):
        while "Time is up" not in panel.feedback.value:
            await anyio.sleep(0.01)
    return panel


def test_the_follow_up_is_a_second_step_with_its_own_points():
    panel = started(DESIGN)
    panel.reveal.click()
    assert "And then?" not in panel.question.value + panel.feedback.value
    panel.points[0].value = True
    panel.next.click()
    assert "And then?" in panel.question.value and panel.feedback.value == ""
    assert panel.status.value == "Question 1 of 1" and not any(map(showing, panel.points))
    panel.reveal.click()
    assert "Second answer" in panel.feedback.value
    boxes = [(box.description, box.value) for box in filter(showing, panel.points)]
    assert boxes == [("Fourth point", False), ("Fifth point", False)]
    panel.points[1].value = True
    panel.next.click()
    assert "You scored 0.4 of 1" in panel.question.value


def test_a_follow_up_with_no_answer_is_shown_and_not_marked():
    panel = started(replace(DESIGN, follow_up_answer="", follow_up_points=()))
    panel.reveal.click()
    assert "And then?" in panel.feedback.value
    panel.next.click()
    assert panel.quiz.phase == "over"


def test_sheets_recaps_and_cards_fold_the_follow_ups_answer_inside_the_first():
    cards = CardsPanel(Deck([DESIGN]))
    assert "And then?" not in cards.front.value
    cards.turn.click()
    pages = {Sheet([DESIGN])._repr_html_(): 1, Recap((DESIGN,))._repr_html_(): 1}
    for html, folds in (pages | {cards.back.value: 0}).items():
        page = BeautifulSoup(html, "html.parser")
        for words, deeper in (("And then?", 0), ("Second answer", 1), ("Fifth point", 1)):
            assert len(page.find(string=lambda s, w=words: w in s).find_parents("details")) == (
                folds + deeper
            )


def test_a_written_round_shows_no_answer_until_one_is_written():
    panel = started(DESIGN, in_writing=True)
    for answer in ("First answer", "Second answer"):
        panel.notes.value += " \n"
        panel.reveal.click()
        assert "Write your answer first" in panel.feedback.value and showing(panel.feedback)
        assert answer not in panel.feedback.value
        panel.notes.value = "<img src=x> mine"
        panel.reveal.click()
        assert answer in panel.feedback.value and "&lt;img src=x&gt; mine" in panel.feedback.value
        assert not showing(panel.notes)
        panel.next.click()


async def test_time_running_out_stores_one_result_that_marking_then_improves():
    panel = await timed_out(DESIGN, PING, kept_as="mock")
    [stored] = progress.load()["interviews"]
    assert (stored["score"], stored["out_of"], stored["asked"]) == (0, 2, [DESIGN.id])
    panel.points[0].value = True
    assert [each["score"] for each in progress.load()["interviews"]] == [0.2]
    panel.next.click()
    panel.next.click()
    assert [each["score"] for each in progress.load()["interviews"]] == [0.2]
    for expected in ("You scored 0.2 of 2", "width:20%", "05_sampling.ipynb"):
        assert expected in panel.question.value
    for page in (panel.question.value, interview_panel(1, 25).history.value):
        assert "before a follow-up. Questions not asked: 1." in page


async def test_what_is_written_after_the_clock_earns_nothing():
    panel = await timed_out(DESIGN, kept_as="design", in_writing=True)
    panel.notes.value = "Copied"
    panel.points[0].value = True
    assert "Copied" not in panel.feedback.value and not any(map(showing, panel.points))
    assert [each.score for each in results.history("design").results] == [0]
    assert results.history("mock").results == []


async def test_the_last_answer_is_stored_without_a_next():
    panel = started(PING, PING, seconds=600, kept_as="mock")
    panel.reveal.click()
    assert "interviews" not in progress.load() and not showing(panel.finish)
    panel.next.click()
    panel.choices[PING.options.index(PING.right)].click()
    assert [each["score"] for each in progress.load()["interviews"]] == [1]


def test_practice_finished_early_scores_only_what_was_answered(progress_file):
    panel = started(PING, DESIGN, PING)
    assert not showing(panel.finish)
    panel.choices[PING.options.index(PING.right)].click()
    panel.next.click()
    panel.reveal.click()
    for box in panel.points[:3]:
        box.value = True
    panel.finish.click()
    assert "You scored 2 of 2" in panel.question.value
    assert "Time ran out" not in panel.question.value and not progress_file.exists()


async def test_a_second_mock_asks_other_questions():
    panel = interview_panel(40, 25, core=True)
    pass_every_question(panel)
    first = set(panel.quiz.questions)
    pass_every_question(panel)
    assert not first & set(panel.quiz.questions)
    assert panel.history.value.count("you scored 0 of 40") == 2


async def test_a_result_of_0_2_0_is_shown_and_kept_beside_a_damaged_one(progress_file):
    removed = {"title": "40 · Ours", "notebook": "40_ours", "questions": []}
    old = STORED_BY_0_2_0 | {"reread": [*STORED_BY_0_2_0["reread"], removed]}
    progress_file.write_text(json.dumps({"format": 1, "interviews": [old, "oops"]}))
    panel = interview_panel(1, 25)
    for expected in ("scored 13.4 of 18", "05 · Sampling", "40_ours", "Result 2 in"):
        assert expected in panel.history.value
    assert "13.4" not in design_panel(1, 25).history.value
    assert results.last_asked("mock") == ["cut-off-answer"]
    pass_every_question(panel)
    assert progress.load()["interviews"][:-1] == [old, "oops"]


def test_the_core_course_offers_only_its_own_topics():
    core = {question.topic for question in bank.select(core=True)}
    further = next(topic for topic in bank.topics() if topic not in core)
    menus = settings(practice_panel(further, None))
    menus["Lessons"].value = True
    assert {value for label, value in menus["Topic"].options} == core | {""}
    assert menus["Topic"].value == ""
    menus["Topic"].value = "roots"
    menus["Lessons"].value = False
    assert menus["Topic"].value == "roots" and further in dict(menus["Topic"].options).values()
    assert "No question fits" in practice_panel(further, None, core=True).question.value
