"""A code cell as top-level statements. Magics are understood, and a syntax error costs only one."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from mcp_lab.grading.names import Definition, Names, names_in

MOST_ERRORS, LONGEST_JOIN = 10, 40
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

# These magics only measure or muffle the Python that they are given.
_AROUND_A_CELL = re.compile(r"\A\s*%%(time|capture|prun)\b.*")
_BEFORE_A_LINE = re.compile(r"(?m)^([ \t]*(?:\w+ *= *)?)%time +")
_OPENS = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_DEFINES = re.compile(r"(?m)^(?:async\s+def|def|class)\s+(\w+)|\A(\w+)\s*=")


@dataclass(frozen=True, eq=False)
class Statement:
    source: str
    line: int
    names: Names
    node: ast.stmt | None
    """None if it has a syntax error."""

    @cached_property
    def shape(self) -> str:
        """The same for two statements that differ only in comments and layout."""
        return ast.dump(self.node) if self.node else self.source

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def replaces(self) -> bool:
        """Whether earlier values of the names that it binds are certainly gone."""
        if isinstance(self.node, ast.Import):  # `import a.b` adds to `import a.c`
            return "." not in (self.node.names[0].asname or self.node.names[0].name)
        plain = Definition | ast.Assign | ast.AnnAssign | ast.ImportFrom | ast.With | ast.AsyncWith
        return isinstance(self.node, plain)


@lru_cache(maxsize=4096)  # most cells of a class are the lesson's own
def statements(cell: str) -> tuple[Statement, ...]:
    cell = _BEFORE_A_LINE.sub(r"\1", _AROUND_A_CELL.sub("", re.sub(r"\r\n?", "\n", cell)))
    with warnings.catch_warnings(action="ignore"):
        try:
            return tuple(_parse(cell, 1))
        except _UNREADABLE:
            return tuple(_salvage(_without_magics(cell)))


def _without_magics(cell: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    blank = "\n" * (len(cell) - len(cell.lstrip("\n")))  # which IPython drops
    try:
        return blank + str(TransformerManager().transform_cell(cell))
    except (*_UNREADABLE, RuntimeError, IndexError):
        return cell


def _parse(text: str, first_line: int, newer: bool = False) -> list[Statement]:
    if newer:
        from mcp_lab.migration.audit.syntax import parse
    body, lines, found = (parse(text) if newer else ast.parse(text)).body, text.split("\n"), []
    for index, node in enumerate(body):
        start = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        parts = _one_name_each(node) if isinstance(node, ast.Import | ast.ImportFrom) else [node]
        shares_a_line = node.col_offset or any(
            after.lineno == node.end_lineno for after in body[index + 1 : index + 2]
        )
        for part in parts:
            whole = part is node and not shares_a_line
            source = "\n".join(lines[start - 1 : node.end_lineno]) if whole else ast.unparse(part)
            found.append(Statement(source, first_line + start - 1, names_in(part), part))
    return found


def _one_name_each(node: ast.Import | ast.ImportFrom) -> list[ast.stmt]:
    if isinstance(node, ast.Import):
        return [ast.Import([alias]) for alias in node.names]
    return [ast.ImportFrom(node.module, [alias], node.level) for alias in node.names]


def _salvage(cell: str) -> Iterator[Statement]:
    """Parse from one line at the margin to the next, or further if a string or bracket is open."""
    lines = cell.split("\n")
    margins = [n for n, line in enumerate(lines) if _OPENS.match(line)]
    after_decorator = {b for a, b in zip(margins, margins[1:], strict=False) if lines[a][0] == "@"}
    cuts = sorted({0, *margins, len(lines)} - after_decorator)
    at, errors = 0, 0
    while at < len(cuts) - 1 and errors < MOST_ERRORS:
        for end in dict.fromkeys([len(cuts) - 1, *range(at + 1, len(cuts))[:LONGEST_JOIN]]):
            try:
                yield from _parse("\n".join(lines[cuts[at] : cuts[end]]), cuts[at] + 1)
            except _UNREADABLE:
                continue
            at = end
            break
        else:
            yield from _unparsed("\n".join(lines[cuts[at] : cuts[at + 1]]), cuts[at] + 1)
            at, errors = at + 1, errors + 1
    for start, stop in zip(cuts[at:], cuts[at + 1 :], strict=False):
        if _DEFINES.search(text := "\n".join(lines[start:stop])):
            yield from _unparsed(text, start + 1)


def _unparsed(text: str, line: int) -> list[Statement]:
    """A statement in a newer Python's syntax, or else one that is broken."""
    try:
        return _parse(text, line, newer=True)
    except _UNREADABLE:
        bound = {name for match in _DEFINES.findall(text) for name in match if name}
        return [Statement(text, line, Names(bound), None)]
