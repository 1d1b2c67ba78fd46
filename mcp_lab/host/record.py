"""What stays in the notebook when a panel has been answered."""

from dataclasses import dataclass
from typing import Literal

from mcp_lab.host.fields import Field, shown
from mcp_lab.host.questions import Answer, Question, label
from mcp_lab.notebook.html import render, visible
from mcp_lab.notebook.language import _

How = Literal["person", "script", "nobody", "blocked", "withdrawn", "lost"]


@dataclass(frozen=True, repr=False)
class Record:
    question: Question
    answer: Answer | None
    how: How
    advice: str = ""

    @property
    def consented(self) -> bool:
        return self.answer is not None and self.answer.button == self.question.yes

    @property
    def decision(self) -> str:
        button = label(self.answer.button if self.answer else self.question.silence)
        edited = any(self._edited(field) for field in self.question.fields)
        return {
            ("person", False): _("{button}, pressed by you"),
            ("person", True): _("{button} with edits, pressed by you"),
            ("script", False): _("{button}, pressed by the lesson's script"),
            ("script", True): _("{button} with edits, pressed by the lesson's script"),
            ("nobody", False): _("Counted as {button}: nobody was there to answer"),
            ("blocked", False): _("Counted as {button}: you could not be asked"),
            ("withdrawn", False): _(
                "Counted as {button}: the request was withdrawn or interrupted"
            ),
            ("lost", False): _("Counted as {button}: it was left unanswered"),
        }[self.how, edited].format(button=button)

    def _value(self, field: Field) -> object:
        if self.answer is None or not self.consented or field.shape == "fixed":
            return field.default
        return self.answer.values.get(field.name)

    def _edited(self, field: Field) -> bool:
        return self.question.kind != "form" and self._value(field) != field.default

    def __repr__(self) -> str:
        return visible(f"{self.question.title} [{self.decision}] {self.advice}".strip())

    def _repr_html_(self) -> str:
        # A form that was turned down sent nothing, so it has no values to show.
        sent_nothing = self.question.kind == "form" and not self.consented
        fields = () if sent_nothing else self.question.fields
        rows = []
        for field in fields:
            if text := shown(field, self._value(field)):
                rows.append((field, text))
        return render("host/record.html", record=self, rows=rows)
