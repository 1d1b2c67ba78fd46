"""A run of questions as a live widget. Buttons drive it, so no cell ever waits."""

import asyncio
import math
from collections.abc import Callable
from functools import partial

import ipywidgets as widgets

from mcp_lab.notebook.language import _
from mcp_lab.practice.interview import bank, results
from mcp_lab.practice.interview.controls import button, frame, show_if
from mcp_lab.practice.interview.quiz import Quiz
from mcp_lab.practice.interview.views import LETTERS, html
from mcp_lab.practice.progress import ProgressError


class QuizPanel:
    """A run that is `kept_as` some kind of result is stored. Any other can be finished early.

    With `in_writing`, a model answer shows only once the learner has written their own.
    """

    def __init__(
        self,
        new_quiz: Callable[[], Quiz],
        intro: str,
        *settings: widgets.Widget,
        kept_as: results.Kind | None = None,
        in_writing: bool = False,
    ) -> None:
        self._new_quiz, self._kept_as, self._in_writing = new_quiz, kept_as, in_writing
        self._timer: asyncio.TimerHandle | None = None
        self.quiz = Quiz([])
        self.status = widgets.Label()
        self.question = widgets.HTML(html("text", words=intro))
        # An HTML widget cannot take the focus, and a box can, with the help of panel_script.js.
        self._heading = widgets.VBox([self.question]).add_class("focusable")
        self.aside = widgets.HTML()
        self.switch = button(_("Start over"), self._restart)
        self.choices = [button(name, partial(self._choose, n)) for n, name in enumerate(LETTERS)]
        for choice in self.choices:
            choice.layout.width = "40px"
        self._rows = [widgets.HBox([choice, widgets.HTML()]) for choice in self.choices]
        invitation = _("Say it aloud, or jot it down here.")
        self.notes = widgets.Textarea(
            description=_("Your answer"),
            placeholder=_("Write your answer here.") if in_writing else invitation,
            rows=10 if in_writing else 4,
            layout={"width": "auto"},
        )
        self.notes.observe(self._take_late_words, "value")
        self.feedback = widgets.HTML()
        most_points = max(
            max(len(question.points), len(question.follow_up_points))
            for question in bank.all_questions()
        )
        self.points = [widgets.Checkbox(indent=False) for point in range(most_points)]
        for box in self.points:
            box.observe(self._mark, "value")
        self._markable = False
        self.reveal = button(_("Pass"), self._reveal)
        self.next = button(_("Next"), self._advance, primary=True)
        self.start = button(_("Start"), self._start, primary=True)
        self.finish = button(_("Finish now"), self._finish_early)
        self.history = widgets.HTML()
        self.widget = frame(
            widgets.VBox(settings),
            widgets.HBox([self.aside, self.switch]),
            self.status,
            self._heading,
            *self._rows,
            self.notes,
            self.feedback,
            *self.points,
            widgets.HBox([self.reveal, self.next, self.start, self.finish]),
            self.history,
        )
        for setting in settings:
            setting.observe(self._offer_to_switch, "value")
        self.say("")
        self._read_history()
        self._lay_out()

    def say(self, aside: str, *, switch: bool = False) -> None:
        """Show some HTML above the question, until the next run starts."""
        self.aside.value = aside
        show_if(aside, self.aside)
        show_if(switch, self.switch)

    def _offer_to_switch(self, change: object) -> None:
        if self.quiz.phase != "over":
            words = _("Your choice applies to the next run. Finish this one, or give it up:")
            self.say(html("text", words=words), switch=True)

    def _reset(self, message: str) -> None:
        self.quiz = Quiz([])
        self.question.value = html("text", words=message)
        self._lay_out()

    def _start(self) -> None:
        if self.quiz.phase == "over":
            self._restart()

    def _restart(self) -> None:
        self.say("")
        self.quiz = self._new_quiz()
        self._ask()

    def _ask(self) -> None:
        if not self.quiz.questions:
            self._reset(
                _("No question fits. Choose another topic or kind, or set Lessons to Everything.")
            )
        elif self.quiz.phase == "over":
            self._show_report()
        else:
            question = self.quiz.question
            part = "ask_follow_up" if self.quiz.following_up else "ask"
            self.question.value = html(part, question=question)
            for row, option in zip(self._rows, question.options, strict=False):
                row.children[1].value = html("text", words=option.text)
            self.notes.value = self.feedback.value = ""
            for box in self.points:
                box.value = False
            self.reveal.description = _("Pass") if question.options else _("Show the answer")
            self._lay_out()
            # Not an option: a second press of the key that led here would choose it unread.
            if question.options:
                self._heading.focus()
            else:
                self.notes.focus()

    def _finish_early(self) -> None:
        if self.quiz.phase != "over" and self.quiz.answered:
            self.quiz.finish()
            self._show_report()

    def _show_report(self) -> None:
        self.say("")
        self._store()
        self._read_history(reread=False)
        self.question.value = html("report", report=self.quiz.report())
        self._lay_out()
        self._heading.focus()

    def _store(self) -> None:
        """Store the result as soon as there is one, since nobody may be there to press Next."""
        if self._kept_as and self.quiz.nothing_left_to_ask:
            try:
                results.save(self.quiz, self._kept_as)
            except ProgressError as error:
                words = _("This result was not saved. {error}").format(error=error)
                self.say(html("text", words=words))

    def _read_history(self, reread: bool = True) -> None:
        if self._kept_as:
            try:
                history = results.history(self._kept_as)
                self.history.value = html("history", history=history, reread=reread)
            except ProgressError as error:
                self.history.value = html("text", words=str(error))

    def _choose(self, index: int) -> None:
        if self.quiz.phase == "asking" and index < len(self.quiz.question.options):
            self._answer(self.quiz.question.options[index])

    def _reveal(self) -> None:
        if self.quiz.phase != "asking":
            return
        if self._in_writing and not self.notes.value.strip():
            words = _("Write your answer first. If you are stuck, write what you would ask.")
            self.feedback.value = html("alert", words=words)
            self._lay_out()
            self.notes.focus()
        else:
            self._answer()

    def _answer(self, option: bank.Option | None = None) -> None:
        if self.quiz.phase != "asking":
            return
        self.quiz.answer(option)
        self._store()
        self._explain()
        for box, point in zip(self.points, self.quiz.step.points, strict=False):
            box.description = point.replace("`", "")
        self._lay_out()
        # When the clock ends a question, the person may be typing, here or in another cell.
        if self.quiz.seconds_left:
            first = self.points[0] if self._markable else self.next
            first.focus()

    def _explain(self) -> None:
        written = self.notes.value.strip()
        self._markable = bool(self.quiz.step.points and (written or not self._in_writing))
        self.feedback.value = html(
            "feedback", quiz=self.quiz, written=written, markable=self._markable
        )

    def _take_late_words(self, change: object) -> None:
        """The last keystrokes can arrive after the click. Those after the clock do not count."""
        if self.quiz.phase == "explaining" and self.quiz.seconds_left:
            self._explain()

    def _mark(self, change: object) -> None:
        if self.quiz.phase == "explaining" and self._markable:
            boxes = self.points[: len(self.quiz.step.points)]
            self.quiz.mark(sum(box.value for box in boxes))
            self._store()

    def _advance(self) -> None:
        if self.quiz.phase == "explaining":
            self.quiz.advance()
            self._ask()

    def _lay_out(self) -> None:
        quiz = self.quiz
        asking, explaining = quiz.phase == "asking", quiz.phase == "explaining"
        running = asking or explaining
        for n, row in enumerate(self._rows):
            show_if(asking and n < len(quiz.question.options), row)
        for n, box in enumerate(self.points):
            show_if(explaining and self._markable and n < len(quiz.step.points), box)
        # The clock never takes the box away: keys typed outside it are JupyterLab's shortcuts.
        show_if(running and quiz.step.points and (asking or not quiz.seconds_left), self.notes)
        show_if(asking, self.reveal)
        show_if(running and self.feedback.value, self.feedback)
        show_if(explaining, self.next)
        show_if(running and quiz.answered and not self._kept_as, self.finish)
        show_if(running, self.status)
        show_if(not running, self.start)
        show_if(not running and self._kept_as, self.history)
        self.start.description = _("Start again") if quiz.answered else _("Start")
        self._show_status()

    def _show_status(self) -> None:
        """Show the place and the time left, and keep the clock ticking while it runs."""
        if self._timer:
            self._timer.cancel()
        quiz, left = self.quiz, self.quiz.seconds_left
        status = _("Question {number} of {total}")
        status = status.format(number=quiz.place + 1, total=len(quiz.questions))
        if math.isfinite(left):
            minutes, seconds = divmod(math.ceil(left), 60)
            clock = _("{} left (paused)") if left and quiz.phase != "asking" else _("{} left")
            status += " · " + clock.format(f"{minutes}:{seconds:02}")
            if quiz.phase == "asking":
                self._timer = asyncio.get_running_loop().call_later(min(1, left), self._tick)
        self.status.value = status

    def _tick(self) -> None:
        if self.quiz.seconds_left:
            self._show_status()
        else:
            self._answer()
