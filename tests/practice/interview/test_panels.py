import json
import tomllib
from dataclasses import replace

import pytest
from fsrs import Rating
from markupsafe import escape

from mcp_lab import lessons
from mcp_lab.host import live
from mcp_lab.practice import progress
from mcp_lab.practice.interview import activities, bank
from mcp_lab.practice.interview.bank import all_questions, select
from mcp_lab.practice.interview.cards_panel import CardsPanel, cards_panel
from mcp_lab.practice.interview.panels import interview_panel, practice_panel
from mcp_lab.practice.interview.quiz import Quiz
from mcp_lab.practice.interview.quiz_panel import QuizPanel
from mcp_lab.practice.interview.schedule import Deck
from mcp_lab.practice.interview.views import Sheet, fix
from tests.practice.interview.proofs import BY_ID

pytestmark = pytest.mark.anyio


def showing(widget):
    return widget.layout.display != "none"


def plain(html):
    return html.replace("<code>", "`").replace("</code>", "`")


def test_every_question_can_be_answered_for_full_marks():
    panel = practice_panel(None, None)
    panel.start.click()
    for _ in all_questions():
        question = panel.quiz.question
        assert escape(question.ask) in plain(panel.question.value)
        assert not showing(panel.feedback)
        if question.options:
            panel.choices[question.options.index(question.right)].click()
            assert all(escape(o.why) in plain(panel.feedback.value) for o in question.options)
        else:
            for step in question.steps:
                if step.ask != question.ask:
                    panel.next.click()
                assert escape(step.ask) in plain(panel.question.value)
                panel.reveal.click()
                assert escape(step.answer) in plain(panel.feedback.value)
                for box in filter(showing, panel.points):
                    box.value = True
        assert question.spec_url in panel.feedback.value
        panel.next.click()
    total = len(all_questions())
    assert f"You scored {total} of {total}" in panel.question.value
    assert "Nothing to reread" in panel.question.value


def settings(panel):
    return {menu.description: menu for menu in panel.widget.children[0].children}


def test_changing_the_topic_keeps_the_run_until_it_is_given_up():
    panel = practice_panel("Roots", "bug")
    panel.start.click()
    run = panel.quiz
    assert set(run.questions) == set(select("roots", "bug")) and not showing(panel.switch)
    settings(panel)["Topic"].value = "sampling"
    assert panel.quiz is run and "applies to the next run" in panel.aside.value
    panel.switch.click()
    assert set(panel.quiz.questions) == set(select("sampling", "bug"))
    assert not showing(panel.aside) and not showing(panel.switch)


def pass_every_question(panel):
    panel.start.click()
    while panel.quiz.phase != "over":
        panel.reveal.click()
        panel.next.click()


def test_changing_the_topic_keeps_a_report():
    panel = practice_panel("roots", "bug")
    pass_every_question(panel)
    settings(panel)["Topic"].value = "sampling"
    assert "You scored 0" in panel.question.value and "04 · Roots" in panel.question.value


async def test_every_activity_can_keep_to_the_core_course(monkeypatch):
    core, further = BY_ID["ping"], replace(BY_ID["hints-are-advice"], notebook="15_tasks")
    monkeypatch.setattr(bank, "all_questions", lambda: (further, core))
    for panel in (practice_panel(None, None, core=True), interview_panel(2, 25, core=True)):
        panel.start.click()
        assert panel.quiz.questions == [core]
        settings(panel)["Lessons"].value = False
        panel.switch.click()
        assert set(panel.quiz.questions) == {core, further}

    cards = cards_panel(None)
    cards.turn.click()
    cards.ratings[Rating.Easy].click()
    schedule = progress.load()["cards"]
    cards.widget.children[0].value = True
    cards.turn.click()
    cards.ratings[Rating.Easy].click()
    assert progress.load()["cards"].keys() == {core.id, further.id}
    assert progress.load()["cards"][further.id] == schedule[further.id]
    assert "no cards on that topic" in cards_panel(further.topic, core=True).front.value


async def test_an_interview_joins_what_format_1_stored(progress_file):
    before = {"format": 1, "passed": {"05.1": "2026-12-29T10:00:00+00:00"}, "cards": {"q": {}}}
    progress_file.write_text(json.dumps(before), encoding="utf-8")
    for count in (1, 3):
        panel = interview_panel(count, 25, core=True)
        pass_every_question(panel)
    stored = json.loads(progress_file.read_bytes())
    first, last = stored.pop("interviews")
    assert stored == before
    assert (first["out_of"], last["score"], last["out_of"]) == (1, 0, 3)
    missed = {name: each["notebook"] for each in last["reread"] for name in each["questions"]}
    assert missed == {q.id: q.notebook for q in panel.quiz.questions}
    welcome = interview_panel(3, 25).history.value
    assert welcome.index("scored 0 of 3") < welcome.index("scored 0 of 1")
    assert all(escape(bank.lesson_title(each)) in welcome for each in missed.values())


