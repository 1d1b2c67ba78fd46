"""Practice and the mock interview as live widgets. Buttons drive them, so no cell ever waits."""

import asyncio
import math
import random
from collections.abc import Callable
from functools import partial

import ipywidgets as widgets

from mcp_lab.notebook.language import _
from mcp_lab.practice.interview import bank, results
from mcp_lab.practice.interview.controls import button, course_menu, frame, menu, show_if
from mcp_lab.practice.interview.quiz import Quiz, Report, draw_interview
from mcp_lab.practice.interview.views import LETTERS, html
from mcp_lab.practice.progress import ProgressError


class QuizPanel:
    def __init__(
        self,
        new_quiz: Callable[[], Quiz],
        intro: str,
        *settings: widgets.Widget,
        save: Callable[[Report], None] | None = None,
    ) -> None:
        self._new_quiz, self._save = new_quiz, save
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
        self.notes = widgets.Textarea(
            description=_("Your answer"),
            placeholder=_("Say it aloud, or jot it down here."),
            rows=4,
            layout={"width": "auto"},
        )
        self.feedback = widgets.HTML()
        most_points = max(len(question.points) for question in bank.all_questions())
        self.points = [widgets.Checkbox(indent=False) for point in range(most_points)]
        self.reveal = button(_("Pass"), self._answer)
        self.next = button(_("Next"), self._advance, primary=True)
        self.start = button(_("Start"), self._start, primary=True)
        self.widget = frame(
            widgets.VBox(settings),
            widgets.HBox([self.aside, self.switch]),
            self.status,
            self._heading,
            *self._rows,
            self.notes,
            self.feedback,
            *self.points,
            widgets.HBox([self.reveal, self.next, self.start]),
        )
        for setting in settings:
            setting.observe(self._offer_to_switch, "value")
        self.say("")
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
            self._finish()
        else:
            question = self.quiz.question
            self.question.value = html("ask", question=question)
            for row, option in zip(self._rows, question.options, strict=False):
                row.children[1].value = html("text", words=option.text)
            self.notes.value = ""
            self.reveal.description = _("Pass") if question.options else _("Show the answer")
            self._lay_out()
            # Not an option: a second press of the key that led here would choose it unread.
            if question.options:
                self._heading.focus()
            else:
                self.notes.focus()

    def _finish(self) -> None:
        report = self.quiz.report()
        self.say("")
        try:
            if self._save:
                self._save(report)
        except ProgressError as error:
            self.say(
                html("text", words=_("This result was not saved. {error}").format(error=error))
            )
        self.question.value = html("report", report=report)
        self._lay_out()
        self._heading.focus()

    def _choose(self, index: int) -> None:
        if self.quiz.phase == "asking" and index < len(self.quiz.question.options):
            self._answer(self.quiz.question.options[index])

    def _answer(self, option: bank.Option | None = None) -> None:
        if self.quiz.phase != "asking":
            return
        self.quiz.answer(option)
        self.feedback.value = html("feedback", quiz=self.quiz)
        for box in self.points:
            box.value = False
        for box, point in zip(self.points, self.quiz.question.points, strict=False):
            box.description = point.replace("`", "")
        self._lay_out()
        # When the clock ends a question, the person may be typing, here or in another cell.
        if self.quiz.seconds_left:
            first = self.points[0] if self.quiz.question.points else self.next
            first.focus()

    def _advance(self) -> None:
        if self.quiz.phase == "explaining":
            self.quiz.advance(sum(box.value for box in self.points))
            self._ask()

    def _lay_out(self) -> None:
        asking, explaining = self.quiz.phase == "asking", self.quiz.phase == "explaining"
        question = self.quiz.question if asking or explaining else None
        for n, row in enumerate(self._rows):
            show_if(question and asking and n < len(question.options), row)
        for n, box in enumerate(self.points):
            show_if(question and explaining and n < len(question.points), box)
        show_if(question and question.points, self.notes)
        show_if(asking, self.reveal)
        show_if(explaining, self.feedback, self.next)
        show_if(question, self.status)
        show_if(not question, self.start)
        self.start.description = _("Start again") if self.quiz.marks else _("Start")
        self._show_status()

    def _show_status(self) -> None:
        """Show the place and the time left, and keep the clock ticking while it runs."""
        if self._timer:
            self._timer.cancel()
        quiz, left = self.quiz, self.quiz.seconds_left
        status = _("Question {number} of {total}")
        status = status.format(number=len(quiz.marks) + 1, total=len(quiz.questions))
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


def practice_panel(topic: str | None, kind: str | None, core: bool = False) -> QuizPanel:
    topic, kind = bank.as_known(topic, kind)
    topics = [(_("Every topic"), "")]
    topics += [(_(name).capitalize(), name) for name in bank.topics()]
    kinds = [(_("Every kind"), "")]
    kinds += [(_(label), name) for name, label in bank.KINDS.items()]
    topic_menu = menu(_("Topic"), topics, topic or "")
    kind_menu = menu(_("Kind"), kinds, kind or "")
    course = course_menu(core)

    def new_quiz() -> Quiz:
        questions = bank.select(
            topic_menu.value or None, kind_menu.value or None, core=course.value
        )
        return Quiz(random.sample(questions, len(questions)))

    intro = _("Choose what to practice. There is no clock.")
    return QuizPanel(new_quiz, intro, course, topic_menu, kind_menu)


def interview_panel(questions: int, minutes: float, core: bool = False) -> QuizPanel:
    course = course_menu(core)

    def new_quiz() -> Quiz:
        count = min(questions, len(bank.select(core=course.value)))
        return Quiz(draw_interview(count, random.Random(), core=course.value), minutes * 60)

    intro = _(
        "Questions: {questions}. Minutes: {minutes:g}."
        " The clock stops while you read an explanation."
    ).format(questions=questions, minutes=minutes)
    panel = QuizPanel(new_quiz, intro, course, save=results.save)
    try:
        if last := results.latest():
            panel.say(html("last_result", result=last))
    except ProgressError as error:
        panel.say(html("text", words=str(error)))
    return panel
