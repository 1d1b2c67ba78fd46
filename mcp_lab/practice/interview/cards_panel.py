"""Flashcards as live widgets."""

from collections.abc import Callable
from functools import partial

import ipywidgets as widgets
from fsrs import Rating

from mcp_lab.notebook.language import N_, _
from mcp_lab.practice.interview.bank import Question, select
from mcp_lab.practice.interview.controls import button, course_menu, frame, show_if
from mcp_lab.practice.interview.schedule import NEW_AT_A_TIME, Deck, in_words
from mcp_lab.practice.interview.views import html
from mcp_lab.practice.progress import ProgressError

RATINGS = {
    Rating.Again: N_("Again"),
    Rating.Hard: N_("Hard"),
    Rating.Good: N_("Good"),
    Rating.Easy: N_("Easy"),
}


class CardsPanel:
    def __init__(self, deck: Deck, *settings: widgets.Widget) -> None:
        self._deck = deck
        self.question: Question | None = None
        self._turned = False
        self.status = widgets.Label()
        self.front, self.back, self.problem = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self.turn = button(_("Show the answer"), partial(self._try, self._turn), primary=True)
        self.ratings = {
            rating: button(_(RATINGS[rating]), partial(self._try, partial(self._rate, rating)))
            for rating in Rating
        }
        self.more = button(_("Keep going"), partial(self._try, self._more))
        buttons = widgets.HBox([self.turn, *self.ratings.values(), self.more])
        self.widget = frame(*settings, self.status, self.front, self.back, self.problem, buttons)
        self._try(self._deal, focus=False)

    def use(self, questions: list[Question]) -> None:
        """Deal from other cards. Each keeps its schedule, in the deck or out of it."""
        self._deck.questions = questions
        self._try(self._deal, focus=False)

    def _try(self, step: Callable[[], None], focus: bool = True) -> None:
        """Take a step. An error in a callback would be seen only in JupyterLab's log console."""
        try:
            step()
            self.problem.value = ""
        except ProgressError as error:
            self.problem.value = html(
                "text", words=_("Nothing was saved. {error}").format(error=error)
            )
        show_if(self.problem.value, self.problem)
        show_if(self.question and not self._turned, self.turn)
        show_if(self._turned, self.back, *self.ratings.values())
        show_if(not self.question, self.more)
        if not focus:
            return
        if self._turned:
            self.ratings[Rating.Good].focus()
        elif self.question:
            self.turn.focus()
        else:
            self.more.focus()

    def _deal(self) -> None:
        self.question, self._turned = self._deck.next_question(), False
        due, unseen = len(self._deck.due()), len(self._deck.unseen())
        self.status.value = _("{due} due · {unseen} not yet seen").format(due=due, unseen=unseen)
        if self.question:
            self.front.value = html("ask", question=self.question)
        elif wait := self._deck.next_review_in():
            done = _("That is all for now. The next review is in {wait}.").format(
                wait=in_words(wait)
            )
            self.front.value = html("text", words=done)
        else:
            self.front.value = html("text", words=_("These lessons have no cards on that topic."))

    def _turn(self) -> None:
        if self.question:
            for rating, wait in self._deck.waits(self.question).items():
                self.ratings[rating].description = f"{_(RATINGS[rating])} · {in_words(wait)}"
            self.back.value = html("answer", question=self.question)
            self._turned = True

    def _rate(self, rating: Rating) -> None:
        # The second click of a double click must not rate a card that nobody has seen.
        if self.question and self._turned:
            self._deck.rate(self.question, rating)
            self._deal()

    def _more(self) -> None:
        self._deck.new_allowed = NEW_AT_A_TIME
        self._deal()


def cards_panel(topic: str | None, core: bool = False) -> CardsPanel:
    course = course_menu(core)
    panel = CardsPanel(Deck(select(topic, core=core)), course)
    course.observe(lambda change: panel.use(select(topic, core=course.value)), "value")
    return panel
