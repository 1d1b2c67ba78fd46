"""Put the steps together: find files, read them, resolve names, and word the findings."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path

from mcp_lab.migration.audit import api
from mcp_lab.migration.audit.analysis import Analysis, Progress, read_all
from mcp_lab.migration.audit.eras import serves_both_eras
from mcp_lab.migration.audit.fail_open import ErrorPaths
from mcp_lab.migration.audit.marks import Mark, is_ignored
from mcp_lab.migration.audit.old_pins import find_old_pins
from mcp_lab.migration.audit.report import SEVERITIES, Finding, Report, Skipped
from mcp_lab.migration.audit.requirements import Requirements
from mcp_lab.migration.audit.uses import Use
from mcp_lab.migration.changes import TABLE, is_only_for_1x

RULES = TABLE["rules"]


def audit(
    path: str | PathLike[str],
    *more: str | PathLike[str],
    relative_to: str | PathLike[str] | None = None,
    fail_on: str = "deprecated",
    progress: Progress = lambda stage, done, total: None,
) -> Report:
    """Report what breaks on mcp 2.x or revision 2026-07-28, and what is deprecated. Runs no code.

    Each path is a Python file, a notebook or a folder. Paths are reported as they were given, or
    from the folder `relative_to`. `fail_on` is the mildest severity that makes `exit_code` 1.
    `progress(stage, done, total)` is called after each file.
    """
    if fail_on not in SEVERITIES:
        raise ValueError(f"fail_on must be one of {', '.join(SEVERITIES)}, not {fail_on!r}")
    named = [Path(p).expanduser() for p in (path, *more)]
    modules, skipped = read_all(named, progress)
    analysis = Analysis(modules, Requirements(), progress)
    shown = path_shower(relative_to)
    pins = list(find_old_pins(named, modules, skipped, shown, drafts={}))
    return report_on(analysis, skipped, shown, also=pins, fail_on=fail_on)


def path_shower(relative_to: str | PathLike[str] | None) -> Callable[[Path], str]:
    """A function that writes a path as the report shows it."""

    def shown(file: Path) -> str:
        if relative_to is not None and file.absolute().is_relative_to(Path(relative_to).absolute()):
            return file.absolute().relative_to(Path(relative_to).absolute()).as_posix()
        return str(file)

    return shown


def report_on(
    analysis: Analysis,
    skipped: list[Skipped],
    shown: Callable[[Path], str],
    *,
    also: Iterable[Finding] = (),
    fail_on: str = "deprecated",
) -> Report:
    findings, ignored = list(also), 0
    reported = set()
    for use, finding in findings_in(analysis, shown):
        if is_ignored(use, finding.rule):
            ignored += 1
            continue
        if isinstance(use, Mark) and (use.module, use.about) in reported:
            continue  # The mark would say the same again.
        findings.append(finding)
        if not is_only_for_1x(use.rule):
            reported.add((use.module, use.rule))
    findings.sort(key=_worst_first)
    skipped = [Skipped(shown(Path(each.path)), each.reason) for each in skipped]
    skipped.sort(key=lambda each: each.path)
    return Report(findings, skipped, len(analysis.modules), ignored, fail_on)


def findings_in(analysis: Analysis, shown: Callable[[Path], str]) -> Iterator[tuple[Use, Finding]]:
    """Every finding, ignored or not, with the marks last."""
    error_paths = ErrorPaths(analysis.trees)
    for use in (*analysis.sdk_changes, *analysis.protocol_uses()):
        finding = _finding(use, shown(use.module.path), error_paths)
        still_counts = finding.severity in ("fails-open", "deprecated")
        if still_counts or not serves_both_eras(use, analysis.trees):
            yield use, finding
    for mark in analysis.marks:
        yield mark, _finding(mark, shown(mark.module.path), error_paths)


def _finding(use: Use, path: str, error_paths: ErrorPaths) -> Finding:
    rule, note = use.rule, ""
    if use.call and use.call.discarded and not use.call.awaited and use.rule not in api.NOT_ASYNC:
        note = TABLE["notes"]["not-awaited"]
    elif use.call and use.rule in api.REVERSE_REQUESTS:
        is_question = use.feature == "elicitation"
        if is_question and error_paths.fails_open(use.call):
            rule = "elicitation-fails-open"
        elif error_paths.is_swallowed(use.call, is_question=is_question):
            rule = f"{use.rule}-caught"
    row = RULES[use.rule] | RULES[rule]
    advice = {key: row[key] for key in ("severity", "message", "lesson")}
    advice["replacement"] = use.detail or row.get("replacement") or row["todo"]
    if isinstance(use, Mark):
        advice["replacement"] += " Then delete the comment."
    places = use.module.source.places
    cell, line = places[use.line - 1] if places else (None, use.line)
    code = use.module.source.lines[use.line - 1].strip()[:200]
    return Finding(path, line, use.feature, code=code, note=note, cell=cell, rule=rule, **advice)


def _worst_first(finding: Finding) -> tuple[object, ...]:
    severity = list(SEVERITIES).index(finding.severity)
    feature = api.FEATURES.index(finding.feature)
    return severity, feature, finding.path, finding.cell or 0, finding.line, finding.message
