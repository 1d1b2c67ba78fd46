"""The panels of practice, the mock interview and the design round, each with its menus."""

import random

from mcp_lab.notebook.language import _
from mcp_lab.practice.interview import bank, results
from mcp_lab.practice.interview.controls import course_menu, menu
from mcp_lab.practice.interview.draw import draw_design_round, draw_interview
from mcp_lab.practice.interview.quiz import Quiz
from mcp_lab.practice.interview.quiz_panel import QuizPanel


def practice_panel(topic: str | None, kind: str | None, core: bool = False) -> QuizPanel:
    topic, kind = bank.as_known(topic, kind)
    intro = _("Choose what to practice. There is no clock.")
    if topic and topic not in bank.topics(core=core):
        topic = None
        intro = _("No question fits. Choose another topic or kind, or set Lessons to Everything.")
    kinds = [(_("Every kind"), "")]
    kinds += [(_(label), name) for name, label in bank.KINDS.items()]
    topic_menu = menu(_("Topic"), _topic_options(core), topic or "")
    kind_menu = menu(_("Kind"), kinds, kind or "")
    course = course_menu(core)

    def offer_topics(change: object) -> None:
        chosen = topic_menu.value
        topic_menu.options = _topic_options(course.value)
        topic_menu.value = chosen if chosen in bank.topics(core=course.value) else ""

    def new_quiz() -> Quiz:
        questions = bank.select(
            topic_menu.value or None, kind_menu.value or None, core=course.value
        )
        return Quiz(random.sample(questions, len(questions)))

    course.observe(offer_topics, "value")
    return QuizPanel(new_quiz, intro, course, topic_menu, kind_menu)


def _topic_options(core: bool) -> list[tuple[str, str]]:
    topics = [(_(name).capitalize(), name) for name in bank.topics(core=core)]
    return [(_("Every topic"), ""), *topics]


def interview_panel(questions: int, minutes: float, core: bool = False) -> QuizPanel:
    course = course_menu(core)

    def new_quiz() -> Quiz:
        count = min(questions, len(bank.select(core=course.value)))
        last = results.last_asked("mock")
        drawn = draw_interview(count, random.Random(), core=course.value, last=last)
        return Quiz(drawn, minutes * 60)

    intro = _(
        "Questions: {questions}. Minutes: {minutes:g}."
        " The clock stops while you read an explanation."
    ).format(questions=questions, minutes=minutes)
    return QuizPanel(new_quiz, intro, course, kept_as="mock")


def design_panel(questions: int, minutes: float, core: bool = False) -> QuizPanel:
    course = course_menu(core)

    def new_quiz() -> Quiz:
        count = min(questions, len(bank.select(kind="design", core=course.value)))
        last = results.last_asked("design")
        drawn = draw_design_round(count, random.Random(), core=course.value, last=last)
        return Quiz(drawn, minutes * 60)

    intro = _(
        "Design questions: {questions}, each with a follow-up. Minutes: {minutes:g}."
        " Write each answer, then mark it against the model answer."
        " The clock stops while you mark."
    ).format(questions=questions, minutes=minutes)
    return QuizPanel(new_quiz, intro, course, kept_as="design", in_writing=True)
