"""Show a report as plain text or as HTML."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator

from mcp_lab.migration.audit.report import SEVERITIES, Finding, Report
from mcp_lab.notebook.html import render, visible

WIDTH = 100
LOGGING_FILES_SHOWN = 10
LOGGING_LINES_SHOWN = 8


def as_text(report: Report) -> str:
    return printable([*finding_lines(report), _summary(report)])


def printable(lines: list[str]) -> str:
    return "\n".join(visible(line).replace("\n", "\\n") for line in lines)


def finding_lines(report: Report) -> list[str]:
    lines = []
    for group in report.groups():
        first = group[0]
        lines.append(f"{SEVERITIES[first.severity].upper()} ({_title(group)})")
        lines += _wrapped(first.message)
        if first.feature == "logging":
            lines += [f"    {line}" for line in _by_file(group)]
        else:
            for finding in group:
                lines.append(f"    {finding.path}:{finding.place}  {finding.code}")
                if finding.note:
                    lines.append(f"      {finding.note}")
        lines += [*_wrapped(f"Instead: {first.replacement}"), f"  Lesson: {first.lesson}", ""]
    if report.skipped:
        lines.append("COULD NOT CHECK")
        lines += [*(f"    {each.path}: {each.reason}" for each in report.skipped), ""]
    return lines


def as_html(report: Report, summary: str = "") -> str:
    return render(
        "migration/audit/report.html",
        report=report,
        summary=summary or _summary(report),
        headings=SEVERITIES,
        title=_title,
        by_file=_by_file,
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent="  ", subsequent_indent="  ")


def _title(group: list[Finding]) -> str:
    return f"{group[0].rule}, {count(len(group), 'use')}"


def _by_file(group: list[Finding]) -> Iterator[str]:
    """One short line a file, so that hundreds of log calls do not bury the rest."""
    places = defaultdict(list)
    for finding in group:
        places[finding.path].append(finding.place)
    for path, found in list(places.items())[:LOGGING_FILES_SHOWN]:
        line = f"{path}:{', '.join(found[:LOGGING_LINES_SHOWN])}"
        if len(found) > LOGGING_LINES_SHOWN:
            line += f" and {len(found) - LOGGING_LINES_SHOWN} more"
        yield line
    if len(places) > LOGGING_FILES_SHOWN:
        more_files = count(len(places) - LOGGING_FILES_SHOWN, "more file")
        yield f"and {more_files}; `--format json` lists every use"
    not_awaited = [finding for finding in group if finding.note]
    if not_awaited:
        yield f"Never awaited, so doing nothing today either: {count(len(not_awaited), 'call')}."


def _summary(report: Report) -> str:
    checked = f"Checked {count(report.checked, 'file')}"
    counts = Counter(finding.severity for finding in report.findings)
    kinds = ", ".join(f"{number:,} {severity}" for severity, number in counts.items())
    found = f"{count(len(report.findings), 'finding')} ({kinds})" if counts else "no findings"
    sentences = [f"{checked}: {found}."]
    if report.ignored:
        sentences.append(f"Comments turn off {count(report.ignored, 'finding')}.")
    if report.skipped:
        sentences.append(f"Could not check {count(len(report.skipped), 'path')}.")
    return " ".join(sentences)
