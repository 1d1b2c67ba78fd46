"""Keeping Run All working when a learner's code has new neighbors.

Their cell may use a name that the lesson now defines further down, or not at all. It may also set a
name that was free at the end of the lesson, and that the cells now below it rely on.
"""

import ast
import dis
import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType

from mcp_lab.course import notes
from mcp_lab.course.editions import Cell, Edition, digest, source


@dataclass
class _Code:
    """A statement or a whole cell, with the global names that it reads and sets."""

    text: str = ""
    reads: set[str] = field(default_factory=set)
    sets: dict[str, "_Code"] = field(default_factory=dict)
    """Each name, with the last statement that sets it."""
    is_definition: bool = False
    """Whether it only defines something, so that a copy can run anywhere."""


Scope = dict[str, _Code]


def keep_running(
    cells: Sequence[Cell], before: Sequence[Cell], new: Edition, language: str
) -> list[Cell]:
    """The merged `cells`, mended where the learner's code no longer has what it had `before`."""
    if all(cell["cell_type"] != "code" or _is_in(new, cell) for cell in cells):
        return list(cells)
    lesson = _Lesson(cells, before, new, language)
    mended = []
    for index in range(len(cells)):
        mended += lesson.mended(index)
    return mended


def _is_in(edition: Edition, cell: Cell) -> bool:
    return digest(source(cell)) in {ours.digest for ours in edition}


def relies_on(cell: Cell, other: Cell) -> bool:
    """Whether a cell reads a name that the other sets."""
    return bool(_read_cell(cell).reads & _read_cell(other).sets.keys())


class _Lesson:
    def __init__(
        self, cells: Sequence[Cell], before: Sequence[Cell], new: Edition, language: str
    ) -> None:
        self.cells, self.new, self.language = cells, new, language
        self.code = [_read_cell(cell) for cell in cells]
        self.code_before = [_read_cell(cell) for cell in before]
        self.texts_before = [code.text for code in self.code_before]
        self.our_ids = {each.id for each in new}
        self.scope: Scope = {}

    def mended(self, index: int) -> list[Cell]:
        """What stands for a cell. Call it for each in turn, from the top."""
        cell, code = self.cells[index], self.code[index]
        if not code.text or self._is_ours(index) or code.text not in self.texts_before:
            self.scope |= code.sets
            return [cell]

        was_at = self.texts_before.index(code.text)
        had: Scope = {}
        for above in self.code_before[:was_at]:
            had |= above.sets
        copies: Scope = {}
        missing = [name for name in sorted(code.reads) if not self._provide(name, had, copies)]
        taken = self._taken_from_the_lesson(index, self.texts_before[was_at:])

        remarks = []
        if missing:
            remarks.append(notes.about_names("missing", missing, self.language))
        if taken:
            remarks.append(notes.about_names("taken", taken, self.language))
        redefined = self._redefined(code, had)
        is_outdated = cell == allowed_to_fail(cell)  # as merge.py marks their version of our cell
        if redefined and is_outdated and not self._must_run(index):
            remarks.append(notes.about_names("redefined", redefined, self.language))
        if remarks and not self._must_run(index):
            raw = {key: cell[key] for key in ("id", "metadata", "source") if key in cell}
            return [raw | {"cell_type": "raw"}, notes.set_aside(remarks, self.language)]

        if missing or redefined:
            cell = allowed_to_fail(cell)
        mended = [cell]
        if copies:
            texts = dict.fromkeys(statement.text for statement in copies.values())
            mended.insert(0, notes.definitions(list(texts), self.language))
        if remarks:
            mended.append(notes.left_running(remarks, self.language))
        self.scope |= copies | code.sets
        return mended

    def _is_ours(self, index: int) -> bool:
        return _is_in(self.new, self.cells[index])

    def _stands_for_ours(self, index: int) -> bool:
        """Whether it is the lesson's own cell, edited or not."""
        return self._is_ours(index) or self.cells[index].get("id") in self.our_ids

    def _is_answer(self, index: int) -> bool:
        return any(starter.is_answered_in(self.cells[index]) for starter in self.new)

    def _must_run(self, index: int) -> bool:
        """Whether the lesson or an answer relies on it."""
        if self._stands_for_ours(index) or self._is_answer(index):
            return True
        names = set(self.code[index].sets)
        for later in range(index + 1, len(self.cells)):
            code = self.code[later]
            if names & code.reads and not self._is_ours(later) and self._is_answer(later):
                return True
            names -= set(code.sets)
        return False

    def _provide(self, name: str, had: Scope, copies: Scope) -> bool:
        """Add to `copies` what a name needs to mean something again. False if that cannot be."""
        if name in self.scope or name in copies or name not in had:
            return True
        statement = had[name]
        if not statement.is_definition:
            return False
        others = {key: value for key, value in had.items() if key != name}  # it may call itself
        with_its_needs = dict(copies)
        if not all(self._provide(each, others, with_its_needs) for each in sorted(statement.reads)):
            return False
        copies |= with_its_needs | {name: statement}
        return True

    def _redefined(self, code: _Code, had: Scope) -> list[str]:
        names = code.reads & had.keys() & self.scope.keys()
        return sorted(name for name in names if had[name].text != self.scope[name].text)

    def _taken_from_the_lesson(self, index: int, were_below: Collection[str]) -> list[str]:
        """The names that it changes under cells of ours which it did not stand above before."""
        if self._stands_for_ours(index) and not self._is_answer(index):
            return []
        changed = set()
        for name, statement in self.code[index].sets.items():
            if name not in self.scope:
                continue
            # The same `server = MCPServer()` again still loses the first one's tools.
            if not statement.is_definition or self.scope[name].text != statement.text:
                changed.add(name)
        taken = set()
        for later in range(index + 1, len(self.cells)):
            code = self.code[later]
            if self._is_ours(later) and code.text not in were_below:
                taken |= changed & code.reads
            changed -= set(code.sets)
        return sorted(taken)


