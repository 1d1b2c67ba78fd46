"""A code cell as top-level statements. Magics are understood, and a syntax error costs only one."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from mcp_lab.grading.global_names import Definition, Names, names_in

# These bound the work on a cell that has syntax errors.
MAX_ERRORS, MAX_PIECES_JOINED = 10, 40
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

# These magics only measure or muffle the Python that they are given.
_AROUND_A_CELL = re.compile(r"\A\s*%%(time|capture|prun)\b.*")
_BEFORE_A_LINE = re.compile(r"(?m)^([ \t]*(?:\w+ *= *)?)%time +")
# A line at the margin that is no comment, closing bracket or later clause of a statement.
_OPENS_A_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_DEFINES = re.compile(
    r"(?m)^(?:async\s+def|def|class)\s+(?P<definition>\w+)|\A(?P<variable>\w+)\s*="
)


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
    cell = re.sub(r"\r\n?", "\n", cell)
    cell = _AROUND_A_CELL.sub("", cell)
    cell = _BEFORE_A_LINE.sub(r"\1", cell)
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

        body = parse(text).body
    else:
        body = ast.parse(text).body
    lines = text.split("\n")
    found = []
    for index, node in enumerate(body):
        start = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        parts = _one_name_each(node) if isinstance(node, ast.Import | ast.ImportFrom) else [node]
        next_is_on_its_line = index + 1 < len(body) and body[index + 1].lineno == node.end_lineno
        shares_a_line = node.col_offset > 0 or next_is_on_its_line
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
    """The statements of a cell that may not parse whole. It is cut into pieces at the margin."""
    lines = cell.split("\n")
    margins = [number for number, line in enumerate(lines) if _OPENS_A_STATEMENT.match(line)]
    decorated = {below for above, below in pairwise(margins) if lines[above].startswith("@")}
    cuts = sorted({0, *margins, len(lines)} - decorated)
    pieces = ["\n".join(lines[start:stop]) for start, stop in pairwise(cuts)]

    at, errors = 0, 0
    while at < len(pieces) and errors < MAX_ERRORS:
        # All the rest, or else as few pieces as parse: a string or a bracket may span several.
        ends = [len(pieces), *range(at + 1, len(pieces))[:MAX_PIECES_JOINED]]
        for end in ends:
            try:
                yield from _parse("\n".join(pieces[at:end]), cuts[at] + 1)
            except _UNREADABLE:
                continue
            at = end
            break
        else:
            yield from _unparsed(pieces[at], cuts[at] + 1)
            at += 1
            errors += 1
    # After so many errors, only the definitions are still worth reading.
    for index in range(at, len(pieces)):
        if _DEFINES.search(pieces[index]):
            yield from _unparsed(pieces[index], cuts[index] + 1)


def _unparsed(text: str, line: int) -> list[Statement]:
    """A statement in a newer Python's syntax, or else one that is broken."""
    try:
        return _parse(text, line, newer=True)
    except _UNREADABLE:
        bound = {found["definition"] or found["variable"] for found in _DEFINES.finditer(text)}
        return [Statement(text, line, Names(bound), None)]
