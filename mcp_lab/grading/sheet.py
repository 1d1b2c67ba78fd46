"""The marks file, which is the instructor's, and is edited in place.

One rule: the grader writes a cell only if it is empty, or holds what the journal says the grader
last wrote there. Rows and columns are only ever added, at the end.
"""

import re
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from mcp_lab.course import files
from mcp_lab.grading.csv_grid import LEARNER, NOTES, TOTAL, Grid, Unreadable, plain
from mcp_lab.grading.journal import Journal, MarkRecord, RowRecord
from mcp_lab.grading.marks import MISSING, PASSED, Result, meaning_of
from mcp_lab.grading.report import as_text, corrected_note, note_on
from mcp_lab.grading.sheet_positions import Positions
from mcp_lab.lessons import CourseError
from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.exercises.catalog import label

BETWEEN_NOTES = " | "
# With a journal of format 1, this stood in the notes of each row that a run had not reached.
UNFINISHED = "Grading was interrupted. Run the same command again."


def make_sure_writable(path: Path) -> None:
    """Fail now, and not after the run, if the folder is missing or a spreadsheet has it locked."""
    existed = path.exists()
    if existed and not path.is_file():
        raise CourseError(f"{path} is not an ordinary file, and the marks need one.")
    path.open("ab").close()
    if not existed:
        path.unlink()


