"""Parse current Python on any interpreter that the lab supports.

`ast` is quick and strict but knows only the running version's grammar. What it rejects is
rewritten in 3.11's grammar, with each call kept at its line and column, and offered to it again.
tree-sitter finds the strings for that rewrite. It cannot be the judge itself: it accepts bad
indentation and rejects defaults on type parameters.
"""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import tree_sitter_python
from tree_sitter import Language, Node, Parser

PYTHON = Language(tree_sitter_python.language())
NAME = rb"[\w\x80-\xff]+"
GENERIC = re.compile(rb"\b(?:def|class|type)[ \t]+" + NAME + rb"[ \t]*(?=\[)")
SOFT_KEYWORD = re.compile(
    rb"(?:^|[;:])[ \t]*(type[ \t]+(?=" + NAME + rb"[ \t]*[=\[])|lazy[ \t]+(?=(?:import|from)\b))",
    re.MULTILINE,
)
BARE_EXCEPT_LIST = re.compile(rb"^[ \t]*except\b[ \t]*\*?([^:\n]*,[^:\n]*):", re.MULTILINE)
LEADING_STAR = re.compile(rb"[(\[{]\s*(\*\*?)")
STRUCTURE = re.compile(rb"[()\[\]{},]|\bfor\b")

Edit = tuple[int, int, bytes]  # The start and end of a span, and what replaces it.


class Outline:
    """A syntax tree, with each node's parent and the nodes of each class."""

    def __init__(self, text: str) -> None:
        self.root = parse(text)
        self.parents: dict[ast.AST, ast.AST] = {}
        self.by_class: dict[type, list[Any]] = defaultdict(list)
        nodes: list[ast.AST] = [self.root]
        for node in nodes:
            self.by_class[type(node)].append(node)
            if not isinstance(node, ast.Name | ast.Constant):
                for child in ast.iter_child_nodes(node):
                    self.parents[child] = node
                    nodes.append(child)


def parse(text: str) -> ast.Module:
    """Raises SyntaxError for anything that no current Python would accept."""
    try:
        with warnings.catch_warnings(action="ignore"):
            try:
                return ast.parse(text)
            except SyntaxError:
                return ast.parse(_in_old_grammar(text.encode()).decode())
    except (ValueError, RecursionError, MemoryError) as error:
        reason = str(error) if isinstance(error, ValueError) else "nested too deeply"
        raise SyntaxError(reason) from error


def _in_old_grammar(source: bytes) -> bytes:
    edits: list[Edit] = []
    code = bytearray(source)  # The source with strings and comments blanked, safe for patterns.
    for node in _outermost(Parser(PYTHON).parse(source).root_node):
        code[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
        if node.type != "comment" and _is_interpolated(node):
            edits.append((node.start_byte, node.end_byte, _as_tuple(node, source)))
    return _apply(source, 0, len(source), edits + list(_new_statements(bytes(code))))


def _outermost(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in ("string", "concatenated_string", "comment"):
            yield node
        else:
            pending += node.children


def _parts(string: Node) -> list[Node]:
    return [string] if string.type == "string" else string.children


def _is_interpolated(string: Node) -> bool:
    starts = [part.children[0].text or b"" for part in _parts(string) if part.type == "string"]
    return not string.has_error and any(re.search(rb"[fFtT]", start) for start in starts)


def _as_tuple(string: Node, source: bytes) -> bytes:
    """f"a {x} b {y}" becomes (    x,    y,), so the calls inside it are still seen."""
    start, end = string.start_byte, string.end_byte
    text = bytearray(re.sub(rb"[^\n]", b" ", source[start:end]))
    for field in (child for part in _parts(string) for child in part.children):
        if value := field.child_by_field_name("expression"):
            inner = [
                (node.start_byte, node.end_byte, _as_tuple(node, source))
                for node in _outermost(value)
                if node.type != "comment" and _is_interpolated(node)
            ]
            code = _apply(source, value.start_byte, value.end_byte, inner)
            text[value.start_byte - start : value.end_byte - start] = code
            if not code.endswith(b","):
                text[field.end_byte - 1 - start] = ord(",")
    return b"(" + bytes(text[1:-1]) + b")"


def _new_statements(code: bytes) -> Iterator[Edit]:
    for match in GENERIC.finditer(code):  # def f[T = int](): ...
        for mark in _same_level(code, match.end()):
            if mark[0] == b"]":
                blank = re.sub(rb"[^\n]", b" ", code[match.end() : mark.end()])
                yield match.end(), mark.end(), blank.replace(b"\n", b"\\\n")
    for match in SOFT_KEYWORD.finditer(code):  # type X = int; lazy import x
        yield match.start(1), match.end(1), b"0;".ljust(len(match[1]))
    for match in BARE_EXCEPT_LIST.finditer(code):  # except A, B:
        if not re.search(rb"\bas\b", match[1]):
            yield match.start(1), match.start(1), b"("
            yield match.end(1), match.end(1), b")"
    for match in LEADING_STAR.finditer(code):  # [*x for x in xs]
        first = next(_same_level(code, match.start()), None)
        if first and first[0] == b"for":
            yield match.start(1), match.end(1), b" " * len(match[1])


def _same_level(code: bytes, bracket: int) -> Iterator[re.Match[bytes]]:
    """The commas and `for`s directly inside the bracket at this offset, then its closer."""
    depth = 0
    for mark in STRUCTURE.finditer(code, bracket + 1):
        if mark[0] in b"([{":
            depth += 1
            continue
        if depth == 0:
            yield mark
        if mark[0] in b")]}":
            if depth == 0:
                return
            depth -= 1


def _apply(source: bytes, start: int, end: int, edits: list[Edit]) -> bytes:
    pieces = []
    for first, last, text in sorted(edits):
        if first >= start:
            pieces += [source[start:first], text]
            start = last
    return b"".join([*pieces, source[start:end]])