def allowed_to_fail(cell: Cell) -> Cell:
    """A code cell with the tag by which Run All carries on after its error."""
    metadata = cell.get("metadata", {})
    tags = metadata.get("tags", [])
    if cell["cell_type"] != "code" or "raises-exception" in tags:
        return cell
    return cell | {"metadata": metadata | {"tags": [*tags, "raises-exception"]}}


def _read_cell(cell: Cell) -> _Code:
    """A cell that is text, or is not Python, reads and sets nothing."""
    if cell["cell_type"] != "code":
        return _Code()
    whole = _Code(source(cell))
    if re.match(r"\s*%%(?!time\b|capture\b)", whole.text):  # such as %%writefile
        return whole
    without_magics = re.sub(r"(?m)^[%!].*", "", whole.text)
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = _read_statements(without_magics)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return whole
    for statement in statements:
        whole.reads |= statement.reads - whole.sets.keys()
        whole.sets |= statement.sets
    return whole


@lru_cache(maxsize=256)  # most cells are the same before and after
def _read_statements(text: str) -> list[_Code]:
    nodes: list[ast.stmt] = []
    for node in ast.parse(text).body:
        if isinstance(node, ast.Import):
            nodes += [ast.Import([alias]) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            nodes += [ast.ImportFrom(node.module, [alias], node.level) for alias in node.names]
        else:
            nodes.append(node)

    statements = []
    for node in nodes:
        statement = _Code(ast.unparse(node), is_definition=_is_definition(node))
        compiled = compile(statement.text, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        statement.reads, names = _names_in(compiled)
        statement.sets = dict.fromkeys(names, statement)
        statements.append(statement)
    return statements


def _names_in(compiled: CodeType) -> tuple[set[str], set[str]]:
    """The global names that code reads before it sets them, and those that it sets."""
    reads: set[str] = set()
    sets: set[str] = set()
    for instruction in dis.get_instructions(compiled):
        if instruction.opname == "STORE_NAME":
            sets.add(instruction.argval)
        elif instruction.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            reads |= {instruction.argval} - sets
    for inner in compiled.co_consts:
        if isinstance(inner, CodeType):  # a function or a class
            reads |= _names_in(inner)[0] - sets
    return reads, sets


def _is_definition(node: ast.stmt) -> bool:
    match node:
        case ast.Import() | ast.ImportFrom():
            return True
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            # `@dataclass` is harmless, but `@server.tool()` changes the server.
            return all("." not in ast.unparse(each) for each in node.decorator_list)
        case ast.Assign(targets=[ast.Name()]):
            return not any(isinstance(part, ast.Call | ast.Await) for part in ast.walk(node))
    return False
