"""Telling an answer that could not be run here from one that is wrong."""

import ast
import difflib
import re

from mcp_lab.grading.global_names import names_in
from mcp_lab.grading.programs import Program
from mcp_lab.grading.statements import Statement, statements

_REASON_FOR_ERROR = {
    # A module that the SDK lacks is the learner's mistake, and not a missing package.
    r"ModuleNotFoundError: No module named '(?!mcp\.)([\w.]+)'": "needs `{}`, which is not here",
    r"EOFError: EOF when reading": "waits for someone to type",
    r"Read-only file system": "writes outside its own folder",
    r"Network is unreachable|failure in name resolution|Name or service not known": (
        "needs the network"
    ),
    r"MemoryError|No space left on device|File too large": "ran out of room",
}
_MISSING_FILE = re.compile(r"FileNotFoundError: .*: '(?:.*[/\\])?(?P<name>[^'/\\]+)'")
_MISSING_VARIABLE = re.compile(r"KeyError: '(?P<name>[A-Z_0-9]+)'")
_MISSING_NAME = re.compile(r"NameError: name '(?P<name>\w+)' is not defined")
_LIKENESS_OF_A_TYPO = 0.85


def why_it_cannot_run(error: str, program: Program) -> str:
    """Why an error may not be a fault in the answer, to go on from "It", or nothing."""
    for pattern, why in _REASON_FOR_ERROR.items():
        if found := re.search(pattern, error):
            return why.format(*found.groups())

    # Only what the answer itself names: a check may ask for a missing file or key on purpose.
    file = _MISSING_FILE.search(error)
    if file and re.search(rf"""["'/\\]{re.escape(file["name"])}["']""", program.text):
        return f"reads `{file['name']}`, which the grader lacks"
    variable = _MISSING_VARIABLE.search(error)
    if variable and re.search(rf"""environ\[["']{variable["name"]}""", program.text):
        return f"reads the variable `{variable['name']}`, which the grader lacks"

    undefined = _MISSING_NAME.search(error)
    if undefined and not program.is_project and _looks_deleted(undefined["name"], program):
        return f"uses `{undefined['name']}`, which nothing in the notebook defines"
    if "SyntaxError" in error and _has_newer_syntax(program):
        return "needs a newer Python"
    return ""


def _looks_deleted(name: str, program: Program) -> bool:
    """Whether a name looks like a helper or an import from a deleted cell, and not like a typo."""
    if _has_a_syntax_error(program):
        return False
    nodes = [each.node for each in _statements_of(program) if each.node]
    if name in names_in(*nodes).bound:
        return False
    other_words = set(re.findall(r"\w+", program.text)) - {name}
    if difflib.get_close_matches(name, other_words, cutoff=_LIKENESS_OF_A_TYPO):
        return False
    is_class_or_constant = not name.islower()
    is_function_or_module = re.search(rf"@{name}\b|\b{name}[.(]", program.text) is not None
    return is_class_or_constant or is_function_or_module


def _has_newer_syntax(program: Program) -> bool:
    try:
        ast.parse(program.text)
    except (SyntaxError, ValueError):
        return not _has_a_syntax_error(program)
    return False


def _has_a_syntax_error(program: Program) -> bool:
    """One that a newer Python would report too, since `statements` reads newer syntax."""
    return any(each.node is None for each in _statements_of(program))


def _statements_of(program: Program) -> list[Statement]:
    found: list[Statement] = []
    for step in program.steps:
        found += statements(step.source)
    return found
