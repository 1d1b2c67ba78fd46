"""What earlier runs into a CSV have done, so that the next can carry on.

The file has a JSON object on each line, with its `format`. In format 2, a line is one of these:

- `answer` and `outcome`: a verdict, under a digest of the code and of the installed checks.
- `rows` and `inherited`: the `RowRecord` of each learner whose row a run changed.

Format 1 has `written` in place of `rows`. It holds every mark, but nothing about totals or notes.
"""

import hashlib
import json
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mcp_lab
from mcp_lab import lessons
from mcp_lab.grading.programs import Program
from mcp_lab.grading.runner import Outcome
from mcp_lab.lessons import CourseError

FORMAT = 2


@dataclass
class MarkRecord:
    wrote: str
    """What the grader last put in the cell. Anything else there is the instructor's."""
    answer: str
    """A digest of the code that was last judged."""
    typed: str = ""
    typed_for: str = ""
    """The instructor's correction, and the answer that they had before them."""
    note: str = ""
    file_notes: list[str] = field(default_factory=list)


@dataclass
class RowRecord:
    marks: dict[str, MarkRecord] = field(default_factory=dict)
    total: str | None = None
    notes: str | None = None
    """What the grader last put in `Passed` and in `Notes`, if that is known."""


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


class Journal:
    """A line of JSON is added as each answer is judged, so even a power cut loses only the last."""

    def __init__(self, csv: Path, *, afresh: bool = False) -> None:
        self.file = csv.with_name(f"{csv.name}.journal")
        self.rows: dict[str, RowRecord] = {}
        self.inherited = False
        """Whether the CSV had marks before it had this journal, as after a loss or a rename."""
        self._outcomes: dict[str, Outcome] = {}
        self._checks = _fingerprint()
        lines = self.file.read_bytes().splitlines() if self.file.exists() else []
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):  # a line that was cut short
                record = json.loads(line)
                if record["format"] > FORMAT:
                    raise CourseError(
                        f"{self.file} was made by a newer MCP Lab. Upgrade to use it."
                    )
                if "rows" in record:
                    self.rows |= {name: _row(**row) for name, row in dict(record["rows"]).items()}
                    self.inherited = record["inherited"]
                elif "written" in record:
                    self.rows = _rows_of_format_1(dict(record["written"]["marks"]))
                elif not afresh:
                    self._outcomes[record["answer"]] = Outcome.of(record["outcome"])

    def recall(self, exercise: str, program: Program) -> Outcome | None:
        return self._outcomes.get(digest(self._checks, exercise, program))

    def keep(self, exercise: str, program: Program, outcome: Outcome) -> None:
        key = digest(self._checks, exercise, program)
        self._outcomes[key] = outcome
        self._add({"answer": key, "outcome": outcome.as_json()})

    def keep_rows(self, rows: dict[str, RowRecord], *, inherited: bool) -> None:
        changed = {name: asdict(row) for name, row in rows.items() if row != self.rows.get(name)}
        self.rows, self.inherited = rows, inherited
        if changed:
            self._add({"rows": changed, "inherited": inherited})

    def _add(self, record: dict[str, Any]) -> None:
        with self.file.open("a", encoding="ascii") as file:
            file.write("\n" + json.dumps({"format": FORMAT} | record))


def _row(marks: dict[str, Any], total: str | None, notes: str | None) -> RowRecord:
    return RowRecord({each: MarkRecord(**mark) for each, mark in dict(marks).items()}, total, notes)


def _rows_of_format_1(learners: dict[str, Any]) -> dict[str, RowRecord]:
    """It has each mark with its answer, and nothing about totals or notes."""
    rows = {}
    for name, marks in learners.items():
        rows[name] = RowRecord({each: MarkRecord(*pair) for each, pair in dict(marks).items()})
    return rows


def _fingerprint() -> str:
    """Changes with the course, an instructor's checks, the SDK or Python, as a verdict then may."""
    own = lessons.added()
    files = list(Path(mcp_lab.__path__[0]).rglob("*"))
    if own:
        files += own.glob("[0-9][0-9]/**/*")
    sources = (file.read_bytes() for file in sorted(files) if file.suffix in (".py", ".toml"))
    return digest(hashlib.sha256(b"".join(sources)).hexdigest(), version("mcp"), sys.version)
