"""Cutting an answer out of a notebook, along with the statements that it depends on."""

import ast
import builtins
import copy
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path

from mcp_lab import lessons
from mcp_lab.grading.global_names import Definition, names_in
from mcp_lab.grading.programs import Program, Step
from mcp_lab.grading.statements import Statement, statements
from mcp_lab.practice.exercises.catalog import CHECK_CALL

BUILTIN_NAMES = frozenset([*dir(builtins), "display"])


class Script:
    """A notebook's statements in order. A place in it is an index into `statements`.

    The lesson's own come first, up to `start`. They stand in for what the learner has deleted.
    """

    def __init__(self, lesson: Path, cells: Iterable[tuple[int, str]]) -> None:
        numbered = [(0, each) for each in of_lesson(lesson)]
        self.start = len(numbered)
        numbered += [(number, each) for number, source in cells for each in statements(source)]
        self.cells = [number for number, _ in numbered]
        self.statements = [each for _, each in numbered]
        self.end = len(numbered)
        self._ours = {each.shape for each in of_lesson(lesson)}
        self._binders: dict[str, list[int]] = defaultdict(list)
        self._changers: dict[str, list[int]] = defaultdict(list)
        for place, each in enumerate(self.statements):
            for name in each.names.bound:
                self._binders[name].append(place)
            for name in each.names.changed:
                self._changers[name].append(place)

    def binders(self, name: str) -> list[int]:
        """The places where the learner's notebook binds a name."""
        return [place for place in self._binders.get(name, ()) if place >= self.start]

    @cached_property
    def unshadowed(self) -> "Script":
        """The same, but that no plain variable hides a builtin or an import."""
        other = copy.copy(self)
        other._binders = self._binders.copy()
        for name, places in self._binders.items():
            if name in BUILTIN_NAMES or any(self.statements[place].is_import for place in places):
                other._binders[name] = [p for p in places if not _is_data(self.statements[p])]
        return other

    def is_the_lessons(self, place: int) -> bool:
        return self.statements[place].shape in self._ours

    def sources(self, name: str, at: int) -> list[int]:
        """The statements that give a name its value at a place.

        That is its latest definition there, or failing that the next, or failing that the lesson's.
        """
        binders = self._binders.get(name, [])
        parsed = [place for place in binders if self.statements[place].node]
        broken = [place for place in binders if not self.statements[place].node]
        # A statement of the lesson's own never uses the learner's definitions.
        learners = [place for place in parsed if place >= self.start] if at >= self.start else []
        if earlier := [place for place in learners if place < at]:
            return self._history(name, earlier, at)
        if name in BUILTIN_NAMES:
            return []
        if learners:
            return self._history(name, learners[:1], self.end)
        if broken:
            return broken[-1:]
        until = min(at, self.start)
        if ours := [place for place in parsed if place < until]:
            return self._history(name, ours, until)
        return self.binders("*")  # it may come from `from x import *`

    def _history(self, name: str, binders: list[int], until: int) -> list[int]:
        """Back to the last binder that replaces the value, and what changes it after that."""
        found = []
        for place in reversed(binders):
            found.append(place)
            if self.statements[place].replaces:
                break
        # What a cell does to an imported thing is no part of an answer, and is how checks get bent.
        if any(_imports(self.statements[place], name) for place in found):
            return found
        return found + [place for place in self._changers[name] if found[-1] < place < until]

    def needs(self, answer: ast.expr, at: int, also: Sequence[int] = ()) -> set[int]:
        """The places of all that an expression needs, if it is checked at a place."""
        names = names_in(answer)
        # Each is a needed statement's place, with the place from which its functions are called.
        pending = []
        for name in names.now | names.later:
            pending += [(place, at) for place in self.sources(name, at)]
        pending += [(place, place) for place in also]
        seen: set[tuple[int, int]] = set()
        looked_up: set[tuple[str, int]] = set()
        while pending:
            item = pending.pop()
            if item in seen:
                continue
            seen.add(item)
            # A function reads its globals when it is called: during the check, or by the statement
            # that asked for it.
            place, caller = item
            names = self.statements[place].names
            wanted = {(name, place) for name in names.now}
            moments = {caller, at} if place >= self.start else {self.start - 1}
            wanted |= {(name, moment) for name in names.later for moment in moments}
            for name, moment in wanted - looked_up:
                pending += [(source, moment) for source in self.sources(name, moment)]
            looked_up |= wanted
        return {place for place, _ in seen}

    def set_up_calls(self, needed: set[int], answer: ast.expr, at: int) -> list[int]:
        """Statements that may change the answer's data at one remove, such as `fill(TABLE)`."""
        data: set[str] = set()
        for each in (self.statements[place] for place in needed):
            if not each.is_import and not isinstance(each.node, Definition):
                data |= each.names.bound
            data |= {
                name for name in each.names.later if not self._binders.get(name)
            } - BUILTIN_NAMES
        if not data:
            return []
        tries_the_answer = names_in(answer).now | {"check"}
        found = []
        for place in range(self.start, at):
            each = self.statements[place]
            only_defines = isinstance(each.node, Definition) and not each.node.decorator_list
            if only_defines or place in needed or self.is_the_lessons(place):
                continue
            touched, writes = self._could_touch(each)
            may_change_data = (writes and touched & data) or each.names.method_called & data
            if may_change_data and touched.isdisjoint(tries_the_answer):
                found.append(place)
        return found

    def _could_touch(self, statement: Statement) -> tuple[set[str], bool]:
        """Every name that running a statement could touch, and whether it could change any."""
        pending = list(statement.names.now)
        touched: set[str] = set()
        writes = statement.names.writes
        while pending:
            name = pending.pop()
            if name in touched:
                continue
            touched.add(name)
            for place in self.binders(name):
                names = self.statements[place].names
                pending += names.now | names.later | names.declared
                writes = writes or names.writes
        return touched, writes

    def program(self, answer: ast.expr, places: Iterable[int]) -> Program:
        future_imports = [
            place
            for place in self.binders("annotations")
            if self.statements[place].source.startswith("from __future__")
        ]
        steps = []
        for place in sorted(places):
            each = self.statements[place]
            postponed = bool(future_imports) and place > future_imports[0]
            steps.append(Step(self.cells[place], each.line, each.source, postponed))
        return Program(tuple(steps), ast.unparse(answer))


@cache
def of_lesson(lesson: Path) -> tuple[Statement, ...]:
    """The statements of a lesson, but for its starters."""
    found: list[Statement] = []
    for kind, source in lessons.cells(lesson.name):
        if kind == "code" and not CHECK_CALL.search(source):
            found += statements(source)
    return tuple(found)


def _is_data(statement: Statement) -> bool:
    """Whether it binds a value, as opposed to a function that is meant to stand in for another."""
    if isinstance(statement.node, ast.Assign):
        return not isinstance(statement.node.value, ast.Name | ast.Attribute | ast.Lambda)
    return isinstance(statement.node, ast.For | ast.With | ast.AsyncWith)


def _imports(statement: Statement, name: str) -> bool:
    if not statement.node or isinstance(statement.node, Definition):
        return False
    aliases = (node for node in ast.walk(statement.node) if isinstance(node, ast.alias))
    return name in names_in(*aliases).bound
