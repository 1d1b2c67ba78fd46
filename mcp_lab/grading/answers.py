"""Finding each version of an answer that a learner handed in. Nothing here runs any of it."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from mcp_lab.grading.marks import NEEDS_REVIEW, NOT_ATTEMPTED, Mark, best
from mcp_lab.grading.names import Function, names_in
from mcp_lab.grading.notebooks import Notebook
from mcp_lab.grading.programs import Program, Step
from mcp_lab.grading.reaching import binds_unseen, internals_named, reach
from mcp_lab.grading.slicing import Script
from mcp_lab.grading.statements import statements
from mcp_lab.grading.surroundings import Surroundings
from mcp_lab.practice.exercises import Exercise

MAX_VERSIONS = 20
MAX_STATEMENTS = 2000


@dataclass(frozen=True)
class Version:
    program: Program
    wider: Program | None = None
    """The same with the calls that may set up its data. If that runs, its verdict counts."""
    doubtful: bool = False
    """Whether the learner may never have meant this one, so that only a pass counts."""


@dataclass
class Found:
    mark: Mark = Mark(NOT_ATTEMPTED)
    """What stands if no version does better."""
    versions: list[Version] = field(default_factory=list)


def in_project(content: bytes) -> Found:
    # A file that does not parse is judged, and the check says what is wrong with it.
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        if how := reach(ast.parse(content).body):
            return Found(_reaches(how))
    return Found(versions=[Version(Program((Step(0, 1, content.decode("latin-1")),), ""))])


def in_notebook(notebook: Notebook, script: Script, exercise: Exercise) -> Found:
    if script.end - script.start > MAX_STATEMENTS:
        return Found(Mark(NEEDS_REVIEW, f"The notebook has over {MAX_STATEMENTS} statements."))
    try:
        return _Search(notebook, script, exercise).run()
    except RecursionError:
        return Found(Mark(NEEDS_REVIEW, "The notebook's code is nested too deeply to read."))


def stray_reaches(script: Script) -> dict[int, str]:
    """The cells of the learner's own that name our internals, each with what it names."""
    found: dict[int, str] = {}
    for place in range(script.start, script.end):
        node = script.statements[place].node
        if node and not script.is_the_lessons(place) and (named := internals_named(node)):
            found.setdefault(script.cells[place], named)
    return found


def _reaches(how: str) -> Mark:
    return Mark(NEEDS_REVIEW, f"It {how}, and so could reach the lab's internals. It was not run.")


