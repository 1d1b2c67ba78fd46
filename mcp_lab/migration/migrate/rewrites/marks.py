"""Leave a comment at each change that no rewrite keeps."""

from mcp_lab.migration.audit.marks import comment_for, line_to_mark
from mcp_lab.migration.changes import TABLE
from mcp_lab.migration.migrate.work import Work


def write_marks(work: Work) -> None:
    for rule, row in TABLE["rules"].items():
        if "todo" in row:
            for module, line in {(use.module, line_to_mark(use)) for use in work.uses(rule)}:
                work.editor(module).insert_comment(line, comment_for(rule))
