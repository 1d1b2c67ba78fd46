"""A report in a terminal or in a notebook: what differs first, and little of the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import dedent

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console
from rich.text import Text

from mcp_lab.migration.probe.findings import Difference
from mcp_lab.migration.probe.observations import Outcome
from mcp_lab.migration.probe.report import Report
from mcp_lab.migration.probe.steps import Call, Step
from mcp_lab.notebook.html import render, visible

WIDTH = 100
LONGEST_LINE = 400
LONGEST_FINDING = 2000
STDERR_LINES = 12
MOST_FINDINGS = 200
TRACEBACK = "Traceback (most recent call last)"
CHAINED = re.compile(r"The above exception was the\s+direct\s+cause")


@dataclass(frozen=True)
class Entry:
    """One finding, made safe to show."""

    label: str
    text: str
    sides: list[tuple[str, str]]


def notice(steps: Sequence[Step]) -> str:
    """What is about to happen."""
    tools = dict.fromkeys(step.tool for step in steps if isinstance(step, Call))
    if not tools:
        return "The probe connects once per era, and calls no tool unless you name one."
    accepts = any(step.accept is not None for step in steps)
    unless = ", unless its step accepts it" if accepts else ""
    text = (
        f"Each step runs for real, once per era: {visible(', '.join(tools))}. Every elicitation "
        f"is declined{unless}, and the offline model answers "
        "sampling."
    )
    return "\n".join(_wrapped(text, WIDTH))


def as_text(report: Report, width: int = WIDTH) -> str:
    width = max(40, min(width, WIDTH))
    lines = _wrapped(visible(report.verdict), width)
    for entry in _entries(report):
        first, *rest = _wrapped(f"{entry.label}: {entry.text}", width - 2)
        lines += [f"- {first}", *(f"  {line}" for line in rest)]
        for label, value in entry.sides:
            lines += _folded(f"    {label}: ", value, width)
    for title, stderr in _stderr(report):
        lines += ["", *_wrapped(f"{title}:", width)]
        for line in stderr.expandtabs().splitlines():
            lines += _folded("    ", line, width)
    if summary := _summary(report):
        lines.append("")
        for line in summary:
            lines += _wrapped(line, width)
    return "\n".join(lines)


def as_html(report: Report) -> str:
    return render(
        "migration/probe/report.html",
        verdict=report.verdict,
        tone=["good", "bad", "warn"][report.exit_code],
        entries=_entries(report),
        stderr=_stderr(report),
        summary=_summary(report),
    )


def _entries(report: Report) -> list[Entry]:
    groups = {
        "Differs": report.differences,
        "Unchecked": [Difference(text) for text in report.unchecked],
        "Note": [Difference(text) for text in report.notes],
    }
    entries = []
    for label, group in groups.items():
        findings = list(dict.fromkeys(group))
        for finding in findings[:MOST_FINDINGS]:
            text = _one_line(report, finding.text)[:LONGEST_FINDING] + finding.where
            sides = []
            if finding.sides:
                was, now = finding.sides
                sides = [("was", visible(was)), ("now", visible(now))]
            entries.append(Entry(f"{label} [{finding.id}]" if finding.id else label, text, sides))
        if len(findings) > MOST_FINDINGS:
            entries.append(Entry(label, f"and {len(findings) - MOST_FINDINGS} more.", []))
    return entries


def _summary(report: Report) -> list[str]:
    return [_shortened(_one_line(report, line), WIDTH) for line in report.summary]


def _one_line(report: Report, text: str) -> str:
    return visible(re.sub(r"[\n\t]\s*", " ", report.comparer.credentials.text(text)))


def _shortened(line: str, width: int) -> str:
    return line if cell_len(line) <= width else f"{set_cell_size(line, width - 3)}..."


def _wrapped(prose: str, width: int) -> list[str]:
    """By columns, of which a Chinese character takes two."""
    return [line.plain.rstrip() for line in Text(prose).wrap(Console(), width)]


def _folded(prefix: str, value: str, width: int) -> list[str]:
    """Unlike wrapping, this keeps every space."""
    first, *rest = chop_cells(value, width - len(prefix)) or [""]
    return [prefix + first, *(" " * len(prefix) + line for line in rest)]


def _stderr(report: Report) -> list[tuple[str, str]]:
    """The server's stderr during each step that crashed, and its end if anything else broke."""
    found: dict[str, str] = {}
    for era in report.eras:
        for index, (step, outcome) in enumerate(zip(report.steps, era.outcomes, strict=True)):
            if not _crashed(outcome) or index in report.settled:
                continue
            # The first traceback of a chain is the server's own. The SDK's wrappers follow it.
            own = CHAINED.split(outcome.stderr)[0]
            if own.strip():
                found.setdefault(f"The server's stderr during {step.name}", own)
        if era.failure or era.refusal or era.gaps:
            found[f"The end of the server's stderr in the {era.name} era"] = era.wire.stderr
    hide = report.comparer.credentials.text
    shown = []
    for title, text in found.items():
        if lines := visible(hide(text)).rstrip().splitlines()[-STDERR_LINES:]:
            lines = [_shortened(line.rstrip(), LONGEST_LINE) for line in lines]
            shown.append((visible(hide(title)), dedent("\n".join(lines))))
    return shown


def _crashed(outcome: Outcome) -> bool:
    failed = [reply for reply in outcome.replies if reply.status != "ok"]
    return any(reply.crashed or TRACEBACK in outcome.stderr for reply in failed)
