"""An answer with what it depends on, and running that to get the function."""

import __future__

import ast
import inspect
import linecache
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from itertools import count
from typing import Any

from mcp_lab.grading.names import Function, bound_by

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
                if inspect.iscoroutine(result := eval(_compile(step), namespace)):
                    wait(result)
            except BaseException as error:
                errors[step] = error
        again = [step for step in pending if isinstance(errors.get(step), NameError)]
        pending = again if len(again) < len(pending) else []
    return errors


def _compile(step: Step) -> Any:
    name, source = f"<step {next(_files)}>", "\n" * (step.line - 1) + step.source + "\n"
    linecache.cache[name] = (len(source), None, [f"{n}\n" for n in source.split("\n")], name)
    tree = ast.parse(source, name)
    _drop_unused_imports(tree)
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | __future__.annotations.compiler_flag * step.postponed
    return compile(ast.fix_missing_locations(tree), name, "exec", flags, dont_inherit=True)


def _drop_unused_imports(tree: ast.Module) -> None:
    """Those inside a function, where a package that the grader lacks would stop it."""
    for function in [node for node in ast.walk(tree) if isinstance(node, Function)]:
        words = {getattr(node, "id", None) for node in ast.walk(function)}
        words |= {
            n for node in ast.walk(function) if isinstance(node, ast.Global) for n in node.names
        }
        quoted = " ".join(str(n.value) for n in ast.walk(function) if isinstance(n, ast.Constant))
        for index, node in enumerate(function.body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                node.names = [
                    alias
                    for alias in node.names
                    if bound_by(alias) in words or bound_by(alias) in quoted
                ]
                function.body[index] = node if node.names else ast.copy_location(ast.Pass(), node)