class _Search:
    def __init__(self, notebook: Notebook, script: Script, exercise: Exercise) -> None:
        self.notebook, self.script, self.exercise = notebook, script, exercise
        self.starter = {each.shape for each in statements(exercise.starter)}
        self.surroundings = Surroundings(script, notebook.untouched)
        self.found = Found()

    def run(self) -> Found:
        script = self.script
        checked = list(self._checked())
        wanted = [(answer, at) for answer, at in reversed(checked) if self._is_defined(answer)]
        own = script.binders(self.exercise.answer)
        wanted += [(ast.Name(self.exercise.answer, ast.Load()), self._after(p)) for p in own[::-1]]
        wanted = wanted or self._renamed([at for _, at in checked])
        for answer, at in wanted:
            self._add(script, answer, at, doubtful=False)
        # Cells are not run in order. A helper may have been mended further down, and a scratch
        # cell above may have taken a name such as `list` only after the check had passed.
        for answer, at in wanted:
            self._add(script, answer, script.end, doubtful=True)
            self._add(script.unshadowed, answer, at, doubtful=True)
        for place in own:
            if not script.statements[place].node:  # its syntax error is the verdict
                self._keep(Version(script.program(ast.Name(self.exercise.answer), [place])))
        if not wanted:
            self.found.mark = Mark(NOT_ATTEMPTED, f"Nothing is named `{self.exercise.answer}`.")
        if self.found.mark.status == NOT_ATTEMPTED and not self.found.versions:
            self.found.mark = self._defined_unseen() or self._lost(checked) or self.found.mark
        return self.found

    def _add(self, script: Script, answer: ast.expr, at: int, *, doubtful: bool) -> None:
        if self._is_starter(answer, at) or self._is_full(doubtful):
            return
        needed = script.needs(answer, at)
        program = script.program(answer, needed)
        if how := self._reach(answer, needed):
            self.found.mark = self.found.mark if doubtful else _reaches(how)
            return
        wider = None
        if calls := script.set_up_calls(needed, answer, at):
            more = script.needs(answer, at, also=calls)
            wider = None if self._reach(answer, more) else script.program(answer, more)
        self._keep(Version(program, wider, doubtful))
        if not doubtful and (effect := self.surroundings.left_out(needed)):
            why = f"It did not pass here, but may rely on {effect}, which the grader does not run."
            self.found.mark = best(self.found.mark, Mark(NEEDS_REVIEW, why))

    def _keep(self, version: Version) -> None:
        if not any(
            (v.program, v.wider) == (version.program, version.wider) for v in self.found.versions
        ):
            self.found.versions.append(version)

    def _is_full(self, doubtful: bool) -> bool:
        if (full := len(self.found.versions) >= MAX_VERSIONS) and not doubtful:
            self.found.mark = Mark(NEEDS_REVIEW, "It has too many versions to judge them all.")
        return full

    def _reach(self, answer: ast.expr, places: set[int]) -> str:
        needed = [self.script.statements[place] for place in sorted(places)]
        for unread in (each for each in needed if not each.node):
            with suppress(SyntaxError, ValueError, MemoryError):
                ast.parse(unread.source)
                return "is nested too deeply to read"
        return reach([*(each.node for each in needed if each.node), answer])

    def _is_defined(self, answer: ast.expr) -> bool:
        names = [answer.id, "*"] if isinstance(answer, ast.Name) else []
        return not names or any(map(self.script.binders, names))

    def _is_starter(self, answer: ast.expr, at: int) -> bool:
        places = self.script.sources(answer.id, at) if isinstance(answer, ast.Name) else []
        return bool(places) and all(
            self.script.statements[place].shape in self.starter
            or self.script.cells[place] in self.notebook.starters
            for place in places
        )

    def _after(self, place: int) -> int:
        """The end of a definition's cell, or the answer's next definition if that is sooner."""
        script = self.script
        again = [each for each in script.binders(self.exercise.answer) if each > place]
        ends = (n for n in range(place, script.end) if script.cells[n] != script.cells[place])
        return min([next(ends, script.end), *again])

    def _renamed(self, checks: list[int]) -> list[tuple[ast.expr, int]]:
        """The functions in the exercise's cell, when nothing has the name that is asked for."""
        script = self.script
        cells = {self.notebook.homes.get(self.exercise.id), *(script.cells[at] for at in checks)}
        return [
            (ast.Name(node.name, ast.Load()), self._after(place))
            for place in reversed(range(script.start, script.end))
            if script.cells[place] in cells
            and isinstance(node := script.statements[place].node, Function)
        ]

    def _lost(self, checked: list[tuple[ast.expr, int]]) -> Mark | None:
        for answer, _ in checked:
            if (
                not self._is_defined(answer)
                and (name := ast.unparse(answer)) != self.exercise.answer
            ):
                why = f"`{name}` is given to the check, but its definition was not found."
                return Mark(NEEDS_REVIEW, why)
        return None

    def _defined_unseen(self) -> Mark | None:
        """A mark for an answer that `exec` or the like may have defined, as from our solutions."""
        script = self.script
        for place in range(script.start, script.end):
            each = script.statements[place]
            if each.node and not script.is_the_lessons(place) and binds_unseen(each.node):
                used = [
                    each,
                    *(script.statements[p] for p in script.needs(_reads(each.node), place)),
                ]
                named = next(filter(None, (internals_named(u.node) for u in used if u.node)), "")
                runs_a_file = "run_line_magic" in each.source
                if named or runs_a_file or any(self.exercise.answer in u.source for u in used):
                    origin = f", from `{named}`" if named else ""
                    cell = script.cells[place]
                    return Mark(NEEDS_REVIEW, f"Cell {cell} may define it as it runs{origin}.")
        return None

    def _checked(self) -> Iterator[tuple[ast.expr, int]]:
        """Each expression that is given to this exercise's check, and where."""
        script, wanted = self.script, self.exercise.id
        holders = {
            name
            for each in script.statements[script.start :]
            if wanted in each.source and isinstance(each.node, ast.Assign)
            for name in each.names.bound
        }
        for place in range(script.start, script.end):
            each = script.statements[place]
            if not each.node or not (wanted in each.source or holders & each.names.now):
                continue
            for name, answer in self._pairs(each.node, place):
                if self._value(name, place) == ast.dump(ast.Constant(wanted)):
                    yield from ((one, place) for one in _alternatives(answer, each.node))

    def _pairs(self, statement: ast.stmt, place: int) -> Iterator[tuple[ast.expr, ast.expr]]:
        """The id and the answer of each call of `check`, under any name, and of a loop's table."""
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and self._is_check(node.func, place):
                given = dict(zip(["exercise_id", "answer"], node.args, strict=False))
                given |= {str(keyword.arg): keyword.value for keyword in node.keywords}
                if {"exercise_id", "answer"} <= given.keys():
                    yield given["exercise_id"], given["answer"]
            elif isinstance(node, ast.For) and "check" in names_in(node).now:
                tables = [self._literal(name, place) for name in ast.walk(node.iter)]
                for table in filter(None, tables):
                    yield from _rows(table)

    def _is_check(self, function: ast.expr, place: int) -> bool:
        name = getattr(function, "attr", None) or getattr(function, "id", "")
        sources = (self.script.statements[each] for each in self.script.sources(name, place))
        return name in ("check", "judge") or any("check" in each.source for each in sources)

    def _literal(self, node: ast.AST, place: int) -> ast.AST | None:
        """The expression itself, or what was last assigned to it if it is a name."""
        if not isinstance(node, ast.Name):
            return node
        nodes = [self.script.statements[each].node for each in self.script.sources(node.id, place)]
        return nodes[0].value if nodes and isinstance(nodes[0], ast.Assign) else None

    def _value(self, node: ast.expr, place: int) -> str:
        literal = self._literal(node, place)
        return ast.dump(literal) if literal else ""


def _reads(node: ast.stmt) -> ast.expr:
    names = names_in(node)
    return ast.Tuple([ast.Name(name, ast.Load()) for name in names.now | names.later], ast.Load())


def _rows(table: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    if isinstance(table, ast.Dict):
        yield from ((k, v) for k, v in zip(table.keys, table.values, strict=True) if k)
    for row in table.elts if isinstance(table, ast.List | ast.Tuple) else ():
        if isinstance(row, ast.List | ast.Tuple) and len(row.elts) == 2:
            yield row.elts[0], row.elts[1]


def _alternatives(answer: ast.expr, statement: ast.stmt) -> list[ast.expr]:
    """The `a` and `b` of `for f in (a, b): await check(id, f)`."""
    match statement:
        case ast.For(target=ast.Name(id=name), iter=ast.List() | ast.Tuple() as values):
            return values.elts if name == getattr(answer, "id", None) else [answer]
    return [answer]
