"""The results of a class, in words."""

import re
import unicodedata
from collections import Counter

from mcp_lab.grading.layouts import Roll
from mcp_lab.grading.marks import FAILED, NEEDS_REVIEW, PASSED, WORST_TO_BEST, Result
from mcp_lab.practice.exercises import Exercise

MAX_CELL_LENGTH = 32_000  # Excel spills a cell of over 32,767 characters into the next row

_NOT_TEXT_TO_A_SPREADSHEET = re.compile(
    r"[\W\d_]|(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d[\W\d]*$",
    re.IGNORECASE,
)


def printable(text: str) -> str:
    """A learner's text on one line, with nothing that a terminal would obey."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    unsafe = ("Cc", "Cs")
    return "".join("\ufffd" if unicodedata.category(c) in unsafe else c for c in text)


def as_text(value: str) -> str:
    """`value` with an apostrophe wherever a spreadsheet would see a formula, number or date."""
    # Where the list separator is a semicolon, Excel starts a new cell at each one.
    value = re.sub(r';(?=[\s"]*[=+\-@])', ";'", printable(value))[:MAX_CELL_LENGTH]
    return f"'{value}" if _NOT_TEXT_TO_A_SPREADSHEET.match(value) else value


def roll_call(roll: Roll) -> list[str]:
    """Who was found, with a count of every notebook in the download."""
    lines = [f"Found {_count(len(roll.submissions), 'learner')}:"]
    for submission in roll.submissions:
        entries = submission.entries
        lessons = sorted({n[:2] for e in entries if e.notebook for n in e.notebook.lessons})
        parts = [_count(sum(bool(entry.notebook) for entry in entries), "notebook")]
        parts[0] += f" ({', '.join(lessons)})" * bool(lessons)
        for count, noun in [
            (sum(entry.project is not None for entry in entries), "project file"),
            (sum(bool(entry.problem) for entry in entries), "unreadable file"),
            (sum(entry.skipped for entry in entries), "hidden notebook"),
        ]:
            parts += [_count(count, noun)] * bool(count)
        lines.append(f"    {printable(submission.learner)}: {', '.join(parts)}")
    for entry in roll.unowned:
        name = printable("/".join(entry.parts))
        lines.append(f"Not graded, as it is in no learner's folder: {name}")
    return lines


def score(result: Result) -> str:
    waiting = result.count(NEEDS_REVIEW)
    uncounted = sum(result.status(each) not in WORST_TO_BEST for each in result.marks)
    return (
        f"{result.count(PASSED)} of {len(result.marks)} passed"
        + f", {waiting} to review" * bool(waiting)
        + f", {uncounted} marked by hand and not counted" * bool(uncounted)
    )


def other_total(result: Result) -> str:
    """The total in the marks file, if other lessons or the instructor make it differ."""
    differs = result.total != str(result.count(PASSED)) and not result.total.startswith("=")
    return result.total if differs else ""


def notes(result: Result) -> list[str]:
    """What was wrong with the files, and then the reason for each mark that has one."""
    reasons = [note_on(result, exercise_id) for exercise_id in sorted(result.marks)]
    return [*result.notes, *filter(None, reasons)]


def note_on(result: Result, exercise_id: str) -> str:
    mark = result.marks[exercise_id]
    if exercise_id in result.corrected:
        return f"{corrected_note(exercise_id)} from `{mark.status}`."
    if exercise_id in result.earlier:
        return f"Exercise {exercise_id}: not in this download, so its earlier mark stands."
    review = f" needs review, in {mark.file}" * (mark.status == NEEDS_REVIEW)
    return f"Exercise {exercise_id}{review}: {mark.reason}" if mark.why else ""


def corrected_note(exercise_id: str) -> str:
    return f"Exercise {exercise_id}: corrected by hand"


def hardest(
    results: list[Result], exercises: list[Exercise]
) -> list[tuple[Exercise, Counter[str]]]:
    """The exercises that somebody failed, by most failures and then fewest passes, with tallies.

    Leaving an exercise untouched does not make it hard: it may never have been set. A learner is
    tallied only in lessons where they attempted something.
    """
    tallies = [(exercise, Counter[str]()) for exercise in exercises]
    for result in results:
        reached = {
            e.lesson for e in exercises if result.status(e.id) in (PASSED, FAILED, NEEDS_REVIEW)
        }
        for exercise, tally in tallies:
            if exercise.lesson in reached:
                tally[result.status(exercise.id)] += 1
    failed = [(exercise, tally) for exercise, tally in tallies if tally[FAILED]]
    return sorted(failed, key=lambda row: (-row[1][FAILED], row[1][PASSED]))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
