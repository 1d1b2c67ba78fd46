"""Edits to one file's text, placed by its syntax tree. What no edit covers stays as it is."""

import ast
import re
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from mcp_lab.migration.audit.tree import Function, Tree
from mcp_lab.migration.migrate.long_lines import WIDTH, split_long_line

Node = ast.stmt | ast.expr | ast.keyword | ast.arg | ast.alias

NEWLINE = re.compile(r"\r\n?|\n")
# The next comma that is not in a comment, and the spaces and comments that follow it.
UP_TO_NEXT_ITEM = re.compile(r"(?:[^,#]|#.*)*,(?:\s|#.*)*")


class Edit(NamedTuple):
    """Put `text` in place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


def apply(text: str, edits: Iterable[Edit]) -> str:
    """An edit inside a span that another replaces is dropped, and found again in the next round."""
    first_newline = NEWLINE.search(text)
    newline = first_newline[0] if first_newline else "\n"
    pieces, at = [], 0
    for edit in sorted(edits, key=_order_of_applying):
        if edit.start >= at:
            pieces += [text[at : edit.start], edit.text.replace("\n", newline)]
            at = edit.end
    return "".join([*pieces, text[at:]])


def _order_of_applying(edit: Edit) -> tuple[int, bool, int]:
    """Of the edits that start at one place, insertions come first, and then the longest."""
    return edit.start, edit.start != edit.end, -edit.end


def unused_name(name: str, taken: Container[str]) -> str:
    """`name`, or else the first of `name_2`, `name_3` and so on that is not taken."""
    chosen, number = name, 1
    while chosen in taken:
        number += 1
        chosen = f"{name}_{number}"
    return chosen


class Draft:
    def __init__(self, tree: Tree, text: str) -> None:
        self.tree, self.text = tree, text
        self.edits: list[Edit] = []
        self._starts = [0, *(match.end() for match in NEWLINE.finditer(text)), len(text)]
        self._words = set(re.findall(r"\w+", text))

    # Places

    def _offset(self, line: int, column: int) -> int:
        # The parser counts a column in UTF-8 bytes.
        return self._starts[line - 1] + len(self.line(line).encode()[:column].decode())

    def line(self, number: int) -> str:
        return self.text[self._starts[number - 1] : self._starts[number]].rstrip("\r\n")

    def start(self, node: Node) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Node) -> int:
        return self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def start_after_comma(self, earlier: Node, node: Node) -> int:
        """Where an argument starts, counting any brackets around it."""
        between = UP_TO_NEXT_ITEM.match(self.text, self.end(earlier))
        return min(between.end(), self.start(node)) if between else self.start(node)

    def source(self, node: Node) -> str:
        return NEWLINE.sub("\n", self.text[self.start(node) : self.end(node)])

    def indent(self, node: Node) -> str:
        line = self.line(node.lineno)
        return line[: len(line) - len(line.lstrip())]

    def starts_line(self, node: Node) -> bool:
        return not self.text[self._starts[node.lineno - 1] : self.start(node)].strip()

    def gap_before(self, item: Node) -> str:
        """What follows the comma when a new item goes beside this one: a space, or a new line."""
        return f"\n{self.indent(item)}" if self.starts_line(item) else " "

    def rest_of_line(self, node: Node) -> str:
        return self.text[self.end(node) : self._starts[node.end_lineno or 0]].rstrip("\r\n")

    def stands_alone(self, node: ast.stmt) -> bool:
        return self.starts_line(node) and self.rest_of_line(node).strip()[:1] in ("", "#")

    @property
    def step(self) -> str:
        """One level of indentation."""
        for function in self.tree.functions:
            if self.starts_line(function.body[0]):
                return self.indent(function.body[0]).removeprefix(self.indent(function))
        return "    "

    def requoted(self, line: str) -> str:
        """A generated line, with the quotes that this file prefers."""
        code = self.text.replace('"""', "")
        is_single = code.count("'") > 2 * code.count('"')
        return line.replace('"', "'") if is_single and "'" not in line else line

    def fresh(self, name: str) -> str:
        """A name that the file does not have yet."""
        chosen = unused_name(name, self._words)
        self._words.add(chosen)
        return chosen

    # Edits

    def edit(self, start: int, end: int, text: str) -> None:
        self.edits.append(Edit(start, end, text))

    def replace(self, node: Node, text: str) -> None:
        self.edit(self.start(node), self.end(node), text)

    def wrap(self, node: Node, before: str, after: str) -> None:
        self.edit(self.start(node), self.start(node), before)
        self.edit(self.end(node), self.end(node), after)

    def unwrap(self, outer: Node, inner: Node) -> None:
        """Keep `inner`, in brackets if it needs the outer ones to span lines."""
        is_safe = inner.lineno == inner.end_lineno or isinstance(inner, ast.Call)
        self.edit(self.start(outer), self.start(inner), "" if is_safe else "(")
        self.edit(self.end(inner), self.end(outer), "" if is_safe else ")")
        self._move_left(inner, outer)

    def rename(self, node: ast.Name | ast.Attribute | ast.keyword, name: str) -> None:
        if isinstance(node, ast.keyword):
            self.edit(self.start(node), self.start(node) + len(node.arg or ""), name)
        else:
            old = node.id if isinstance(node, ast.Name) else node.attr
            self.edit(self.end(node) - len(old), self.end(node), name)

    def delete_lines(self, node: Node, *, after: str = "") -> None:
        """Delete the lines that a node has to itself, and `after` it. A comment there stays."""
        rest = self.rest_of_line(node)
        first = self._starts[node.lineno - 1]
        if comment := rest.strip().removeprefix(after).strip():
            self.edit(first + len(self.indent(node)), self.end(node) + rest.index(comment), "")
        else:
            self.edit(first, self._starts[node.end_lineno or 0], "")

    def block(self, lines: Sequence[str], indent: str) -> str:
        """Lay out lines that are written with four spaces to a level."""
        width = WIDTH - len(indent.expandtabs(4))
        rows = []
        for line in lines:
            for row in split_long_line(line, width):
                level = (len(row) - len(row.lstrip(" "))) // 4
                rows.append(indent + self.step * level + row[4 * level :] if row else "")
        return "\n".join(rows)

    def insert_before(self, node: ast.stmt, lines: Sequence[str]) -> None:
        """Above the statement, its decorators and the comments that lead up to it."""
        at = self._starts[self._first_line(node) - 1]
        self.edit(at, at, self.block(lines, self.indent(node)) + "\n")

    def insert_definition(self, node: ast.stmt, lines: Sequence[str]) -> None:
        """As `insert_before`, with the blank lines that formatters want above a definition."""
        line = self._first_line(node)
        wanted = 1 if node.col_offset else 2
        blank = 0
        while blank < wanted and line - blank > 1 and not self.line(line - blank - 1).strip():
            blank += 1
        missing = [""] * (wanted - blank)
        self.insert_before(node, [*missing, *lines])

    def _first_line(self, node: ast.stmt) -> int:
        """Where a statement begins, with its decorators and the comments that lead up to it."""
        line = min(each.lineno for each in (node, *getattr(node, "decorator_list", [])))
        while line > 1 and self.line(line - 1).startswith(self.indent(node) + "#"):
            if line <= 3 and "mcp-lab" not in self.line(line - 1):
                break  # It may be a shebang or a coding line.
            line -= 1
        return line

    def insert_comment(self, line: int, comment: str) -> None:
        indent = self.line(line).removesuffix(self.line(line).lstrip())
        self.edit(self._starts[line - 1], self._starts[line - 1], f"{indent}{comment}\n")

    def delete_line(self, line: int) -> None:
        self.edit(self._starts[line - 1], self._starts[line], "")

    def insert_after(self, node: ast.stmt, lines: Sequence[str]) -> None:
        line = node.end_lineno or node.lineno
        deeper = re.compile(re.escape(self.indent(node)) + r"\s+#")
        while line + 1 < len(self._starts) and deeper.match(self.line(line + 1)):
            line += 1
        at = self._starts[line - 1] + len(self.line(line))
        self.edit(at, at, "\n" + self.block(lines, self.indent(node)))

    def remove_items(self, items: Sequence[Node], gone: Sequence[Node]) -> None:
        """Remove some of a call's arguments, an import's names or a subscript's parts."""
        for index, item in enumerate(items):
            if item not in gone:
                continue
            rest = self.rest_of_line(item).strip().removeprefix(",").strip()
            comma = re.compile(r"\s*,[ \t]*").match(self.text, self.end(item))
            if self.starts_line(item) and rest[:1] in ("", "#"):
                self.delete_lines(item, after=",")
            elif any(later not in gone for later in items[index:]) or index == 0:
                self.edit(self.start(item), comma.end() if comma else self.end(item), "")
            else:
                before = self.text.rfind(",", self.end(items[index - 1]), self.start(item))
                has_comment = "#" in self.text[before : self.start(item)]
                is_first_left = all(each in gone for each in items[:index])
                start = self.start(item) if has_comment or is_first_left else before
                self.edit(start, comma.end() if comma and is_first_left else self.end(item), "")

    def remove_arguments(self, call: ast.Call, gone: Sequence[Node]) -> None:
        self.remove_items(arguments(call), gone)

    def add_arguments(self, call: ast.Call, texts: Sequence[str]) -> None:
        items, close = arguments(call), self.end(call) - 1
        added = ", ".join(texts)
        if call.lineno == call.end_lineno and len(self.line(call.lineno)) + len(added) + 2 > WIDTH:
            lead = "\n" + self.indent(call) + self.step
            inside = self.text.index("(", self.end(call.func)) + 1
            kept = self.text[inside:close].strip().removesuffix(",")
            rows = "".join(f"{lead}{text}," for text in filter(None, [kept, *texts]))
            self.edit(inside, close, f"{rows}\n{self.indent(call)}")
        elif not items:
            self.edit(close, close, added)
        elif self.starts_line(items[-1]) and self.rest_of_line(items[-1]).strip()[:1] == ",":
            rest = self.rest_of_line(items[-1])
            at = min(self.end(items[-1]) + len(rest), close)
            self.edit(at, at, "".join(f"\n{self.indent(items[-1])}{text}," for text in texts))
        else:
            tail = self.text[self.end(items[-1]) : close]
            at = self.end(items[-1]) + tail.partition("#")[0].rfind(")") + 1
            self.edit(at, at, f", {added}")

    def lift_arguments(self, outer: ast.Call, inner: ast.Call) -> None:
        """`a(b(x, y))` becomes `a(x, y)`, with the inner lines moved left if they were nested."""
        items = arguments(inner)
        before = self.text[self.end(outer.func) : self.start(inner)]
        after = self.text[self.end(inner) : self.end(outer)]
        if "#" in before + after or items[0].lineno == inner.lineno != outer.lineno:
            self.edit(self.start(arguments(outer)[0]), self.start(items[0]), "")
            self.edit(self.end(items[-1]), self.end(inner), "")
            return
        self.edit(self.end(outer.func), self.end(inner.func), "")
        self.edit(self.end(inner), self.end(outer), "")
        self._move_left(inner, outer)

    def _move_left(self, inner: Node, outer: Node) -> None:
        """Indent the later lines of `inner` as if it began on the line of `outer`."""
        extra = len(self.indent(inner)) - len(self.indent(outer))
        strings = [n for n in ast.walk(inner) if isinstance(n, ast.Constant | ast.JoinedStr)]
        long = [n for n in strings if re.search("\"\"\"|'''|\\\\\n", self.source(n))]
        for line in range(inner.lineno + 1, (inner.end_lineno or 0) + 1):
            is_text = any(n.lineno < line <= (n.end_lineno or 0) for n in long)
            if extra > 0 and not is_text and self.line(line)[:extra].isspace():
                self.edit(self._starts[line - 1], self._starts[line - 1] + extra, "")

    def extend_import(self, node: ast.ImportFrom, name: str) -> None:
        last = node.names[-1]
        if last.name != "*":
            self.wrap(last, "", f",{self.gap_before(last)}{name}")

    def add_first_parameter(self, function: Function, text: str) -> None:
        found = [*function.args.posonlyargs, *function.args.args]
        if found and found[0].arg in ("self", "cls"):
            self.edit(self.end(found[0]), self.end(found[0]), f", {text}")
            return
        opening = re.compile(r"\((\s*)(\)?)").search(self.text, self.start(function))
        assert opening
        gap = NEWLINE.sub("\n", opening[1]) or " "
        self.edit(opening.end(1), opening.end(1), text if opening[2] else f"{text},{gap}")


def arguments(call: ast.Call) -> list[ast.expr | ast.keyword]:
    found: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    return sorted(found, key=lambda node: (node.lineno, node.col_offset))
