"""The audit's result."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from mcp_lab.migration.changes import TABLE

SEVERITIES: dict[str, str] = TABLE["severities"]  # Worst first, each with its heading.


@dataclass(frozen=True)
class Finding:
    path: str
    line: int  # In a notebook, the line within the cell.
    feature: str
    severity: str
    message: str
    replacement: str
    lesson: str
    code: str
    note: str = ""
    cell: int | None = None
    rule: str = ""

    @property
    def place(self) -> str:
        """Where it is within its file."""
        return f"cell {self.cell}:{self.line}" if self.cell else str(self.line)


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True, repr=False)
class Report:
    findings: list[Finding]
    skipped: list[Skipped]
    checked: int  # How many files were read and parsed.
    ignored: int = 0  # How many findings a comment in the code turned off.
    fail_on: str = "deprecated"  # The mildest severity that counts toward the exit code.

    @property
    def exit_code(self) -> int:
        """0 is clean, 1 is findings, and 2 is that something could not be checked."""
        if self.skipped:
            return 2
        order = list(SEVERITIES)
        counted = order[: order.index(self.fail_on) + 1]
        return 1 if any(finding.severity in counted for finding in self.findings) else 0

    def groups(self) -> list[list[Finding]]:
        """The findings that share their advice, worst first."""
        groups = defaultdict(list)
        for finding in self.findings:
            groups[finding.message, finding.replacement].append(finding)
        return list(groups.values())

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        from mcp_lab.migration.audit.view import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from mcp_lab.migration.audit.view import as_html

        return as_html(self)
