"""A run through some questions, against a clock or not, and the report at its end."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import uuid4

from mcp_lab.practice.interview.bank import Option, Question, Step


@dataclass(frozen=True)
class Mark:
    question: Question
    score: float
    """From 0 to 1. An open answer scores the share that it made of both steps' points."""


@dataclass(frozen=True)
class Report:
    marks: tuple[Mark, ...]
    unreached: int
    """How many questions the clock left unasked. Each scores 0."""
    follow_up_unreached: bool = False
    """Whether the clock ran out between the last question and its follow-up."""

    @property
    def score(self) -> float:
        return sum(mark.score for mark in self.marks)

    @property
    def out_of(self) -> int:
        return len(self.marks) + self.unreached

    @property
    def by_topic(self) -> list[tuple[str, float, int]]:
        """Each topic that came up, with its score and its number of questions, weakest first."""
        scores = defaultdict(list)
        for mark in self.marks:
            scores[mark.question.topic].append(mark.score)
        weakest_first = sorted(scores, key=lambda topic: (_average(scores[topic]), topic))
        return [(topic, sum(scores[topic]), len(scores[topic])) for topic in weakest_first]

    @property
    def reread(self) -> list[tuple[str, list[Mark]]]:
        """The notebooks where marks were lost, and on which questions, costliest first."""
        missed = defaultdict(list)
        for mark in self.marks:
            if mark.score < 1 and not mark.question.beyond:
                missed[mark.question.notebook].append(mark)
        costliest_first = sorted(missed, key=lambda notebook: (-_lost(missed[notebook]), notebook))
        return [(notebook, missed[notebook]) for notebook in costliest_first]

    @property
    def beyond(self) -> list[Mark]:
        """The marks that were lost on what no lesson teaches, so that rereading would not help."""
        return [mark for mark in self.marks if mark.score < 1 and mark.question.beyond]


def _average(scores: list[float]) -> float:
    return sum(scores) / len(scores)


def _lost(marks: list[Mark]) -> float:
    return sum(1 - mark.score for mark in marks)


class Quiz:
    """Alternates between asking and explaining. The clock runs only while it is asking.

    A design question takes two such steps, the second for its follow-up.
    """

    def __init__(
        self,
        questions: Sequence[Question],
        seconds: float = float("inf"),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.id = uuid4().hex
        self.questions = questions
        self.phase: Literal["asking", "explaining", "over"] = "asking" if questions else "over"
        self.place = 0
        """The index of the question that is being asked or explained."""
        self.following_up = False
        self.chosen: Option | None = None
        self._made: list[list[int]] = []
        """For each question that has been answered, the points made in each of its steps."""
        self._seconds, self._clock, self._asked_at = seconds, clock, clock()

    @property
    def question(self) -> Question:
        return self.questions[self.place]

    @property
    def step(self) -> Step:
        return self.question.steps[1 if self.following_up else 0]

    @property
    def answered(self) -> int:
        return len(self._made)

    @property
    def follow_up_is_next(self) -> bool:
        return not self.following_up and len(self.question.steps) > 1

    @property
    def nothing_left_to_ask(self) -> bool:
        """Whether the run has its result, though the last explanation may still be showing."""
        if self.phase != "explaining":
            return self.phase == "over"
        more = self.follow_up_is_next or self.answered < len(self.questions)
        return not (more and self._seconds)

    @property
    def seconds_left(self) -> float:
        running = self._clock() - self._asked_at if self.phase == "asking" else 0
        return max(0, self._seconds - running)

    def answer(self, option: Option | None = None) -> None:
        """Close the step. `None` passes, or ends an open answer. A late choice is a pass."""
        if self.phase != "asking":
            return
        self._seconds = self.seconds_left
        self.chosen = option if self._seconds else None
        self.phase = "explaining"
        if not self.following_up:
            self._made.append([])
        self._made[-1].append(1 if self.chosen and self.chosen.right else 0)

    def mark(self, points_made: int) -> None:
        """Say how many of its points the open answer that is being explained has made."""
        if self.phase == "explaining" and self.step.points:
            self._made[-1][-1] = points_made

    def advance(self) -> None:
        """Leave the explanation, for the follow-up or the next question if there is time."""
        if self.phase != "explaining":
            return
        if self.nothing_left_to_ask:
            self.phase = "over"
            return
        self.following_up = self.follow_up_is_next
        if not self.following_up:
            self.place += 1
        self.phase, self._asked_at = "asking", self._clock()

    def finish(self) -> None:
        """Stop early. Only what has been answered is scored."""
        self._seconds = self.seconds_left
        self.phase = "over"

    def report(self) -> Report:
        """The score so far. What was never asked counts against it only if time has run out."""
        timed_out = not self.seconds_left
        marks = []
        for question, made in zip(self.questions, self._made, strict=False):
            steps = question.steps if timed_out else question.steps[: len(made)]
            possible = sum(len(step.points) for step in steps) or 1  # a choice is one point
            marks.append(Mark(question, sum(made) / possible))
        if not timed_out:
            return Report(tuple(marks), 0)
        return Report(tuple(marks), len(self.questions) - len(marks), self.follow_up_is_next)
