"""Report how well balanced the interview questions are. It is advice, and fails nothing.

python scripts/bank_report.py
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import mean

from mcp_lab.practice.interview.bank import DIFFICULTIES, KINDS, VERDICTS, Question, all_questions

LETTERS = "ABCD"
LENGTH_RANKS = ("longest", "second longest", "second shortest", "shortest")


@dataclass(frozen=True)
class Measure:
    name: str
    value: float
    least: float
    most: float = float("inf")

    @property
    def on_target(self) -> bool:
        return self.least <= self.value <= self.most

    def __str__(self) -> str:
        mark = " " if self.on_target else "!"
        target = f"{self.least:g} to {self.most:g}"
        if self.most == float("inf"):
            target = f"at least {self.least:g}"
        return f"{mark} {self.name}: {round(self.value, 2):g} (aim for {target})"


def totals(questions: Sequence[Question]) -> Iterator[Measure]:
    yield Measure("Questions", len(questions), least=80)
    kinds = Counter(question.kind for question in questions)
    for kind in KINDS:
        yield Measure(f"Of the kind {kind}", kinds[kind], least=10)
    for topic, count in Counter(question.topic for question in questions).items():
        yield Measure(f"On the topic {topic}", count, least=7)
    difficulties = Counter(question.difficulty for question in questions)
    for difficulty, name in DIFFICULTIES.items():
        yield Measure(f"Of the difficulty {name}", difficulties[difficulty], least=1)


def giveaways(questions: Sequence[Question]) -> Iterator[Measure]:
    """What would let a learner pick the right option without knowing the answer."""
    verdicts = Counter(question.right.id for question in questions if question.kind == "api")
    for verdict in VERDICTS:
        yield Measure(f"% whose verdict is {verdict}", _percent(verdicts, verdict), 1, 55)

    letters: Counter[str] = Counter()
    ranks: Counter[str] = Counter()
    lengths = []
    for question in questions:
        if len(question.options) != len(LETTERS):
            continue
        right = len(question.right.text)
        wrong = [len(option.text) for option in question.options if not option.right]
        longer = [length for length in wrong if length > right]
        letters[LETTERS[question.options.index(question.right)]] += 1
        ranks[LENGTH_RANKS[len(longer)]] += 1
        name = f"{question.id}: the right option's length, as a % of the others' mean"
        lengths.append(Measure(name, 100 * right / mean(wrong), 60, 130))

    for letter in LETTERS:
        yield Measure(f"% whose right option is {letter}", _percent(letters, letter), 15, 35)
    for rank in LENGTH_RANKS:
        yield Measure(f"% whose right option is the {rank}", _percent(ranks, rank), 15, 35)
    yield from (measure for measure in lengths if not measure.on_target)


def _percent(counts: Counter[str], key: str) -> float:
    return 100 * counts[key] / counts.total() if counts else 0


def report(questions: Sequence[Question]) -> str:
    measures = [*totals(questions), *giveaways(questions)]
    missed = [measure for measure in measures if not measure.on_target]
    return "\n".join([*map(str, measures), f"Off target, and marked with !: {len(missed)}"])


if __name__ == "__main__":
    print(report(all_questions()))
