"""The learner's progress through the exercises, lesson by lesson."""

from dataclasses import dataclass

from mcp_lab.notebook.html import render
from mcp_lab.notebook.language import _
from mcp_lab.practice import progress
from mcp_lab.practice.exercises import Exercise, all_exercises


@dataclass(frozen=True, repr=False)
class Overview:
    passed: frozenset[str]

    def _summary(self) -> str:
        done = [each.id for each in all_exercises() if each.id in self.passed]
        summary = _("{count} of {total} exercises passed")
        return summary.format(count=len(done), total=len(all_exercises()))

    def __repr__(self) -> str:
        return self._summary()

    def _repr_html_(self) -> str:
        lessons: dict[str, list[Exercise]] = {}
        for exercise in all_exercises():
            lessons.setdefault(exercise.lesson, []).append(exercise)
        return render(
            "practice/overview.html", summary=self._summary(), lessons=lessons, passed=self.passed
        )

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        """One line in place of an empty table that nobody is there to see.

        That is how lesson 00's output is stored, so it stays true as exercises are added.
        """
        from mcp_lab.host.kernel import person_present

        if self.passed or person_present():
            return {}
        line = _("Run this cell to see every exercise, and which ones you have passed.")
        html = render("practice/overview.html", summary=line, lessons={})
        return {"text/plain": line, "text/html": html}


def course_progress() -> Overview:
    """Which exercises have been passed in this working folder."""
    return Overview(frozenset(progress.load()["passed"]))
