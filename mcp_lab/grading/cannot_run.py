"""Telling an answer that could not be run here from one that is wrong."""

import ast
import difflib
import re

from mcp_lab.grading.global_names import names_in
from mcp_lab.grading.programs import Program
from mcp_lab.grading.statements import Statement, statements
from mcp_lab.practice.exercises.sentences import say

_REASON_FOR_ERROR = {
    r"EOFError: EOF when reading": say("waits for someone to type"),
    r"Read-only file system": say("writes outside its own folder"),
    r"Network is unreachable|failure in name resolution|Name or service not known": (
        say("needs the network")
    ),
    r"MemoryError|No space left on device|File too large": say("ran out of room"),
}
# A module that the SDK lacks is the learner's mistake, and not a missing package.
_MISSING_MODULE = re.compile(r"ModuleNotFoundError: No module named '(?!mcp\.)(?P<name>[\w.]+)'")
_MISSING_FILE = re.compile(r"FileNotFoundError: .*: '(?:.*[/\\])?(?P<name>[^'/\\]+)'")
_MISSING_VARIABLE = re.compile(r"KeyError: '(?P<name>[A-Z_0-9]+)'")
_MISSING_NAME = re.compile(r"NameError: name '(?P<name>\w+)' is not defined")
_LIKENESS_OF_A_TYPO = 0.85


def why_it_cannot_run(error: str, program: Program) -> str:
    """Why an error may not be a fault in the answer, to go on from "It", or nothing."""
    if module := _MISSING_MODULE.search(error):
        return say("needs `{name}`, which is not here", name=module["name"])
    for pattern, why in _REASON_FOR_ERROR.items():
        if re.search(pattern, error):
            return why

    # Only what the answer itself names: a check may ask for a missing file or key on purpose.
    file = _MISSING_FILE.search(error)
    if file and re.search(rf"""["'/\\]{re.escape(file["name"])}["']""", program.text):
        return say("reads `{name}`, which the grader lacks", name=file["name"])
    variable = _MISSING_VARIABLE.search(error)
    if variable and re.search(rf"""environ\[["']{variable["name"]}""", program.text):
        return say("reads the variable `{name}`, which the grader lacks", name=variable["name"])

    undefined = _MISSING_NAME.search(error)
    if undefined and not program.is_project and _looks_deleted(undefined["name"], program):
        return say("uses `{name}`, which nothing in the notebook defines", name=undefined["name"])
    if "SyntaxError" in error and _has_newer_syntax(program):
        return say("needs a newer Python")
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
