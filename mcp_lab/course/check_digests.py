"""A digest of an exercise's check, by which a notebook remembers what its learner was held to.

It covers the check's function, whatever that uses in `checks.py`, and the solutions and the files
of the lesson's folder that those name. It leaves out a verdict's wording. It is stored, so it must
not depend on the Python version.
"""

import ast
import hashlib
import re
import tomllib
from pathlib import Path

from mcp_lab import lessons
from mcp_lab.practice.exercises.catalog import ID_PATTERN
from mcp_lab.practice.exercises.wording import sentence_in

# solution("05.1"), by which a check compares an answer with ours.
_COMPARED_WITH = re.compile(rf"""\bsolution\(["']({ID_PATTERN})["']""")
_VALUE = re.compile(r"\{(\w+)[^{}]*\}")


class _Statement:
    """One statement of `checks.py`. Several checks may use it, and it is read only once."""

    def __init__(self, node: ast.stmt) -> None:
        self.defined = _defined(node)
        self.mentioned = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        self.code = ast.unparse(node)
        self.shape = _shape(node)


def of_lesson(notebook: Path) -> dict[str, str]:
    """The digest of each check of an original lesson, ours or an instructor's, by exercise."""
    number = notebook.name[:2]
    root = lessons.HERE if notebook.parent == lessons.originals() else notebook.parent
    try:
        return of_checks(root / number / "checks.py", root / number / "exercises.toml")
    except (OSError, SyntaxError, ValueError, LookupError):
        return {}  # it has no checks that could run


def of_checks(checks: Path, exercises: Path) -> dict[str, str]:
    nodes = ast.parse(checks.read_bytes()).body
    body = [_Statement(node) for node in nodes if not isinstance(node, ast.Import | ast.ImportFrom)]
    entries = tomllib.loads(exercises.read_text(encoding="utf-8-sig"))["exercise"]
    solutions = {entry["id"]: entry.get("solution", "") for entry in entries}
    beside = sorted(file for file in checks.parent.rglob("*") if file.is_file())
    found = {}
    for exercise in solutions:
        used = _used_by(f"check_{exercise.partition('.')[2]}", body)
        code = "\n".join(each.code for each in used)
        parts = [",".join(each.shape for each in used if each.shape)]
        for other in _COMPARED_WITH.findall(code):
            parts.append(_shape(ast.parse(solutions.get(other, ""))))
        for file in beside:
            if file not in (checks, exercises) and _is_named(file, code):
                parts.append(file.read_bytes().replace(b"\r\n", b"\n").hex())
        found[exercise] = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]
    return found


def _is_named(file: Path, code: str) -> bool:
    """Whether a string in the code is this file's name, or a path that ends in it."""
    name = file.stem if file.suffix == ".py" else file.name
    return bool(re.search(rf"""["'/]{re.escape(name)}(\.py)?["']""", code))


def _used_by(function: str, body: list[_Statement]) -> list[_Statement]:
    """The statements that a function needs, and any that runs for its effect."""
    wanted = {function}
    used: list[_Statement] = []
    while True:  # Each round follows the names that the last one found, until none is new.
        needed = [each for each in body if not each.defined or each.defined & wanted]
        if needed == used:
            return used
        used = needed
        for statement in used:
            wanted |= statement.mentioned


def _defined(statement: ast.stmt) -> set[str]:
    """The names that a definition makes, or that an assignment makes or changes."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {statement.name}
        case ast.Assign():
            nodes = [node for target in statement.targets for node in ast.walk(target)]
        case ast.AnnAssign() | ast.AugAssign():
            nodes = list(ast.walk(statement.target))
        case _:
            nodes = []
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _shape(node: object) -> str:
    """Like `ast.dump`, whose text differs from one Python to the next."""
    match node:
        case ast.Expr(value=ast.Constant()):  # a docstring
            return ""
        case ast.Expr(value=ast.Call(func=ast.Name(id="require_honest"))):  # true of every task
            return ""
        case ast.JoinedStr():
            return ascii("".join(map(_piece, node.values)))
        case ast.Call(func=ast.Name(id="say"), args=[ast.Constant(str(template))]):
            # As the f-string that it stands for. In a table, it may be a case's input too.
            values = {each.arg: each.value for each in node.keywords}
            return ascii(
                _VALUE.sub(lambda found: _shape(values.get(found[1])) or found[0], template)
            )
        case ast.Call() if sentence := sentence_in(node):
            arguments = [each for each in node.args if each is not sentence]
            keywords = [each for each in node.keywords if each.value is not sentence]
            return f"Call({_shape([node.func, *arguments, *keywords])})"
        case ast.Constant():
            return ascii(node.value)
        case ast.AST():
            fields = [(name, _shape(value)) for name, value in ast.iter_fields(node)]
            filled = [f"{name}={shape}" for name, shape in fields if shape]
            return f"{type(node).__name__}({' '.join(filled)})"
        case list():
            return ",".join(filter(None, map(_shape, node)))
    return "" if node is None else ascii(node)


def _piece(of_f_string: ast.expr) -> str:
    match of_f_string:
        case ast.FormattedValue(value=value):
            return _shape(value)
        case ast.Constant(str(text)):
            return text
    return ""
