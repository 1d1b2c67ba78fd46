"""Finding each version of an answer that a learner handed in. Nothing here runs any of it."""

import ast
from contextlib import suppress
from dataclasses import dataclass, field

from mcp_lab.grading.check_calls import Answer, checked_answers
from mcp_lab.grading.global_names import Function, names_in
from mcp_lab.grading.lab_internals import (
    defines_names_dynamically,
    internals_named,
    use_of_internals,
)
from mcp_lab.grading.marks import NEEDS_REVIEW, NOT_ATTEMPTED, Mark, best
from mcp_lab.grading.notebooks import Notebook
from mcp_lab.grading.programs import Program
from mcp_lab.grading.side_effects import SideEffects
from mcp_lab.grading.slicing import Script
from mcp_lab.grading.statements import statements
from mcp_lab.practice.exercises import Exercise
from mcp_lab.practice.exercises.sentences import say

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
        if how := use_of_internals(ast.parse(content).body):
            return Found(_not_run(how))
    return Found(versions=[Version(Program.of_project(content))])


def in_notebook(notebook: Notebook, script: Script, exercise: Exercise) -> Found:
    if script.end - script.start > MAX_STATEMENTS:
        return Found(
            Mark(
                NEEDS_REVIEW, say("The notebook has over {count} statements.", count=MAX_STATEMENTS)
            )
        )
    try:
        return _Search(notebook, script, exercise).run()
    except RecursionError:
        return Found(Mark(NEEDS_REVIEW, say("The notebook's code is nested too deeply to read.")))


def cells_naming_internals(script: Script) -> dict[int, str]:
    """The cells of the learner's own that name our internals, each with what it names."""
    found: dict[int, str] = {}
    for place in range(script.start, script.end):
        node = script.statements[place].node
        if not node or script.is_the_lessons(place):
            continue
        if named := internals_named(node):
            found.setdefault(script.cells[place], named)
    return found


def _not_run(how: str) -> Mark:
    why = say("It {how}, and so could reach the lab's internals. It was not run.", how=how)
    return Mark(NEEDS_REVIEW, why)


