"""What lesson 13 calls. Each activity is a live panel, or a sheet where nobody can click."""

import random
from collections.abc import Callable
from typing import Any

from mcp_lab.host.live import show_live
from mcp_lab.notebook.language import _
from mcp_lab.practice.interview.bank import all_questions, select
from mcp_lab.practice.interview.draw import draw_design_round, draw_interview
from mcp_lab.practice.interview.views import Sheet

SAMPLE_SIZE = 4


def question(question_id: str) -> Sheet:
    """One question, with its answer folded away."""
    found = [each.translated() for each in all_questions() if each.id == question_id]
    if not found:
        raise LookupError(f"There is no question {question_id!r}.")
    return Sheet(found)


def practice(topic: str | None = None, kind: str | None = None, *, core: bool = False) -> None:
    """Questions on one topic or on all, in random order, with every option explained.

    `core=True` keeps to what lessons 00 to 13 teach, here and in the other activities.
    """
    from mcp_lab.practice.interview.panels import practice_panel

    questions = select(topic, kind, core=core)
    sample = questions[:SAMPLE_SIZE]
    heading = _("Here are the first questions. Run this cell to practice them all.")
    if not questions:
        heading = _("No question fits. Choose another topic or kind, or leave out core=True.")
    _display(Sheet(sample, heading), lambda: practice_panel(topic, kind, core).widget)


def flashcards(topic: str | None = None, *, core: bool = False) -> None:
    """The cards that are due, then new ones. Each rating is saved with the learner's progress."""
    from mcp_lab.practice.interview.cards_panel import cards_panel

    heading = _("The first cards of the deck. Run this cell to have your reviews scheduled.")
    sheet = Sheet(select(topic, core=core)[:SAMPLE_SIZE], heading, options=False)
    _display(sheet, lambda: cards_panel(topic, core).widget)


def mock_interview(questions: int = 18, minutes: float = 25, *, core: bool = False) -> None:
    """A timed draw from every topic. Its score and what to reread are saved with the progress."""
    from mcp_lab.practice.interview.panels import interview_panel

    heading = _paper_heading(questions, minutes)
    sheet = Sheet(draw_interview(questions, random.Random(0), core=core), heading)
    _display(sheet, lambda: interview_panel(questions, minutes, core).widget)


def design_round(questions: int = 3, minutes: float = 30, *, core: bool = False) -> None:
    """Timed design questions and their follow-ups, each answered in writing and then self-marked.

    The result is saved with the progress, as a mock interview's is.
    """
    from mcp_lab.practice.interview.panels import design_panel

    heading = _paper_heading(questions, minutes)
    sheet = Sheet(draw_design_round(questions, random.Random(0), core=core), heading)
    _display(sheet, lambda: design_panel(questions, minutes, core).widget)


def _paper_heading(questions: int, minutes: float) -> str:
    if not minutes > 0:
        raise ValueError("An interview needs more than 0 minutes.")
    return _(
        "Questions: {questions}. Minutes: {minutes:g}."
        " Time yourself on this paper, or run the cell for a fresh one."
    ).format(questions=questions, minutes=minutes)


def _display(sheet: Sheet, make_widget: Callable[[], Any]) -> None:
    show_live(make_widget, text=repr(sheet), html=sheet._repr_html_())
