import importlib
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mcp_lab.lessons import files, lessons
from mcp_lab.practice import recap
from mcp_lab.practice.interview.bank import DIFFICULTIES, KINDS, all_questions, select
from scripts import bank_report
from tests.practice.interview.proofs import BY_ID, assert_keyed
from tests.practice.interview.test_api_answers import NAMES

QUESTIONS = all_questions()
SOURCES = (
    r"https://modelcontextprotocol\.io/specification/(2025-11-25|2026-07-28)/[a-z/-]+",
    r"https://modelcontextprotocol\.io/seps/\d+-[A-Za-z0-9-]+",
    r"https://modelcontextprotocol\.io/(docs|extensions|registry|community)/[a-z0-9_/-]+",
    r"https://github\.com/modelcontextprotocol/ext-[a-z]+/blob/(main|[0-9a-f]{40})/specification/[\w/-]+\.mdx",
)


def test_no_id_is_used_twice():
    assert len(BY_ID) == len(QUESTIONS)


def test_every_question_points_to_a_lesson_that_exists():
    assert {question.notebook for question in QUESTIONS} <= {lesson.stem for lesson in lessons()}


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.id)
def test_a_question_is_complete(question):
    assert re.fullmatch(rf"({'|'.join(SOURCES)})(#[a-z0-9-]+)?", question.spec_url)
    assert question.kind in KINDS and question.difficulty in DIFFICULTIES
    assert bool(question.code) == (question.kind == "bug")
    if question.kind == "design":
        assert question.answer and question.follow_up and len(question.points) >= 4
        assert question.follow_up_answer and len(question.follow_up_points) >= 2
        assert not question.options
    else:
        assert len({o.text for o in question.options}) == (3 if question.kind == "api" else 4)
        assert question.right.why
        assert all(len(option.why.split()) >= 5 for option in question.options)
    wording = [question.ask, question.model_answer, *(o.text + o.why for o in question.options)]
    wording += [question.follow_up, question.follow_up_answer, *question.follow_up_points]
    assert all(each.count("`") % 2 == 0 for each in wording)


def test_every_answer_about_behavior_is_run():
    proved = set(NAMES) | {question.id for question in select(kind="bug")}
    for file in Path(__file__).parent.glob("test_*_answers.py"):
        module = importlib.import_module(f"tests.practice.interview.{file.stem}")
        proved |= {test.proves for test in vars(module).values() if hasattr(test, "proves")}
    assert proved == {q.id for q in QUESTIONS if q.options and q.basis == "behavior"}


def test_a_proof_that_supports_another_option_fails():
    with pytest.raises(AssertionError):
        assert_keyed(BY_ID["token-for-another-server"], "403")


def test_the_report_marks_a_lopsided_bank():
    question = BY_ID["hints-are-advice"]
    wrong = [replace(option, text="No") for option in question.options if not option.right]
    lopsided = replace(question, options=(replace(question.right, text="Yes, do"), *wrong))
    lines = bank_report.report([lopsided] * 10).splitlines()
    assert {
        "! Questions: 10 (aim for at least 80)",
        "  Of the kind choice: 10 (aim for at least 10)",
        "! % whose right option is A: 100 (aim for 15 to 35)",
        "! % whose right option is the longest: 100 (aim for 15 to 35)",
        "! hints-are-advice: the right option's length, as a % of the others' mean: 350"
        " (aim for 60 to 130)",
    } <= set(lines)


def test_the_core_course_asks_only_what_its_lessons_prepare_for():
    asked = {question.id for question in select(core=True)}
    assert "step-up-scopes" in asked
    assert not asked & {"listed-in-the-registry", "who-makes-a-task"}
    assert not any(question.recap for question in QUESTIONS if question.beyond)


def test_a_topic_can_be_typed_loosely():
    assert select(" Sampling ", "BUG") == select("sampling", "bug") != []
    with pytest.raises(ValueError, match="no topic 'samplng'.*sampling"):
        select("samplng")


@pytest.mark.parametrize("lesson", files("questions.toml"))
def test_a_recap_folds_away_its_answers(lesson):
    shown = recap(lesson)
    assert shown._repr_html_().count("<summary>Answer<") == len(shown.questions) > 0
    for question in shown.questions:
        assert question.lesson == lesson
        assert question.kind not in ("bug", "trace"), "a recap shows no code and no diagram"
        assert question.model_answer in repr(shown)


def test_every_lesson_but_the_welcome_and_the_interview_has_questions():
    assert {lesson.stem[:2] for lesson in lessons()} - files("questions.toml").keys() == {
        "00",
        "13",
    }


def test_a_lesson_with_no_recap_says_so():
    with pytest.raises(LookupError, match="no recap for lesson '13'"):
        recap("13")


def test_a_recap_imports_nothing_heavy():
    program = (
        "import sys; from mcp_lab.practice import recap; recap('05')._repr_html_();"
        "print(*{'ipywidgets', 'fsrs', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
