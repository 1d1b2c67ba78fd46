"""The results of a class, in words."""

import re
import unicodedata
from collections import Counter

from mcp_lab.grading.downloads import Entry
from mcp_lab.grading.learners import ClassList
from mcp_lab.grading.marks import FAILED, NEEDS_REVIEW, PASSED, WORST_TO_BEST, Result
from mcp_lab.practice.exercises import Exercise
from mcp_lab.practice.exercises.catalog import label
from mcp_lab.practice.exercises.sentences import say

MAX_CELL_LENGTH = 32_000  # Excel spills a cell of over 32,767 characters into the next row

# What begins with a sign or a digit, is a truth value, or reads as a date such as `March 1`.
_NOT_TEXT_TO_A_SPREADSHEET = re.compile(
    r"[\W\d_]|(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d[\W\d]*$",
    re.IGNORECASE,
)


def printable(text: str) -> str:
    """A learner's text on one line, with nothing that a terminal would obey."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    unsafe = ("Cc", "Cs")  # control characters and lone surrogates
    return "".join("\ufffd" if unicodedata.category(c) in unsafe else c for c in text)


def as_text(value: str) -> str:
    """`value` with an apostrophe wherever a spreadsheet would see a formula, number or date."""
    # Where the list separator is a semicolon, Excel starts a new cell at each one.
    value = re.sub(r';(?=[\s"]*[=+\-@])', ";'", printable(value))[:MAX_CELL_LENGTH]
    return f"'{value}" if _NOT_TEXT_TO_A_SPREADSHEET.match(value) else value


def who_was_found(class_list: ClassList) -> list[str]:
    """Who was found, with a count of every notebook in the download."""
    lines = [f"Found {_count(len(class_list.submissions), 'learner')}:"]
    for submission in class_list.submissions:
        lines.append(f"    {printable(submission.learner)}: {_contents(submission.entries)}")
    for entry in class_list.unowned:
        name = printable("/".join(entry.parts))
        lines.append(f"Not graded, as it is in no learner's folder: {name}")
    return lines


def _contents(entries: list[Entry]) -> str:
    notebooks = [entry.notebook for entry in entries if entry.notebook]
    numbers: set[str] = set()
    for notebook in notebooks:
        numbers.update(lesson[:2] for lesson in notebook.lessons)
    text = _count(len(notebooks), "notebook")
    if numbers:
        text += f" ({', '.join(sorted(numbers))})"
    others = {
        "project file": [entry for entry in entries if entry.project is not None],
        "unreadable file": [entry for entry in entries if entry.problem],
        "hidden notebook": [entry for entry in entries if entry.skipped],
    }
    for noun, files in others.items():
        if files:
            text += f", {_count(len(files), noun)}"
    return text


def score(result: Result) -> str:
    text = say("{count} of {total} passed", count=result.count(PASSED), total=len(result.marks))
    if waiting := result.count(NEEDS_REVIEW):
        text = say("{score}, {count} to review", score=text, count=waiting)
    uncounted = [each for each in result.marks if result.status(each) not in WORST_TO_BEST]
    if uncounted:
        text = say(
            "{score}, {count} marked by hand and not counted", score=text, count=len(uncounted)
        )
    return text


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
        return f"{label(exercise_id)}: not in this download, so its earlier mark stands."
    if not mark.why:
        return ""
    if mark.status == NEEDS_REVIEW:
        return f"{label(exercise_id)} needs review, in {mark.file}: {mark.reason}"
    return f"{label(exercise_id)}: {mark.reason}"


def corrected_note(exercise_id: str) -> str:
    return f"{label(exercise_id)}: corrected by hand"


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

    def hardest_first(row: tuple[Exercise, Counter[str]]) -> tuple[int, int]:
        _, tally = row
        return -tally[FAILED], tally[PASSED]

    return sorted(failed, key=hardest_first)


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
