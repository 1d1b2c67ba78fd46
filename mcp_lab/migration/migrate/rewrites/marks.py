"""Leave a comment at each change that no rewrite keeps."""

from mcp_lab.migration.audit.marks import Mark, comment_for, is_ignored, is_marked, line_to_mark
from mcp_lab.migration.audit.run import findings_in
from mcp_lab.migration.changes import TABLE
from mcp_lab.migration.migrate.work import Work


def write_marks(work: Work) -> None:
    """Mark what only 1.x code is reported for, since no later run would find it."""
    for rule, row in TABLE["rules"].items():
        if "todo" in row:
            for module, line in {(use.module, line_to_mark(use)) for use in work.uses(rule)}:
                work.editor(module).insert_comment(line, comment_for(rule))


def mark_what_is_left(work: Work) -> None:
    """Mark the other findings in upgraded files that let a server start."""
    if not work.analysis.old_files:
        return
    places = set()
    logging_files = set()
    for use, finding in findings_in(work.analysis, str):
        is_upgraded = use.module.path in work.analysis.old_files and not use.module.source.places
        has_own_round = use.rule == "sdk-thread" or "todo" in TABLE["rules"][use.rule]
        is_plain_error = finding.feature == "sdk" and finding.severity == "fails"
        if not is_upgraded or has_own_round or is_plain_error or finding.severity == "deprecated":
            continue
        if isinstance(use, Mark) or is_ignored(use, finding.rule):
            continue
        if use.rule == "logging-send":  # A file may have hundreds, so only its first is marked.
            if use.module in logging_files:
                continue
            logging_files.add(use.module)
        if not is_marked(use):
            places.add((use.module, line_to_mark(use), use.rule))
    for module, line, rule in sorted(places, key=lambda place: place[1:]):
        work.editor(module).insert_comment(line, comment_for(rule))
