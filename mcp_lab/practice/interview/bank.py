"""The interview questions, read from `questions.toml` in each lesson's folder.

A question is a TOML table whose name is its id. The flashcard schedule is stored under that id, so
it never changes. `ask` must make sense without the options, since recaps and flashcards omit them.
An option is `[text, why]`. In a `bug` question it is `[text, why, old, new]`: the edit that it
proposes, which the tests apply and run. In an `api` question it is `[verdict, why]`, where the
verdict is one of the ids in `VERDICTS`. `spec` is a page of the specification, or a whole address.
A `design` question has an `answer` and `points`, and a `follow_up` with a `follow_up_answer` and
`follow_up_points`.
"""

import hashlib
import tomllib
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Literal
from urllib.parse import urljoin

from mcp_lab import lessons
from mcp_lab.notebook.language import N_, _, translate

SPECIFICATION = "https://modelcontextprotocol.io/specification/"
KINDS = {
    "api": N_("Real or fictional"),
    "choice": N_("Multiple choice"),
    "trace": N_("Read the trace"),
    "bug": N_("Find the bug"),
    "design": N_("Design"),
}
DIFFICULTIES = {1: N_("warm-up"), 2: N_("standard"), 3: N_("hard")}
VERDICTS = {"Real": N_("Real"), "Removed": N_("Removed"), "Fictional": N_("Fictional")}
"""Each verdict's id and its label, in the order that they are offered."""
LAST_CORE_LESSON = "13"


@dataclass(frozen=True)
class Option:
    id: str
    """A verdict's id; otherwise "right", or "wrong-1" and so on, by its place in the file."""
    right: bool
    text: str
    why: str
    old: str = ""
    new: str = ""


@dataclass(frozen=True)
class Step:
    """One turn of a question: what is asked, a model answer, and an open answer's points."""

    ask: str
    answer: str
    points: tuple[str, ...]


@dataclass(frozen=True)
class Question:
    id: str
    notebook: str
    topic: str
    kind: str
    difficulty: int
    spec: str
    ask: str
    options: tuple[Option, ...]
    recap: bool = False
    """Whether its lesson ends with it. That notebook then stores the question and its answer."""
    beyond: bool = False
    """No lesson teaches it. It is filed under the nearest, and is no part of the core course."""
    basis: Literal["behavior", "spec"] = "behavior"
    """A test runs the answer, unless it is a rule or a date that only the specification gives."""
    code: str = ""
    answer: str = ""
    points: tuple[str, ...] = ()
    follow_up: str = ""
    """What the interviewer asks once a design question is answered. It is marked on its own."""
    follow_up_answer: str = ""
    follow_up_points: tuple[str, ...] = ()

    @property
    def lesson(self) -> str:
        return self.notebook[:2]

    @property
    def core(self) -> bool:
        return self.lesson <= LAST_CORE_LESSON and not self.beyond

    @property
    def spec_url(self) -> str:
        return urljoin(SPECIFICATION, self.spec)

    @property
    def right(self) -> Option:
        [option] = [option for option in self.options if option.right]
        return option

    @property
    def model_answer(self) -> str:
        if self.answer:
            return self.answer
        option = self.right.text.removesuffix(".").removesuffix("。")
        return _("{option}. {why}").format(option=option, why=self.right.why)

    @property
    def steps(self) -> list[Step]:
        """The question itself, and then its follow-up if that has points to be marked on."""
        steps = [Step(self.ask, self.model_answer, self.points)]
        if self.follow_up_points:
            steps.append(Step(self.follow_up, self.follow_up_answer, self.follow_up_points))
        return steps

    def translated(self) -> "Question":
        """The question in the learner's language. Its ids, code and order stay as they are."""
        say = partial(translate, catalog=self.lesson)
        # The verdicts are shared by every lesson, so they are in the interface's catalog.
        say_option = _ if self.kind == "api" else say
        options = [
            replace(option, text=say_option(option.text), why=say(option.why))
            for option in self.options
        ]
        return replace(
            self,
            ask=say(self.ask),
            options=tuple(options),
            answer=say(self.answer),
            points=tuple(map(say, self.points)),
            follow_up=say(self.follow_up),
            follow_up_answer=say(self.follow_up_answer),
            follow_up_points=tuple(map(say, self.follow_up_points)),
        )

    def edited(self, option: Option) -> str:
        """The code of a `bug` question, with the change that this option proposes."""
        return self.code.replace(option.old, option.new)


@cache
def all_questions() -> tuple[Question, ...]:
    questions = []
    for lesson, file in lessons.files("questions.toml").items():
        tables = tomllib.loads(file.read_text(encoding="utf-8"))
        shared = {"notebook": lessons.find_lesson(lesson).stem, "topic": tables.pop("topic")}
        questions += [_question(name, shared | table) for name, table in tables.items()]
    return tuple(questions)


def _question(name: str, fields: dict[str, Any]) -> Question:
    wrong = enumerate(fields.pop("wrong", []), 1)
    options = [Option(f"wrong-{number}", False, *entry) for number, entry in wrong]
    if "right" in fields:
        options.append(Option("right", True, *fields.pop("right")))
    if fields["kind"] == "api":
        given = {option.text: option for option in options}
        options = [replace(given[each], id=each, text=label) for each, label in VERDICTS.items()]
    else:
        # An order that says nothing about the answer, and is the same in every run and language.
        options.sort(key=lambda option: hashlib.sha256(f"{name}/{option.id}".encode()).digest())
    for key in ("points", "follow_up_points"):
        fields[key] = tuple(fields.get(key, ()))
    return Question(id=name, options=tuple(options), **fields)


def lesson_title(notebook: str) -> str:
    """A lesson's heading, such as "05 · Sampling"."""
    opening = translate(lessons.cells(notebook)[0][1], notebook[:2])
    return opening.partition("\n")[0].lstrip("# ")


def topics(*, core: bool = False) -> list[str]:
    """The topics in course order. `core` keeps to those with a question in the core course."""
    questions = [question for question in all_questions() if question.core or not core]
    return list(dict.fromkeys(question.topic for question in questions))


def select(
    topic: str | None = None, kind: str | None = None, *, core: bool = False
) -> list[Question]:
    """The questions of a topic and a kind, in course order and in the learner's language.

    `None` stands for any. `core` keeps to the core course.
    """
    topic, kind = as_known(topic, kind)
    found = []
    for question in all_questions():
        if core and not question.core:
            continue
        if topic in (None, question.topic) and kind in (None, question.kind):
            found.append(question.translated())
    return found


def as_known(topic: str | None, kind: str | None) -> tuple[str | None, str | None]:
    """A topic and a kind as the bank spells them."""
    return _one_of(topic, topics(), "topic"), _one_of(kind, list(KINDS), "kind")


def _one_of(typed: str | None, known: list[str], what: str) -> str | None:
    name = None if typed is None else str(typed).strip().casefold()
    if name is not None and name not in known:
        raise ValueError(f"There is no {what} {typed!r}. Choose from: {', '.join(known)}.")
    return name
