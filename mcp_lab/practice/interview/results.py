"""The results of mock interviews and design rounds, kept in the learner's progress."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from mcp_lab import lessons
from mcp_lab.practice import progress
from mcp_lab.practice.interview.bank import lesson_title
from mcp_lab.practice.interview.quiz import Quiz

Kind = Literal["mock", "design"]


@dataclass(frozen=True)
class Result:
    kind: str
    finished: str
    score: float
    out_of: int
    reread: list[str]
    """The notebooks where marks were lost, costliest first."""
    asked: list[str]
    unasked: int
    follow_up_unasked: bool

    @property
    def day(self) -> str:
        return self.finished.partition("T")[0]

    @property
    def titles(self) -> dict[str, str]:
        """The title of each notebook to reread, in the reader's language."""
        titles = {}
        for notebook in self.reread:
            try:
                titles[notebook] = lesson_title(notebook)
            except lessons.CourseError:  # an instructor's lesson, which this folder lacks
                titles[notebook] = notebook
        return titles


@dataclass(frozen=True)
class History:
    results: list[Result]
    """Newest first."""
    damaged: list[int]
    """The places, counted from 1, of the stored entries that cannot be read."""


def save(quiz: Quiz, kind: Kind) -> None:
    """Store a run's result. Saving the same run again replaces its entry."""
    report = quiz.report()
    reread = []
    for notebook, marks in report.reread:
        missed = [mark.question.id for mark in marks]
        # Format 1 requires a "title". It gets the notebook's name, which is in no one language.
        reread.append({"notebook": notebook, "title": notebook, "questions": missed})
    entry = {
        "id": quiz.id,
        "kind": kind,
        "finished": datetime.now(UTC).astimezone().isoformat(timespec="seconds"),
        "score": round(report.score, 2),
        "out_of": report.out_of,
        "reread": reread,
        "asked": [mark.question.id for mark in report.marks],
        "unasked": report.unreached,
        "follow_up_unasked": report.follow_up_unreached,
    }
    with progress.update() as stored:
        entries = stored.setdefault("interviews", [])
        for earlier in entries:
            if isinstance(earlier, dict) and earlier.get("id") == quiz.id:
                earlier.update(entry, finished=earlier.get("finished", entry["finished"]))
                break
        else:
            entries.append(entry)


def history(kind: Kind) -> History:
    results, damaged = [], []
    for place, entry in enumerate(progress.load().get("interviews", []), 1):
        try:
            result = _read(entry)
        except (KeyError, TypeError, ValueError):
            damaged.append(place)
        else:
            if result.kind == kind:
                results.append(result)
    return History(results[::-1], damaged)


def last_asked(kind: Kind) -> list[str]:
    """The ids that the latest run asked. A file that cannot be read does not stop the next run."""
    try:
        results = history(kind).results
    except progress.ProgressError:
        return []
    return results[0].asked if results else []


def _read(entry: Any) -> Result:
    """An entry of 0.2.0 is a mock interview's, and names only the questions that lost marks."""
    notebooks, missed = [], []
    for each in entry["reread"]:
        notebooks.append(str(each["notebook"]))
        missed += each["questions"]
    return Result(
        kind=entry.get("kind", "mock"),
        finished=str(entry["finished"]),
        score=float(entry["score"]),
        out_of=int(entry["out_of"]),
        reread=notebooks,
        asked=list(entry.get("asked", missed)),
        unasked=int(entry.get("unasked", 0)),
        follow_up_unasked=bool(entry.get("follow_up_unasked")),
    )
