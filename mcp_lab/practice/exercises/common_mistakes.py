"""Rewording the errors of Python and pydantic for the mistakes that learners often make."""

import ast
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from mcp_lab.notebook.errors import headline, origin
from mcp_lab.practice.exercises.catalog import Exercise

# The SDK's message for a tool's exception, with no reason after the tool's name.
MASKED = re.compile(r"Error executing tool [\w.-]+(?![\w.:-])")
# Pydantic's error: a heading, then each field's name with its problem indented beneath it.
VALIDATION = re.compile(r"\d+ validation errors? for (?P<model>\S+)\n(?P<details>.*)", re.DOTALL)
FIELD = re.compile(r"^(?:(?P<name>\S.*)\n)?  (?P<problem>\S.*?) \[type=(?P<type>\w+)", re.MULTILINE)
NOT_AWAITABLE = re.compile(r"TypeError: .*(can't be used in 'await' expression|can't be awaited)")
NOT_AWAITED = re.compile(r"'coroutine' object|<coroutine object|of type `coroutine`")


@contextmanager
def masked_errors() -> Iterator[list[BaseException]]:
    """Collect the exceptions that an `MCPServer` logs, and keeps from its client."""
    errors: list[BaseException] = []

    def collect(record: logging.LogRecord) -> bool:
        if record.exc_info and record.exc_info[1]:
            errors.append(origin(record.exc_info[1]))
        return not record.exc_info

    log = logging.getLogger("mcp.server.mcpserver.server")
    log.addFilter(collect)
    try:
        yield errors
    finally:
        log.removeFilter(collect)


def in_plain_words(problem: str, exercise: Exercise, masked: list[BaseException]) -> str:
    """The problem, reworded if it is a mistake that can be made in any exercise."""
    if masked and MASKED.search(problem) and headline(masked[-1]) not in problem:
        problem += f"\nOn the server, it raised {headline(masked[-1])}"
    if found := VALIDATION.search(problem):
        return (
            _reword_validation_error(found["model"], list(FIELD.finditer(found["details"])))
            or problem
        )
    if re.search(rf"TypeError: {exercise.answer}\(\) (takes|missing|got) ", problem):
        return f"{problem}\nKeep the parameters of the starter: `{_starter_signature(exercise)}`."
    if NOT_AWAITABLE.search(problem):
        return (
            f"{problem}\nAn `await` met a plain value. Either a function lacks its `async`, or"
            f" that `await` is one too many. The starter begins `{_starter_signature(exercise)}`."
        )
    if NOT_AWAITED.search(problem):
        return (
            f"{problem}\nAn `async` function was called with no `await`, or a plain function was"
            f" made `async`. The starter begins `{_starter_signature(exercise)}`."
        )
    return problem


def _reword_validation_error(model: str, fields: list[re.Match[str]]) -> str:
    if not fields:
        return ""
    name, problem = fields[0]["name"], fields[0]["problem"].removeprefix("Input ")
    missing = fields[0]["type"] == "missing"
    # The SDK names the models that it makes for a tool after that tool.
    if model.endswith("Arguments"):
        tool = model.removesuffix("Arguments")
        if missing:
            return (
                f"Your tool `{tool}` has a parameter `{name}`, which the call does not send. A"
                " client passes arguments by name, so keep the names that the task gives."
            )
        return f"Your tool `{tool}` refuses the call's `{name}`: by its annotation, it {problem}."
    if model.endswith("Output"):
        tool = model.removesuffix("Output")
        return (
            f"Your tool `{tool}` returned a value that does not fit its annotation: it {problem}."
        )
    if missing:
        return f"Your `{model}` was made without its `{name}`."
    what = f"`{name}`" if name else "value"
    return f"Your `{model}` was made with a wrong {what}: it {problem}."


def _starter_signature(exercise: Exercise) -> str:
    for node in ast.parse(exercise.starter).body:
        if (
            isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            and node.name == exercise.answer
        ):
            keyword = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
            return f"{keyword} {node.name}({', '.join(each.arg for each in node.args.args)})"
    return exercise.answer
