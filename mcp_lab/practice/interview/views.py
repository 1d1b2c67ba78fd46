"""Questions, explanations and reports as HTML and as plain text."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from mcp_lab.notebook.html import render
from mcp_lab.notebook.language import _
from mcp_lab.practice.interview.bank import DIFFICULTIES, KINDS, Question, lesson_title
from mcp_lab.practice.interview.traces import trace

LETTERS = "ABCD"


def html(part: str, /, **values: object) -> str:
    """Render one of the macros of parts.html."""
    return render(
        "practice/interview/part.html",
        part=part,
        values=values,
        letters=LETTERS,
        label=label,
        fix=fix,
        lesson_title=lesson_title,
        diagram=lambda question: Markup(trace(question.id)._repr_html_()),
    )


def label(question: Question) -> str:
    parts = KINDS[question.kind], question.topic, DIFFICULTIES[question.difficulty]
    return " · ".join(map(_, parts))


def fix(question: Question) -> str:
    """The right option's change to the code, as the lines of a diff."""
    before, after = question.code.splitlines(), question.edited(question.right).splitlines()
    lines = list(difflib.unified_diff(before, after, n=1, lineterm=""))[2:]  # no file names
    return "\n".join(line for line in lines if not line.startswith("@@"))


@dataclass(frozen=True, repr=False)
class Sheet:
    """Questions with their answers folded away, which need no kernel to be of use."""

    questions: Sequence[Question]
    heading: str = ""
    options: bool = True

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self.heading, *map(self._text, self.questions)]))

    def _text(self, question: Question) -> str:
        shown = repr(trace(question.id)) if question.kind == "trace" else question.code.rstrip()
        options = question.options if self.options else ()
        lines = [f"  {LETTERS[n]}. {option.text}" for n, option in enumerate(options)]
        parts = [f"Q: {question.ask}", shown, *lines, f"Answer: {question.model_answer}"]
        if question.follow_up_answer:
            parts += [f"Follow-up: {question.follow_up}", f"Answer: {question.follow_up_answer}"]
        return "\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        return html("sheet", sheet=self)
