"""Rewording the errors of Python and pydantic for the mistakes that learners often make."""

import ast
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from mcp_lab.notebook.errors import headline, origin
from mcp_lab.practice.exercises.catalog import Exercise
from mcp_lab.practice.exercises.sentences import Sentence, as_sentence, joined, say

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


def in_plain_words(problem: str, exercise: Exercise, masked: list[BaseException]) -> Sentence:
    """The problem, reworded if it is a mistake that can be made in any exercise."""
    if masked and MASKED.search(problem) and headline(masked[-1]) not in problem:
        raised = say("On the server, it raised {error}", error=headline(masked[-1]))
        problem = joined([problem, raised])
    if found := VALIDATION.search(problem):
        fields = list(FIELD.finditer(found["details"]))
        if not fields:
            return as_sentence(problem)
        return _reword_validation_error(found["model"], fields[0])
    return joined([problem, _advice(problem, exercise)])


def _advice(problem: str, exercise: Exercise) -> str:
    if re.search(rf"TypeError: {exercise.answer}\(\) (takes|missing|got) ", problem):
        return say(
            "Keep the parameters of the starter: `{signature}`.",
            signature=_starter_signature(exercise),
        )
    if NOT_AWAITABLE.search(problem):
        return say(
            "An `await` met a plain value. Either a function lacks its `async`, or that `await` is"
            " one too many. The starter begins `{signature}`.",
            signature=_starter_signature(exercise),
        )
    if NOT_AWAITED.search(problem):
        return say(
            "An `async` function was called with no `await`, or a plain function was made `async`."
            " The starter begins `{signature}`.",
            signature=_starter_signature(exercise),
        )
    return ""


def _reword_validation_error(model: str, field: re.Match[str]) -> Sentence:
    name, problem = field["name"], field["problem"].removeprefix("Input ")
    missing = field["type"] == "missing"
    # The SDK names the models that it makes for a tool after that tool.
    if model.endswith("Arguments"):
        tool = model.removesuffix("Arguments")
        if missing:
            return say(
                "Your tool `{tool}` has a parameter `{name}`, which the call does not send. A"
                " client passes arguments by name, so keep the names that the task gives.",
                tool=tool,
                name=name,
            )
        return say(
            "Your tool `{tool}` refuses the call's `{name}`: by its annotation, it {problem}.",
            tool=tool,
            name=name,
            problem=problem,
        )
    if model.endswith("Output"):
        return say(
            "Your tool `{tool}` returned a value that does not fit its annotation: it {problem}.",
            tool=model.removesuffix("Output"),
            problem=problem,
        )
    if missing:
        return say("Your `{model}` was made without its `{name}`.", model=model, name=name)
    if not name:
        return say(
            "Your `{model}` was made with a wrong value: it {problem}.",
            model=model,
            problem=problem,
        )
    return say(
        "Your `{model}` was made with a wrong `{name}`: it {problem}.",
        model=model,
        name=name,
        problem=problem,
    )


def _starter_signature(exercise: Exercise) -> str:
    for node in ast.parse(exercise.starter).body:
        if (
            isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            and node.name == exercise.answer
        ):
            keyword = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
            return f"{keyword} {node.name}({', '.join(each.arg for each in node.args.args)})"
    return exercise.answer
