"""What a migration changes and what it leaves, as data, as text and as HTML."""

from dataclasses import dataclass

from markupsafe import Markup

from mcp_lab.migration.audit import Finding, Report, Skipped
from mcp_lab.migration.audit.view import as_html, count, finding_lines, printable
from mcp_lab.notebook.html import render


@dataclass(frozen=True, repr=False)
class Migration:
    diffs: dict[str, str]  # By path.
    audit: Report  # Of the code as it is after the diffs.
    written: bool
    notes: list[str]

    @property
    def diff(self) -> str:
        return "".join(self.diffs.values())

    @property
    def changed(self) -> list[str]:
        return list(self.diffs)

    @property
    def left(self) -> list[Finding]:
        return self.audit.findings

    @property
    def skipped(self) -> list[Skipped]:
        return self.audit.skipped

    @property
    def exit_code(self) -> int:
        """0 if the diff leaves nothing to do, 1 if it does, 2 if something was not checked."""
        return self.audit.exit_code

    def _outcome(self) -> str:
        files = count(len(self.diffs), "file")
        if not self.diffs:
            return f"Read {count(self.audit.checked, 'file')}, and found nothing to rewrite."
        return (
            f"Rewrote {files}." if self.written else f"Would rewrite {files}. Nothing was written."
        )

    def _remainder(self) -> str:
        parts = []
        todo = [finding for finding in self.left if finding.severity != "deprecated"]
        if todo:
            where = ", by its line after the rewrite" if self.diffs and not self.written else ""
            parts.append(f"Left for you: {count(len(todo), 'finding')}, each listed{where}.")
        if self.skipped:
            parts.append(f"Could not check {count(len(self.skipped), 'path')}.")
        parts = parts or ["The audit finds nothing left that breaks."]
        return " ".join([*parts, *self.notes])

    def report_text(self) -> str:
        """Everything but the diff."""
        lines = [*finding_lines(self.audit), f"{self._outcome()} {self._remainder()}"]
        if self.diffs and not self.written and not self.skipped:
            lines.append("Record the old server with `mcp-lab probe --save`, then add --write.")
        elif self.written:
            lines.append("No code was run. Reinstall, then compare with `mcp-lab probe --against`.")
        return printable(lines)

    def __repr__(self) -> str:
        return "\n".join([printable(self.diff.split("\n")), self.report_text()]).lstrip("\n")

    def _repr_html_(self) -> str:
        return render(
            "migration/migrate/report.html",
            outcome=self._outcome(),
            diffs={path: diff.split("\n")[2:-1] for path, diff in self.diffs.items()},
            left=Markup(as_html(self.audit, self._remainder())),
        )
