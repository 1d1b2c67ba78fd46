"""A page for each learner, which is one file that needs nothing else and runs nothing."""

import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from markupsafe import Markup

from mcp_lab.course import files
from mcp_lab.grading.learners import Submission
from mcp_lab.grading.marks import FAILED, MISSING, NEEDS_REVIEW, NOT_ATTEMPTED, PASSED, Mark, Result
from mcp_lab.grading.notebooks import Notebook, headings_of, language_of
from mcp_lab.grading.report import other_total, printable, score
from mcp_lab.notebook.html import render
from mcp_lab.notebook.language import _, current, using
from mcp_lab.practice.exercises import Exercise
from mcp_lab.practice.exercises.sentences import translated
from mcp_lab.wire import Recording
from mcp_lab.wire.frames import Frame

_RESERVED_ON_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


@dataclass
class _Row:
    exercise: Exercise
    status: str
    mark: Mark | None
    """None if the instructor has corrected it, since its reason then no longer holds."""
    diagram: Markup
    reread: str


def write_feedback(
    graded: list[tuple[Submission, Result]], exercises: list[Exercise], folder: Path
) -> None:
    taken: set[str] = set()
    for submission, result in graded:
        name = _file_name(result.learner, taken)
        taken.add(name.casefold())
        if len(result.marks) == len(exercises):
            files.write(folder / f"{name}.html", page(submission, result, exercises))


def _file_name(learner: str, taken: set[str]) -> str:
    safe = re.sub(r'[<>:"/\\|?*]', "_", printable(learner))[:60].strip(". ") or "_"
    if _RESERVED_ON_WINDOWS.match(safe):
        safe = f"_{safe}"
    name, number = safe, 1
    # Windows and macOS take two names that differ only in case for one.
    while name.casefold() in taken:
        number += 1
        name = f"{safe} ({number})"
    return name


def page(submission: Submission, result: Result, exercises: list[Exercise]) -> str:
    theirs = [entry.notebook for entry in submission.entries if entry.notebook]
    with using(language_of(theirs)):
        return _page(theirs, result, exercises)


def _page(theirs: list[Notebook], result: Result, exercises: list[Exercise]) -> str:
    rows = []
    for exercise in exercises:
        status = result.status(exercise.id)
        mark = None if exercise.id in result.corrected else result.marks[exercise.id]
        shown = _as_shown(exercise.notebook, theirs)
        reread = _to_reread(exercise, shown)
        rows.append(_Row(exercise, status, mark, _diagram(mark.frames if mark else []), reread))
    lessons = []
    for notebook, its_rows in groupby(rows, key=lambda row: row.exercise.notebook):
        headings = list(_as_shown(notebook, theirs).values())
        title = headings[0] if headings else notebook.stem
        lessons.append((title, list(its_rows)))
    body = render(
        "grading/marks.html",
        result=result,
        score=score(result),
        total=other_total(result),
        lessons=lessons,
        status_names=_status_names(),
        translated=translated,
    )
    return render(
        "grading/feedback.html", learner=result.learner, body=Markup(body), language=current()
    )


def _status_names() -> dict[str, str]:
    return {
        PASSED: _("passed"),
        FAILED: _("failed"),
        NEEDS_REVIEW: _("needs review"),
        NOT_ATTEMPTED: _("not attempted"),
        MISSING: _("missing"),
    }


def _to_reread(exercise: Exercise, shown: dict[str, str]) -> str:
    file = f"`{exercise.notebook.name}`"
    if not exercise.reread:
        return file
    sections, *others = [f"“{shown.get(heading, heading)}”" for heading in exercise.reread]
    for other in others:
        sections = _("{sections} and {section}").format(sections=sections, section=other)
    return _("{sections} in {file}").format(sections=sections, file=file)


def _as_shown(original: Path, theirs: list[Notebook]) -> dict[str, str]:
    """A lesson's headings, each as the learner's own copy has it, in whatever language."""
    shown: dict[str, str] = {}
    for cell, ours in headings_of(original).items():
        copies = (each.headings.get(cell, []) for each in theirs if original.stem in each.lessons)
        copy = next((each for each in copies if len(each) == len(ours)), ours)
        shown |= dict(zip(ours, copy, strict=True))
    return shown


def _diagram(frames: list[Any]) -> Markup:
    """Drawn here from data, so that whatever an answer put on the wire stays text."""
    wire = Recording()
    try:
        for fields in frames:
            request = None if fields["request"] is None else wire[fields["request"]]
            wire.frames.append(Frame(**fields | {"request": request}))
        return Markup(wire._repr_html_() if wire else "")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Markup()