@pytest.mark.parametrize("content", ["{oops", '{"format": 1, "interviews": {}}'])
async def test_a_result_that_cannot_be_saved_is_still_shown(progress_file, content):
    progress_file.write_text(content, encoding="utf-8")
    panel = interview_panel(1, 25)
    pass_every_question(panel)
    assert "not saved" in panel.aside.value and "You scored 0 of 1" in panel.question.value
    assert progress_file.read_text(encoding="utf-8") == content


def test_translated_options_keep_their_order_and_their_verdicts(monkeypatch):
    def read(name, suffix):
        question = BY_ID[name]
        file = lessons.files("questions.toml")[question.lesson]
        table = tomllib.loads(file.read_text(encoding="utf-8"))[name]
        for option in (table["right"], *table["wrong"]):
            option[0] += suffix
        table |= {"notebook": question.notebook, "topic": question.topic}
        return [(option.id, option.right) for option in bank._question(name, table).options]

    monkeypatch.setattr(bank, "VERDICTS", {"Real": "真实", "Removed": "移除", "Fictional": "虚构"})
    assert read("ping", "") == [("Real", False), ("Removed", True), ("Fictional", False)]
    for question in select(kind="choice"):
        assert read(question.id, "译") == read(question.id, "")


def test_a_miss_on_what_no_lesson_teaches_leads_to_its_source_and_to_no_lesson():
    question = next(each for each in all_questions() if each.beyond)
    panel = QuizPanel(lambda: Quiz([question]), "")
    pass_every_question(panel)
    assert question.spec_url in panel.question.value and ".ipynb" not in panel.question.value
    assert "Nothing to reread" not in panel.question.value


def test_a_topic_with_none_of_a_kind_says_so():
    panel = practice_panel("roots", "api")
    panel.start.click()
    assert "No question fits" in panel.question.value
    assert showing(panel.start)


def test_a_card_is_rated_once_and_only_after_it_is_turned():
    first, second = questions = select("roots")[:2]
    panel = CardsPanel(Deck(questions))
    panel.turn.click()
    assert escape(first.model_answer) in plain(panel.back.value)
    panel.ratings[Rating.Easy].click()
    panel.ratings[Rating.Easy].click()
    assert list(progress.load()["cards"]) == [first.id]
    assert panel.question == second and not showing(panel.back)
    panel.turn.click()
    panel.ratings[Rating.Easy].click()
    assert "The next review is in" in panel.front.value


def test_an_unreadable_progress_file_is_reported_and_left_alone(progress_file):
    panel = CardsPanel(Deck(select("roots")))
    panel.turn.click()
    progress_file.write_text("{oops", encoding="utf-8")
    panel.ratings[Rating.Good].click()
    assert "cannot be read" in panel.problem.value and showing(panel.problem)
    assert progress_file.read_text(encoding="utf-8") == "{oops"
    progress_file.unlink()
    panel.ratings[Rating.Good].click()
    assert len(progress.load()["cards"]) == 1 and not showing(panel.problem)


@pytest.mark.parametrize("name", ["practice", "flashcards", "mock_interview", "design_round"])
def test_with_nobody_there_an_activity_is_a_sheet(name, monkeypatch, progress_file):
    shown = []
    monkeypatch.setattr(live, "display", lambda bundle, raw: shown.append(bundle))
    getattr(activities, name)()
    getattr(activities, name)()
    assert shown[0] == shown[1]
    assert shown[0].keys() == {"text/plain", "text/html"}
    assert shown[0]["text/html"].count("<summary>Answer<") >= 3
    assert not progress_file.exists()


def test_markup_in_a_question_stays_text():
    question = replace(BY_ID["submitted-a-no"], ask="`<img>`", code="<script>")
    page = Sheet([question])._repr_html_()
    assert "<img>" not in page and "<script>" not in page


def test_a_fix_is_shown_as_a_diff():
    assert "-async def review(diff: str) -> str:\n+def review(" in fix(
        BY_ID["one-review-at-a-time"]
    )
