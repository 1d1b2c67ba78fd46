"""Finding what a notebook gives to `check` for one exercise, however the call is written."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from mcp_lab.grading.global_names import names_in
from mcp_lab.grading.slicing import Script


class Answer(NamedTuple):
    expression: ast.expr
    place: int
    """Where in the script it is evaluated, which decides what its names mean."""


class _Arguments(NamedTuple):
    exercise_id: ast.expr
    answer: ast.expr


def checked_answers(script: Script, exercise_id: str) -> list[Answer]:
    """Each expression that is given to the exercise's check, in the notebook's order."""
    variables_with_the_id: set[str] = set()
    for statement in script.statements[script.start :]:
        if exercise_id in statement.source and isinstance(statement.node, ast.Assign):
            variables_with_the_id |= statement.names.bound

    found = []
    for place in range(script.start, script.end):
        statement = script.statements[place]
        has_the_id = exercise_id in statement.source or variables_with_the_id & statement.names.now
        if not statement.node or not has_the_id:
            continue
        for arguments in _arguments_of_checks(script, statement.node, place):
            given_id = _value_of(script, arguments.exercise_id, place)
            if isinstance(given_id, ast.Constant) and given_id.value == exercise_id:
                for expression in _alternatives(arguments.answer, statement.node):
                    found.append(Answer(expression, place))
    return found


def _arguments_of_checks(script: Script, statement: ast.stmt, place: int) -> Iterator[_Arguments]:
    """Those of each call of `check`, and each row of a table that a loop goes on to check."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Call) and _is_check(script, node.func, place):
            given = dict(zip(["exercise_id", "answer"], node.args, strict=False))
            given |= {str(keyword.arg): keyword.value for keyword in node.keywords}
            if "exercise_id" in given and "answer" in given:
                yield _Arguments(given["exercise_id"], given["answer"])
        elif isinstance(node, ast.For) and "check" in names_in(node).now:
            for part in ast.walk(node.iter):
                yield from _rows(_value_of(script, part, place))


def _is_check(script: Script, function: ast.expr, place: int) -> bool:
    """Whether it is `check`, or a name whose definition mentions `check`, as an alias's does."""
    match function:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            sources = [script.statements[each].source for each in script.sources(name, place)]
            return name in ("check", "judge") or any("check" in source for source in sources)
    return False


def _value_of(script: Script, node: ast.AST, place: int) -> ast.AST | None:
    """The expression itself, or what was last assigned to it if it is a name."""
    if not isinstance(node, ast.Name):
        return node
    sources = script.sources(node.id, place)
    latest = script.statements[sources[0]].node if sources else None
    return latest.value if isinstance(latest, ast.Assign) else None


def _rows(table: ast.AST | None) -> Iterator[_Arguments]:
    """The pairs in `{id: answer}` or in `[(id, answer)]`."""
    if isinstance(table, ast.Dict):
        for key, value in zip(table.keys, table.values, strict=True):
            if key:
                yield _Arguments(key, value)
    elif isinstance(table, ast.List | ast.Tuple):
        for row in table.elts:
            if isinstance(row, ast.List | ast.Tuple) and len(row.elts) == 2:
                yield _Arguments(*row.elts)


def _alternatives(answer: ast.expr, statement: ast.stmt) -> list[ast.expr]:
    """The `a` and `b` of `for f in (a, b): await check(id, f)`, or else just the answer."""
    match statement:
        case ast.For(target=ast.Name(id=variable), iter=ast.List() | ast.Tuple() as values):
            if isinstance(answer, ast.Name) and answer.id == variable:
                return values.elts
    return [answer]
