"""Which questions a mock interview or a design round asks."""

import itertools
import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache

from mcp_lab import lessons
from mcp_lab.practice.interview.bank import Question, select

QUESTIONS_PER_DESIGN = 6
INTERVIEW_LESSON = "13"


@cache
def worked_examples() -> frozenset[str]:
    """The ids of the questions that the interview lesson shows with their answers."""
    found = []
    for kind, source in lessons.cells(INTERVIEW_LESSON):
        if kind == "code":
            found += re.findall(r'\bquestion\("([^"]+)"\)', source)
    return frozenset(found)


def draw_interview(
    count: int, rng: random.Random, *, core: bool = False, last: Collection[str] = ()
) -> list[Question]:
    """Questions spread evenly over the topics, easiest first, with design questions to finish.

    `last` holds the ids that the previous run asked.
    """
    return _draw(select(core=core), count, rng, last)


def draw_design_round(
    count: int, rng: random.Random, *, core: bool = False, last: Collection[str] = ()
) -> list[Question]:
    """Design questions, each on another topic while there are topics left, easiest first."""
    return _draw(select(kind="design", core=core), count, rng, last)


def _draw(
    questions: list[Question], count: int, rng: random.Random, last: Collection[str]
) -> list[Question]:
    if not isinstance(count, int) or not 1 <= count <= len(questions):
        raise ValueError(f"An interview has from 1 to {len(questions)} questions.")
    by_topic = defaultdict(list)
    for question in _least_familiar(questions, count, rng, last):
        by_topic[question.topic].append(question)
    piles = list(by_topic.values())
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


def _least_familiar(
    questions: list[Question], count: int, rng: random.Random, last: Collection[str]
) -> list[Question]:
    """The fresh questions, shuffled. The last run's, then the examples, make up any shortfall."""
    fresh, repeats, examples = [], [], []
    for question in rng.sample(questions, len(questions)):
        if question.id in worked_examples():
            examples.append(question)
        elif question.id in last:
            repeats.append(question)
        else:
            fresh.append(question)
    if len(fresh) >= count:
        return fresh
    return (fresh + repeats + examples)[:count]
