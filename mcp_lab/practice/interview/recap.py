"""The interview questions that a lesson ends with."""

from dataclasses import dataclass

from mcp_lab.notebook.html import render
from mcp_lab.practice.interview.bank import Question, all_questions


@dataclass(frozen=True, repr=False)
class Recap:
    questions: tuple[Question, ...]

    def __repr__(self) -> str:
        pairs = []
        for question in self.questions:
            pairs += [f"Q: {step.ask}\nA: {step.answer}" for step in question.steps]
        return "\n\n".join(pairs)

    def _repr_html_(self) -> str:
        return render("practice/interview/recap.html", questions=self.questions)


def recap(lesson: str) -> Recap:
    """The questions of a lesson such as "05", each with its answer folded away."""
    number = str(lesson).strip().zfill(2)
    marked = [question for question in all_questions() if question.recap]
    questions = tuple(each.translated() for each in marked if each.lesson == number)
    if not questions:
        known = ", ".join(dict.fromkeys(f'"{question.lesson}"' for question in marked))
        raise LookupError(f"There is no recap for lesson {lesson!r}. Choose from: {known}.")
    return Recap(questions)
