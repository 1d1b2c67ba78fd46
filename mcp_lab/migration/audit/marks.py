"""The comments that migrate leaves where it cannot keep what the code did on mcp 1.x."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from mcp_lab.migration.audit.facts import Module
from mcp_lab.migration.audit.uses import Use
from mcp_lab.migration.changes import TABLE, is_only_for_1x

PREFIX = "# TODO(mcp-lab):"
RULE = re.compile(r"\[([\w-]+)\]\s*$")  # The [sdk-json] that ends a mark.
STRING = re.compile(r""""[^"]*"|'[^']*'""")
# `# mcp-lab: ignore` or `# mcp-lab: ignore[logging, ping]`. The group is the list.
IGNORE = re.compile(r"#\s*mcp-lab:\s*ignore\b(?:\s*\[([^\]]*)\])?", re.IGNORECASE)


@dataclass(frozen=True)
class Mark(Use):
    """A comment that is still in the code. Its line is the comment's own."""

    about: str = ""  # The rule that it names.


def comment_for(rule: str) -> str:
    sentence = TABLE["rules"][rule].get("todo") or TABLE["notes"]["left-to-do"]
    return f"{PREFIX} {sentence} [{rule}]"


def find_marks(module: Module) -> Iterator[Mark]:
    if PREFIX not in module.source.text:
        return
    in_strings = _lines_in_strings(module)
    for number, line in enumerate(module.source.lines, 1):
        if PREFIX in STRING.sub("", line) and number not in in_strings:
            named = RULE.search(line)
            about = named[1] if named else ""
            has_advice = about in TABLE["rules"] and is_only_for_1x(about)
            yield Mark(about if has_advice else "sdk-todo", module, number, 0, about=about)


def line_to_mark(use: Use) -> int:
    """The nearest line above which a comment changes nothing."""
    lines, line = use.module.source.lines, use.line
    by_class = use.module.source.outline.by_class
    for kind in (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef):
        for node in by_class[kind]:
            if node.lineno == line and node.decorator_list:
                line = node.decorator_list[0].lineno
    in_strings = _lines_in_strings(use.module)
    while line > 1 and (line in in_strings or lines[line - 2].endswith("\\")):
        line -= 1
    if line > 1 and IGNORE.match(lines[line - 2].lstrip()):
        line -= 1  # It counts only directly above its line.
    return line


def is_marked(use: Use) -> bool:
    """Whether the comments above a use have its mark already."""
    if PREFIX not in use.module.source.text:
        return False
    for line in reversed(use.module.source.lines[: line_to_mark(use) - 1]):
        if not line.lstrip().startswith("#"):
            break
        if PREFIX in line and f"[{use.rule}]" in line:
            return True
    return False


def is_ignored(use: Use, rule: str = "") -> bool:
    """Whether a comment on the line, or alone on the line above, turns this finding off."""
    lines = lines_that_may_ignore(use.module.source.lines, use.line)
    names = {rule or use.rule, use.feature}
    return any(ignores(STRING.sub("", line), names) for line in lines)


def lines_that_may_ignore(lines: list[str], number: int) -> list[str]:
    """The line of this number and, if it is only a comment, the one above."""
    found = [lines[number - 1]]
    if number > 1 and lines[number - 2].lstrip().startswith("#"):
        found.append(lines[number - 2])
    return found


def ignores(line: str, names: set[str]) -> bool:
    """Whether a line has `# mcp-lab: ignore`, bare or with one of these rules or features."""
    comment = IGNORE.search(line)
    if comment is None:
        return False
    listed = comment[1]
    return listed is None or not names.isdisjoint(re.findall(r"[\w-]+", listed.lower()))


def _lines_in_strings(module: Module) -> set[int]:
    """The lines that begin inside a string."""
    by_class = module.source.outline.by_class
    found: set[int] = set()
    for node in (*by_class[ast.Constant], *by_class[ast.JoinedStr]):
        found.update(range(node.lineno + 1, node.end_lineno + 1))
    return found
