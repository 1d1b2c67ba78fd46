"""A CSV as a spreadsheet or a person saved it: read for certain, or not at all."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

from mcp_lab.grading.report import printable
from mcp_lab.practice.exercises.catalog import label

LEARNER, TOTAL, NOTES = "Learner", "Passed", "Notes"
DELIMITERS = ",;\t|"
# What Excel's plain "CSV" means in each part of the world. Nothing in the file says which.
CODE_PAGES = (
    *(f"cp{number}" for number in (874, 932, 949, 950, *range(1250, 1259))),
    "gb18030",
    "mac_roman",
)
SAVE_AGAIN = 'Open it in your spreadsheet, and save it as "CSV UTF-8".'


class Unreadable(Exception):
    """The cause, and then the cure."""


@dataclass
class Grid:
    rows: list[list[str]]
    header: int = 0
    """Which row holds the headings. Those above it are titles."""
    delimiter: str = ","
    # Excel takes a file for UTF-8 only if it has a byte order mark.
    encoding: str = "utf-8-sig"

    @classmethod
    def read(cls, content: bytes, known: Collection[str]) -> "Grid":
        """`known` holds texts that its cells are expected to have, which can prove an encoding."""
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        encoding = "utf-16" if wide else "utf-8-sig"
        try:
            text = content.decode(encoding)
        except UnicodeError:
            text = _in_proven_encoding(content, known)
        else:
            if _may_be_chinese(content, text):
                text = _in_proven_encoding(content, known)
        if "\0" in text:
            raise Unreadable(f"it is not text in UTF-8. {SAVE_AGAIN}")
        if not text.strip():
            return cls([[LEARNER]])
        delimiter, header = _find_header(text)
        return cls(_parse(text, delimiter, strict=True), header, delimiter, encoding)

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerows(self.rows)
        return text.getvalue().encode(self.encoding)

    @property
    def body(self) -> range:
        return range(self.header + 1, len(self.rows))

    def columns(self) -> dict[str, list[int]]:
        """Where each heading is, by the grader's spelling of it."""
        found: dict[str, list[int]] = {}
        for column, cell in enumerate(self.rows[self.header]):
            if name := _heading(cell):
                found.setdefault(name, []).append(column)
        return found

    def get(self, row: int, column: int) -> str:
        cells = self.rows[row]
        return plain(cells[column]) if column < len(cells) else ""

    def set(self, row: int, column: int, text: str) -> None:
        if self.get(row, column) != plain(text):
            cells = self.rows[row]
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text

    def add_row(self) -> int:
        self.rows.append([""] * len(self.rows[self.header]))
        return len(self.rows) - 1

    def add_column(self, heading: str) -> int:
        """To the right of everything, where it moves no cell that a formula refers to."""
        column, width = max(map(len, self.rows)), len(self.rows[self.header])
        for cells in self.rows[self.header :]:
            if len(cells) >= width:
                cells += [""] * (column + 1 - len(cells))
        self.set(self.header, column, heading)
        return column


def plain(cell: str) -> str:
    """Without what a spreadsheet may add or swallow: spaces, and the apostrophe that marks text."""
    return printable(cell).removeprefix("'")


def _heading(cell: str) -> str:
    """One of the grader's headings, whatever its case and spacing, or nothing."""
    bare = re.sub(r"[\s_\u200b\ufeff-]", "", unicodedata.normalize("NFKC", cell)).capitalize()
    if found := re.fullmatch(r"(?:Exercise|Step)(\d\d?)\.(\d+|[a-z])", bare):
        return label(f"{int(found[1]):02}.{found[2]}")
    return bare if bare in (LEARNER, TOTAL, NOTES) else ""


def _find_header(text: str) -> tuple[str, int]:
    """The delimiter and the row that give `Learner`, with the most of our other headings."""
    found: dict[tuple[str, int], int] = {}
    for delimiter in DELIMITERS:
        for row, cells in enumerate(_parse(text, delimiter, strict=False)):
            headings = {_heading(cell) for cell in cells}
            if LEARNER in headings:
                found[delimiter, row] = len(headings)
    if not found:
        raise Unreadable(
            f"no column is headed `{LEARNER}`. Put that above the learners' names, or give --csv "
            "the name of a new file."
        )
    return max(found, key=lambda place: found[place])


def _parse(text: str, delimiter: str, *, strict: bool) -> list[list[str]]:
    rows = []
    try:
        for cells in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=strict):
            rows.append(cells)
    except csv.Error as error:
        if strict:
            raise Unreadable(
                f"row {len(rows) + 1} is not valid CSV ({error}). Mend its quotation marks in a "
                "text editor."
            ) from None
    return rows


def _may_be_chinese(content: bytes, text: str) -> bool:
    """A few short words from Chinese Excel are valid UTF-8 too: 缺席 (absent) reads as ȱϯ.

    They then give only two-byte letters, which are not part of a Latin word as an accent is.
    """
    has_longer_letters = re.search(r"[^\0-\u07ff]", text)
    has_an_accented_word = re.search(r"[A-Za-z][\xc0-\u017f]|[\xc0-\u017f][a-z]", text)
    if text.isascii() or has_longer_letters or has_an_accented_word:
        return False
    try:
        content.decode("gb2312")
    except UnicodeError:
        return False
    return not content.startswith(codecs.BOM_UTF8)


def _in_proven_encoding(content: bytes, known: Collection[str]) -> str:
    """The one reading that gives back the most known texts. ASCII proves nothing: all share it."""
    proofs = [text for text in known if not text.isascii()]
    scores: dict[str, int] = {}
    for encoding in ("utf-8", *CODE_PAGES):
        try:
            text = content.decode(encoding)
        except UnicodeError:
            continue
        cells: set[str] = set()
        for delimiter in DELIMITERS:
            for row in _parse(text, delimiter, strict=False):
                cells.update(map(plain, row))
        scores[text] = len(cells.intersection(proofs))
    most = max(scores.values(), default=0)
    readings = [text for text, score in scores.items() if score == most]
    if not most or len(readings) > 1:
        raise Unreadable(f"nothing in it proves which encoding it was saved in. {SAVE_AGAIN}")
    return readings[0]