class Sheet:
    """The file as it is at this moment. Opening it changes nothing, and refuses what is unclear."""

    def __init__(self, path: Path, journal: Journal, learners: Iterable[str]) -> None:
        self.path, self.journal = path, journal
        self.records = deepcopy(journal.rows)
        names = [_name(learner) for learner in learners]
        known = {*names, *self.records}
        try:
            if twice := [name for name in names if names.count(name) > 1]:
                raise Unreadable(f"two learners would share the row `{twice[0]}`. Rename one.")
            notes = {record.notes or "" for record in self.records.values()}
            self.grid = Grid.read(path.read_bytes() if path.exists() else b"", known | notes)
            places = Positions(self.grid, known, self.records)
        except Unreadable as reason:
            raise CourseError(f"{path} was left as it is, because {reason}") from None
        self.rows, self.columns = places.rows, places.columns
        self.remarks = places.remarks
        """What the instructor has to be told."""
        if journal.rows:
            self._inherited = journal.inherited
        else:  # any marks in the file are from before this journal
            self._inherited = any(any(self._marks(name).values()) for name in self.rows)

    def update(self, results: list[Result], ids: list[str]) -> None:
        """Enter the finished results and save. Each then holds the marks that stand in the file."""
        as_read = deepcopy(self.grid.rows)
        if self._inherited and not self.journal.rows:
            self.remarks.append(
                f"{self.journal.file.name} does not say which cells the grader wrote, so each that "
                "differs from this run is kept as yours. If you renamed or moved the CSV, do the "
                "same to its journal."
            )
        for heading in (TOTAL, *map(label, ids), NOTES):
            if heading not in self.columns:
                self.columns[heading] = self.grid.add_column(heading)
        by_name = {_name(result.learner): result for result in results}
        self._add_rows(by_name)
        for name in self.rows:
            result = by_name.get(name)
            finished = result if result and len(result.marks) == len(ids) else None
            if finished or name in self.records:
                self._update_row(name, finished)
        if self.grid.rows != as_read:
            files.write(self.path, self.grid.to_bytes())
        # After the CSV: if this fails, the new marks are taken for corrections, and none is lost.
        self.journal.keep_rows(self.records, inherited=self._inherited)

    def _add_rows(self, results: dict[str, Result]) -> None:
        new = [name for name in results if name not in self.rows]
        if new and self.grid.body:
            self.remarks.append(f"Rows were added at the end for: {', '.join(new)}")
        for name in new:
            self.rows[name] = row = self.grid.add_row()
            self.grid.set(row, self.columns[LEARNER], as_text(results[name].learner))

    def _get(self, name: str, heading: str) -> str:
        column = self.columns.get(heading)
        cell = "" if column is None else self.grid.get(self.rows[name], column)
        # A number format makes 2.00 of a total that nobody has touched.
        return re.sub(r"^(\d+)[.,]00?$", r"\1", cell) if heading == TOTAL else cell

    def _write_if_ours(self, name: str, heading: str, text: str, wrote: str | None) -> bool:
        """Write `text` unless the cell is the instructor's. `wrote` is what was last put there."""
        if self._get(name, heading) not in ("", wrote):
            return False
        self.grid.set(self.rows[name], self.columns[heading], text)
        return True

    def _update_row(self, name: str, result: Result | None) -> None:
        record = self.records.setdefault(name, RowRecord())
        if record.total is None:
            record.total = self._recognize_total(name, result)
        if result:
            for exercise_id in result.marks:
                self._update_mark(name, result, exercise_id)
            self._update_notes(name, result)
        self._update_total(name)
        if result:
            result.total = self._get(name, TOTAL)

    def _update_mark(self, name: str, result: Result, exercise_id: str) -> None:
        heading, verdict = label(exercise_id), result.marks[exercise_id].status
        cell, answer = self._get(name, heading), result.basis[exercise_id]
        marks = self.records[name].marks
        last = marks.get(exercise_id)
        if not last:
            agreed = cell == verdict and not self._noted_as_corrected(name, exercise_id)
            last = MarkRecord(wrote=cell if agreed and self._inherited else "", answer=answer)

        # A download of this week's work says nothing about last week's.
        if verdict == MISSING and cell == last.wrote and cell not in ("", MISSING):
            result.earlier[exercise_id] = cell
            return
        if self._write_if_ours(name, heading, verdict, last.wrote):
            now = MarkRecord(wrote=verdict, answer=answer)
        else:
            result.corrected[exercise_id] = cell
            typed_for = last.typed_for if cell == last.typed else last.answer
            now = replace(last, wrote="", typed=cell, typed_for=typed_for)
            if verdict != MISSING:
                now.answer = answer
            if verdict != MISSING and answer != typed_for:
                self.remarks.append(
                    f"{name}, {exercise_id}: your `{cell}` stands, but the answer has changed "
                    f"since, and the grader's mark is `{verdict}`. Empty the cell to take that."
                )
        now.note = note_on(result, exercise_id)
        now.file_notes = [] if verdict == MISSING else list(result.notes)
        marks[exercise_id] = now

    def _update_notes(self, name: str, result: Result) -> None:
        """They cover every exercise that has been graded into the row, in this run or before."""
        record = self.records[name]
        marks = [record.marks[exercise_id] for exercise_id in sorted(record.marks)]
        lines = list(result.notes)
        for mark in marks:
            lines += mark.file_notes
        lines += [mark.note for mark in marks if mark.note]
        text = as_text(BETWEEN_NOTES.join(dict.fromkeys(lines)))
        if record.notes is None:
            record.notes = self._recognize_notes(name, result)
        if self._write_if_ours(name, NOTES, text, record.notes):
            record.notes = plain(text)
        elif record.notes != plain(text):
            self.remarks.append(
                f"{name}: `{NOTES}` may be yours, so it was not brought up to date. Empty the cell "
                "to have the grader's notes."
            )

    def _update_total(self, name: str) -> None:
        record, marks = self.records[name], self._marks(name)
        for exercise_id, cell in marks.items():
            if cell and not meaning_of(cell):
                self.remarks.append(
                    f"{name}, {exercise_id}: `{cell}` is kept, but is not counted in `{TOTAL}`. "
                    "Only `passed`, `pass` and `1` are."
                )
        total, cell = _passes(marks.values()), self._get(name, TOTAL)
        if self._write_if_ours(name, TOTAL, total, record.total):
            record.total = total
            return
        record.total = ""
        if cell != total and not cell.startswith("="):
            self.remarks.append(
                f"{name}: your `{cell}` stands in `{TOTAL}`, though the row's passes come to "
                f"{total}. Empty the cell to take that."
            )

    def _marks(self, name: str) -> dict[str, str]:
        """The row's cell for each exercise, whichever run graded it."""
        ids = {exercise.id for exercise in all_exercises()}
        ids.update(self.records.get(name, RowRecord()).marks)
        return {each: self._get(name, label(each)) for each in sorted(ids)}

    # Where the journal is lost, or of format 1, a cell is the grader's only if it can be derived.

    def _noted_as_corrected(self, name: str, exercise_id: str) -> bool:
        return corrected_note(exercise_id) in self._get(name, NOTES)

    def _recognize_total(self, name: str, result: Result | None) -> str | None:
        """The total, if it is that of the row as it is, or before its latest corrections."""
        marks, recorded = self._marks(name), self.records[name].marks
        before = dict(marks)
        for exercise_id in marks:
            if self._noted_as_corrected(name, exercise_id):
                continue
            if exercise_id in recorded:
                before[exercise_id] = recorded[exercise_id].wrote
            elif result and exercise_id in result.marks:
                before[exercise_id] = result.marks[exercise_id].status
        cell = self._get(name, TOTAL)
        derived = cell in (_passes(marks.values()), _passes(before.values()))
        return cell if derived and (recorded or self._inherited) else None

    def _recognize_notes(self, name: str, result: Result) -> str | None:
        """The notes, if they hold nothing but what the grader has to say about this hand-in."""
        uncorrected = replace(result, corrected={})
        lines = [UNFINISHED, *result.notes]
        for exercise_id in result.marks:
            lines += [note_on(result, exercise_id), note_on(uncorrected, exercise_id)]
        ours = plain(as_text(BETWEEN_NOTES.join(filter(None, lines)))).split(BETWEEN_NOTES)
        cell = self._get(name, NOTES)
        return cell if set(cell.split(BETWEEN_NOTES)) <= set(ours) else None


def _name(learner: str) -> str:
    return plain(as_text(learner))


def _passes(cells: Iterable[str]) -> str:
    return str([meaning_of(cell) for cell in cells].count(PASSED))
