"""A run through some questions, against a clock or not, and the report at its end."""

import itertools
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from mcp_lab.practice.interview.bank import Option, Question, select, topics

QUESTIONS_PER_DESIGN = 6


@dataclass(frozen=True)
class Mark:
    question: Question
    score: float
    """From 0 to 1. An open answer scores the share of its points that it made."""


@dataclass(frozen=True)
class Report:
    marks: tuple[Mark, ...]
    unreached: int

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
    """Alternates between asking and explaining. The clock runs only while it is asking."""

    def __init__(
        self,
        questions: Sequence[Question],
        seconds: float = float("inf"),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.questions = questions
        self.phase: Literal["asking", "explaining", "over"] = "asking" if questions else "over"
        self.marks: list[Mark] = []
        self.chosen: Option | None = None
        self._seconds, self._clock, self._asked_at = seconds, clock, clock()

    @property
    def question(self) -> Question:
        return self.questions[len(self.marks)]

    @property
    def seconds_left(self) -> float:
        running = self._clock() - self._asked_at if self.phase == "asking" else 0
        return max(0, self._seconds - running)

    def answer(self, option: Option | None = None) -> None:
        """Close the question. `None` passes, or ends an open answer. A late choice is a pass."""
        if self.phase == "asking":
            self._seconds = self.seconds_left
            self.chosen = option if self._seconds else None
            self.phase = "explaining"

    def advance(self, points_made: int = 0) -> None:
        """Mark the question that was just explained, and ask the next if there is time."""
        if self.phase != "explaining":
            return
        if self.question.points:
            score = points_made / len(self.question.points)
        else:
            score = 1 if self.chosen and self.chosen.right else 0
        self.marks.append(Mark(self.question, score))
        more = len(self.marks) < len(self.questions) and self._seconds > 0
        self.phase = "asking" if more else "over"
        self._asked_at = self._clock()

    def report(self) -> Report:
        return Report(tuple(self.marks), len(self.questions) - len(self.marks))


def draw_interview(count: int, rng: random.Random, *, core: bool = False) -> list[Question]:
    """Questions spread evenly over the topics, easiest first, with design questions to finish."""
    most = len(select(core=core))
    if not isinstance(count, int) or not 1 <= count <= most:
        raise ValueError(f"An interview has from 1 to {most} questions.")
    piles = []  # one for each topic
    for topic in topics():
        questions = select(topic, core=core)
        if questions:
            piles.append(rng.sample(questions, len(questions)))
    rng.shuffle(piles)
    drawn: list[Question] = []
    kinds: Counter[str] = Counter()

    def surplus(question: Question) -> float:
        # Open answers are slow, so they get a fixed share. The other kinds take turns.
        if question.kind == "design":
            return -1 if kinds["design"] < count // QUESTIONS_PER_DESIGN else float("inf")
        return kinds[question.kind] / (2 if question.kind == "choice" else 1)

    turns = itertools.cycle(piles)
    while len(drawn) < count:
        pile = next(turns)
        if pile:
            question = min(pile, key=surplus)
            pile.remove(question)
            drawn.append(question)
            kinds[question.kind] += 1
    return sorted(drawn, key=lambda question: (question.kind == "design", question.difficulty))
