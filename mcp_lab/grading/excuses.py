"""Telling an answer that is wrong from one that could not be run here."""

import ast
import difflib
import re

from mcp_lab.grading.names import names_in
from mcp_lab.grading.programs import Program
from mcp_lab.grading.statements import statements

_EXCUSES = {
    r"ModuleNotFoundError: No module named '(?!mcp\.)([\w.]+)'": "needs `{}`, which is not here",
    r"EOFError: EOF when reading": "waits for someone to type",
    r"Read-only file system": "writes outside its own folder",
    r"Network is unreachable|failure in name resolution|Name or service not known": (
        "needs the network"
    ),
    r"MemoryError|No space left on device|File too large": "ran out of room",
}


def excuse(error: str, program: Program) -> str:
    """Why an error is not, or may not be, a fault in the answer's logic. It goes on from "It"."""
    for pattern, why in _EXCUSES.items():
        if found := re.search(pattern, error):
            return why.format(*found.groups())
    code = program.text
    found = re.search(r"FileNotFoundError: .*: '(?:.*[/\\])?([^'/\\]+)'", error)
    if found and re.search(rf"""["'/\\]{re.escape(found[1])}["']""", code):
        return f"reads `{found[1]}`, which the grader lacks"
    found = re.search(r"KeyError: '([A-Z_0-9]+)'", error)
    if found and re.search(rf"""environ\[["']{found[1]}""", code):
        return f"reads the variable `{found[1]}`, which the grader lacks"
    found = re.search(r"NameError: name '(\w+)' is not defined", error)
    if found and program.answer and _was_lost(found[1], program):  # a project is a whole file
        return f"uses `{found[1]}`, which nothing in the notebook defines"
    return "needs a newer Python" if "SyntaxError" in error and _is_newer(program) else ""


def _was_lost(name: str, program: Program) -> bool:
    """Whether a name looks like a helper or an import from a deleted cell, and not like a slip."""
    nodes = [each.node for step in program.steps for each in statements(step.source) if each.node]
    if name in names_in(*nodes).bound or _has_a_broken_step(program):
        return False
    words = set(re.findall(r"\w+", program.text)) - {name}
    if difflib.get_close_matches(name, words, cutoff=0.85):
        return False
    return not name.islower() or bool(re.search(rf"@{name}\b|\b{name}[.(]", program.text))


def _has_a_broken_step(program: Program) -> bool:
    return not all(each.node for step in program.steps for each in statements(step.source))


def _is_newer(program: Program) -> bool:
    try:
        ast.parse(program.text)
    except (SyntaxError, ValueError):
        return not _has_a_broken_step(program)
    return False
