"""An answer with what it depends on, and running that to get the function."""

import __future__

import ast
import inspect
import linecache
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from itertools import count
from types import CodeType
from typing import Any

from mcp_lab.grading.global_names import Function, bound_by

_files = count()


@dataclass(frozen=True)
class Step:
    cell: int
    """Counts text cells too, as JupyterLab's status bar does. 0 is the lesson's own statement."""
    line: int
    source: str
    postponed: bool = False
    """Whether `from __future__ import annotations` was in force."""


@dataclass(frozen=True)
class Program:
    steps: tuple[Step, ...]
    answer: str
    """The expression to check. A project has none, and its file is the one step."""

    @classmethod
    def of_project(cls, content: bytes) -> "Program":
        # Latin-1 carries any bytes through JSON unchanged.
        return cls((Step(0, 1, content.decode("latin-1")),), answer="")

    @property
    def is_project(self) -> bool:
        return not self.answer

    @property
    def text(self) -> str:
        return "\n".join([*(step.source for step in self.steps), self.answer])


def run_steps(
    program: Program, namespace: dict[str, Any], wait: Callable[[Coroutine[Any, Any, Any]], Any]
) -> dict[Step, BaseException]:
    """Run every step, and return how some failed. `wait` runs one that has a top-level `await`.

    A step that lacks a name goes again after the rest, as its learner ran the cells out of order.
    """
    errors: dict[Step, BaseException] = {}
    pending = list(program.steps)
    while pending:
        for step in pending:
            errors.pop(step, None)
            try:
                result = eval(_compile(step), namespace)
                if inspect.iscoroutine(result):
                    wait(result)
            except BaseException as error:
                errors[step] = error
        again = [step for step in pending if isinstance(errors.get(step), NameError)]
        if len(again) == len(pending):
            break
        pending = again
    return errors


def _compile(step: Step) -> CodeType:
    name = f"<step {next(_files)}>"
    # Padded and cached, so that errors and `inspect.getsource` see the lines of the learner's cell.
    source = "\n" * (step.line - 1) + step.source + "\n"
    linecache.cache[name] = (len(source), None, [f"{line}\n" for line in source.split("\n")], name)
    tree = ast.parse(source, name)
    for function in [node for node in ast.walk(tree) if isinstance(node, Function)]:
        _drop_unused_imports(function)
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    if step.postponed:
        flags |= __future__.annotations.compiler_flag
    ast.fix_missing_locations(tree)
    code: CodeType = compile(tree, name, "exec", flags, dont_inherit=True)
    return code


def _drop_unused_imports(function: Function) -> None:
    """A package that the grader lacks would stop the function, though it never uses it."""
    names, constants = set(), []
    for node in ast.walk(function):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, ast.Global):
            names.update(node.names)
        elif isinstance(node, ast.Constant):  # such as an annotation in quotes
            constants.append(str(node.value))

    def is_used(alias: ast.alias) -> bool:
        name = bound_by(alias)
        return name in names or any(name in text for text in constants)

    for index, statement in enumerate(function.body):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            statement.names = [alias for alias in statement.names if is_used(alias)]
            if not statement.names:
                function.body[index] = ast.copy_location(ast.Pass(), statement)
