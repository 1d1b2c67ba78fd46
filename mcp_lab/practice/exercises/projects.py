"""Exercises that are answered in a file, which a check only ever runs as a subprocess.

The lesson's `project` folder holds the file as it starts. A solution is the top-level definitions
that change in it, along with any imports and helpers that they need. A project in stages
names the stage that each one `follows`.
"""

import ast
import re
from pathlib import Path

from mcp_lab import lessons

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def original(lesson: str, name: str) -> Path:
    return lessons.files("project")[lesson] / name


def starter(source: str, solution: str) -> str:
    """The definitions in `source` that the solution replaces."""
    lines = source.splitlines(keepends=True)
    return "\n\n".join("".join(lines[span]) for span in _replaced(source, solution))


def is_untouched(file: Path, starter: str) -> bool:
    """Whether the file has the starter's definitions, apart from comments and layout."""
    try:
        written = {ast.dump(node) for node in ast.parse(file.read_bytes()).body}
    except FileNotFoundError:
        return True
    except (OSError, SyntaxError, ValueError):
        return False  # the check will say what is wrong with it
    return all(ast.dump(node) in written for node in ast.parse(starter).body)


def mentions(file: Path, pattern: str) -> bool:
    """Whether the file's code, apart from its comments, matches the pattern."""
    try:
        return bool(re.search(pattern, ast.unparse(ast.parse(file.read_bytes()))))
    except FileNotFoundError:
        return False
    except (OSError, SyntaxError, ValueError):
        return True  # the check will say what is wrong with it


def parsed(content: bytes) -> ast.Module:
    """The file's code, which is empty if Python cannot read it."""
    try:
        return ast.parse(content)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def imported_packages(tree: ast.Module) -> set[str]:
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}


def with_answer(source: str, code: str) -> str:
    """The file with the code's definitions for its own, above its closing `if __name__`."""
    lines = source.splitlines(keepends=True)
    lines.insert(ast.parse(source).body[-1].lineno - 1, f"{code}\n\n")
    for span in reversed(_replaced(source, code)):
        del lines[span]
    return "".join(lines)


def _replaced(source: str, code: str) -> list[slice]:
    """The lines of each definition in `source` that `code` also has, decorators included."""
    names = {node.name for node in ast.parse(code).body if isinstance(node, Definition)}
    spans = []
    for node in ast.parse(source).body:
        if isinstance(node, Definition) and node.name in names:
            first = node.decorator_list[0] if node.decorator_list else node
            spans.append(slice(first.lineno - 1, node.end_lineno))
    return spans
