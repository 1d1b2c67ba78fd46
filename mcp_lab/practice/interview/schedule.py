"""When each flashcard comes back: FSRS, with its cards kept in the learner's progress."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from fsrs import Card, Rating, Scheduler

from mcp_lab.notebook.language import _
from mcp_lab.practice import progress
from mcp_lab.practice.interview.bank import Question

NEW_AT_A_TIME = 10
# Without fuzzing, a button can promise the exact wait that it leads to.
SCHEDULER = Scheduler(enable_fuzzing=False)


class Deck:
    """Reads the file for every step, so that two open decks never undo each other's reviews."""

    def __init__(
        self,
        questions: Sequence[Question],
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.questions, self._now = questions, now
        self.new_allowed = NEW_AT_A_TIME

    def due(self) -> list[Question]:
        """The cards to review, most overdue first."""
        return [question for when, question in self._scheduled() if when <= self._now()]

    def unseen(self) -> list[Question]:
        stored = progress.load()["cards"]
        return [question for question in self.questions if question.id not in stored]

    def next_question(self) -> Question | None:
        waiting = self.due() + self.unseen()[: self.new_allowed]
        return waiting[0] if waiting else None

    def next_review_in(self) -> timedelta | None:
        times = [when for when, question in self._scheduled()]
        return min(times) - self._now() if times else None

    def waits(self, question: Question) -> dict[Rating, timedelta]:
        """How long the card would stay away after each rating."""
        card, now = _card(progress.load()["cards"], question), self._now()
        return {rating: SCHEDULER.review_card(card, rating, now)[0].due - now for rating in Rating}

    def rate(self, question: Question, rating: Rating) -> None:
        with progress.update() as stored:
            was_new = question.id not in stored["cards"]
            card, _ = SCHEDULER.review_card(_card(stored["cards"], question), rating, self._now())
            stored["cards"][question.id] = card.to_dict()
        if was_new and self.new_allowed > 0:
            self.new_allowed -= 1

    def _scheduled(self) -> list[tuple[datetime, Question]]:
        stored = progress.load()["cards"]
        seen = [(_card(stored, q).due, q) for q in self.questions if q.id in stored]
        return sorted(seen, key=lambda pair: pair[0])


def _card(stored: dict[str, Any], question: Question) -> Card:
    if question.id not in stored:
        return Card()
    try:
        return Card.from_dict(stored[question.id])
    except (KeyError, TypeError, ValueError) as error:
        raise progress.ProgressError(
            f'The card "{question.id}" in {progress.path()} is damaged. Delete that entry.'
        ) from error


def in_words(wait: timedelta) -> str:
    """A wait, rounded to minutes, hours or days."""
    minutes = max(1, round(wait.total_seconds() / 60))
    if minutes < 60:
        count, one, many = minutes, _("1 minute"), _("{} minutes")
    elif minutes < 1440:
        count, one, many = round(minutes / 60), _("1 hour"), _("{} hours")
    else:
        count, one, many = round(minutes / 1440), _("1 day"), _("{} days")
    return one if count == 1 else many.format(count)