class _Search:
    def __init__(self, notebook: Notebook, script: Script, exercise: Exercise) -> None:
        self.notebook, self.script, self.exercise = notebook, script, exercise
        self.starter = {each.shape for each in statements(exercise.starter)}
        self.side_effects = SideEffects(script, notebook.untouched)
        self.found = Found()

    def run(self) -> Found:
        script = self.script
        checked = checked_answers(script, self.exercise.id)
        definitions = script.binders(self.exercise.answer)

        # The latest first, since that is most often the one that passes.
        answers = [each for each in reversed(checked) if self._is_defined(each.expression)]
        answers += [self._defined_at(self.exercise.answer, at) for at in reversed(definitions)]
        if not answers:
            answers = self._renamed(checked)
        if not answers:
            nothing = say("Nothing is named `{name}`.", name=self.exercise.answer)
            self.found.mark = Mark(NOT_ATTEMPTED, nothing)

        for answer in answers:
            self._add(script, answer, doubtful=False)
        # Cells are not run in order. A helper may have been mended further down, and a scratch
        # cell above may have taken a name such as `list` only after the check had passed.
        for answer in answers:
            self._add(script, Answer(answer.expression, script.end), doubtful=True)
            self._add(script.unshadowed, answer, doubtful=True)
        for place in definitions:
            if not script.statements[place].node:  # its syntax error is the verdict
                self._keep(Version(script.program(ast.Name(self.exercise.answer), [place])))

        if self.found.mark.status == NOT_ATTEMPTED and not self.found.versions:
            why = self._may_be_defined_dynamically() or self._checked_but_undefined(checked)
            if why:
                self.found.mark = Mark(NEEDS_REVIEW, why)
        return self.found

    def _add(self, script: Script, answer: Answer, *, doubtful: bool) -> None:
        """Keep a version of the answer. A doubtful one that cannot be judged changes no mark."""
        if self._is_starter(answer):
            return
        if len(self.found.versions) >= MAX_VERSIONS:
            if not doubtful:
                self.found.mark = Mark(
                    NEEDS_REVIEW, say("It has too many versions to judge them all.")
                )
            return
        needed = script.needs(answer.expression, answer.place)
        if how := self._why_unsafe(answer, needed):
            if not doubtful:
                self.found.mark = _not_run(how)
            return
        program = script.program(answer.expression, needed)
        self._keep(Version(program, self._with_set_up(script, answer, needed), doubtful))
        if doubtful:
            return
        if effect := self.side_effects.left_out(needed):
            why = say(
                "It did not pass here, but may rely on {effect}, which the grader does not run.",
                effect=effect,
            )
            self.found.mark = best(self.found.mark, Mark(NEEDS_REVIEW, why))

    def _with_set_up(self, script: Script, answer: Answer, needed: set[int]) -> Program | None:
        calls = script.set_up_calls(needed, answer.expression, answer.place)
        if not calls:
            return None
        places = script.needs(answer.expression, answer.place, also=calls)
        if self._why_unsafe(answer, places):
            return None
        return script.program(answer.expression, places)

    def _keep(self, version: Version) -> None:
        for kept in self.found.versions:
            if kept.program == version.program and kept.wider == version.wider:
                return
        self.found.versions.append(version)

    def _why_unsafe(self, answer: Answer, places: set[int]) -> str:
        """How the answer, with these statements, could reach the lab's internals, or nothing."""
        nodes: list[ast.AST] = []
        for place in sorted(places):
            statement = self.script.statements[place]
            if statement.node:
                nodes.append(statement.node)
                continue
            # If Python can parse what we could not read, it would run unexamined.
            with suppress(SyntaxError, ValueError, MemoryError):
                ast.parse(statement.source)
                return say("is nested too deeply to read")
        return use_of_internals([*nodes, answer.expression])

    def _is_defined(self, expression: ast.expr) -> bool:
        if not isinstance(expression, ast.Name):
            return True
        star_imports = self.script.binders("*")
        return bool(self.script.binders(expression.id) or star_imports)

    def _is_starter(self, answer: Answer) -> bool:
        if not isinstance(answer.expression, ast.Name):
            return False
        places = self.script.sources(answer.expression.id, answer.place)
        return bool(places) and all(
            self.script.statements[place].shape in self.starter
            or self.script.cells[place] in self.notebook.starters
            for place in places
        )

    def _defined_at(self, name: str, place: int) -> Answer:
        """The name as it is at the end of that cell, or before the answer is defined again."""
        script = self.script
        definitions = script.binders(self.exercise.answer)
        end = place + 1
        while end < script.end and script.cells[end] == script.cells[place]:
            if end in definitions:
                break
            end += 1
        return Answer(ast.Name(name, ast.Load()), end)

    def _renamed(self, checked: list[Answer]) -> list[Answer]:
        """The functions in the exercise's cell, when nothing has the name that is asked for."""
        script = self.script
        cells = {script.cells[answer.place] for answer in checked}
        if self.exercise.id in self.notebook.exercise_cells:
            cells.add(self.notebook.exercise_cells[self.exercise.id])
        answers = []
        for place in reversed(range(script.start, script.end)):
            node = script.statements[place].node
            if script.cells[place] in cells and isinstance(node, Function):
                answers.append(self._defined_at(node.name, place))
        return answers

    def _checked_but_undefined(self, checked: list[Answer]) -> str:
        for answer in checked:
            name = ast.unparse(answer.expression)
            if name != self.exercise.answer and not self._is_defined(answer.expression):
                return say(
                    "`{name}` is given to the check, but its definition was not found.", name=name
                )
        return ""

    def _may_be_defined_dynamically(self) -> str:
        """Which cell may define the answer through `exec`, `%run` or the like, or nothing."""
        script = self.script
        for place in range(script.start, script.end):
            statement = script.statements[place]
            if not statement.node or script.is_the_lessons(place):
                continue
            if not defines_names_dynamically(statement.node):
                continue
            needed = script.needs(_names_read_by(statement.node), place)
            involved = [statement, *(script.statements[each] for each in needed)]
            cell = script.cells[place]
            for each in involved:
                if each.node and internals_named(each.node):
                    return say(
                        "Cell {cell} may define it as it runs, from `{name}`.",
                        cell=cell,
                        name=internals_named(each.node),
                    )
            runs_a_file = "run_line_magic" in statement.source
            if runs_a_file or any(self.exercise.answer in each.source for each in involved):
                return say("Cell {cell} may define it as it runs.", cell=cell)
        return ""


def _names_read_by(node: ast.stmt) -> ast.expr:
    """As one expression, which is what `Script.needs` takes."""
    names = names_in(node)
    return ast.Tuple([ast.Name(name, ast.Load()) for name in names.now | names.later], ast.Load())
