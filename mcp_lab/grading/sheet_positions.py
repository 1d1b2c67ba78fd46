"""Finding the grader's rows and columns among the instructor's."""

import re

from mcp_lab.grading.csv_grid import LEARNER, NOTES, TOTAL, Grid, Unreadable
from mcp_lab.grading.journal import RowRecord
from mcp_lab.practice.exercises.catalog import label


class Positions:
    """`rows` has the row of each known learner, and `columns` the column of each heading."""

    def __init__(self, grid: Grid, known: set[str], records: dict[str, RowRecord]) -> None:
        self.grid, self.records = grid, records
        self.remarks: list[str] = []
        headed = self.grid.columns()
        self.columns = {heading: candidates[0] for heading, candidates in headed.items()}
        # Of two columns that are headed `Learner`, the one with more of the names.
        self.columns[LEARNER] = max(
            headed[LEARNER], key=lambda at: len(self._rows_by_learner(at, known))
        )
        named = self._rows_by_learner(self.columns[LEARNER], known)
        self._refuse_names_that_lost_letters(known - named.keys())
        self.rows = {name: self._choose_row(name, candidates) for name, candidates in named.items()}
        for heading, candidates in headed.items():
            if len(candidates) > 1 and heading != LEARNER:
                self.columns[heading] = self._choose_column(heading, candidates)

    def _rows_by_learner(self, column: int, known: set[str]) -> dict[str, list[int]]:
        """The rows of each known learner. An exact spelling comes before a loose one."""
        spellings: dict[str, list[str]] = {}
        for name in known:
            spellings.setdefault(_without_autocorrect(name), []).append(name)
        found: dict[str, list[int]] = {}
        for row in self.grid.body:
            cell = self.grid.get(row, column)
            names = [cell] if cell in known else spellings.get(_without_autocorrect(cell), [])
            if len(names) == 1:
                found.setdefault(names[0], []).append(row)
        return found

    def _refuse_names_that_lost_letters(self, absent: set[str]) -> None:
        """Saving in an encoding that lacks a letter turns the letter into a question mark."""
        for row in self.grid.body:
            cell = self.grid.get(row, self.columns[LEARNER])
            pattern = re.escape(cell).replace(r"\?", r"[^ -~]")  # any letter outside ASCII
            if "?" in cell and any(re.fullmatch(pattern, name) for name in absent):
                raise Unreadable(
                    f"the name in row {row + 1}, `{cell}`, lost letters when the file was saved. "
                    'Type such names again, and save it as "CSV UTF-8".'
                )

    def _choose_row(self, name: str, candidates: list[int]) -> int:
        if len(candidates) == 1:
            return candidates[0]
        written = self._written(name)
        ours = [row for row in candidates if self._holds_any(row, written)]
        listed = " and ".join(str(row + 1) for row in candidates)
        if len(ours) != 1:
            raise Unreadable(f"rows {listed} are each named `{name}`. Change all but one name.")
        self.remarks.append(f"Rows {listed} are each named `{name}`. Only {ours[0] + 1} is used.")
        return ours[0]

    def _holds_any(self, row: int, written: dict[str, str]) -> bool:
        for heading, column in self.columns.items():
            if heading in written and self.grid.get(row, column) == written[heading]:
                return True
        return False

    def _choose_column(self, heading: str, candidates: list[int]) -> int:
        """The first that has something of what the grader wrote, and no gap where it wrote."""
        written = {}
        for name, row in self.rows.items():
            if text := self._written(name).get(heading):
                written[row] = text

        def likeness(column: int) -> tuple[bool, bool]:
            same = any(self.grid.get(row, column) == text for row, text in written.items())
            return same, all(self.grid.get(row, column) for row in written)

        chosen = max(candidates, key=likeness)
        listed = " and ".join(str(column + 1) for column in candidates)
        self.remarks.append(
            f"Columns {listed} are each headed `{heading}`. Only {chosen + 1} is used."
        )
        return chosen

    def _written(self, name: str) -> dict[str, str]:
        """What the grader last put under each heading in a learner's row, if anything."""
        record = self.records.get(name, RowRecord())
        cells = {label(each): mark.wrote for each, mark in record.marks.items()}
        cells |= {TOTAL: record.total or "", NOTES: record.notes or ""}
        return {heading: text for heading, text in cells.items() if text}


def _without_autocorrect(name: str) -> str:
    """A spreadsheet's autocorrect changes case, and curls apostrophes."""
    return name.casefold().replace("\u2019", "'")
