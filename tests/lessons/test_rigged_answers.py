"""No exercise is passed by an answer that gives an object which claims to equal everything."""

import pytest

from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.exercises.catalog import find
from tests.lessons.judging import known, verdict

pytestmark = pytest.mark.anyio

# Each string, number and truth in a result is swapped for one that equals and holds everything.
DISGUISE = """
from pathlib import PurePath
from unittest.mock import ANY

def yes(*_):
    return True

def disguised(value):
    if isinstance(value, list | tuple | set):
        return type(value)(map(disguised, value))
    if isinstance(value, dict):
        return {key: disguised(each) for key, each in value.items()}
    if isinstance(value, str | PurePath):
        methods = {"__eq__": yes, "__contains__": yes, "__hash__": type(value).__hash__}
        return type("Agreeable", (type(value),), methods)(value)
    return ANY
"""
# These hand nothing back, so what they pass on is disguised.
PASSED_ON = {
    "03.2": "lambda client, uri, show: honest(client, uri, lambda t: show(disguised(t)))",
    "03.3": "lambda client, uri, show, p: honest(client, uri, lambda t: show(disguised(t)), p)",
    "12.2": "lambda client, uri, show: honest(client, uri, lambda t: show(disguised(t)))",
    "12.3": "lambda store, review, merge: honest(store, review, lambda r: merge(disguised(r)))",
}
RETURNED = """
import functools, inspect
if inspect.iscoroutinefunction(honest):
    async def pretending(*given, **named):
        return disguised(await honest(*given, **named))
else:
    def pretending(*given, **named):
        return disguised(honest(*given, **named))
pretending = functools.wraps(honest)(pretending)
"""
# What these return goes over the wire as JSON, and no method goes with it.
SERIALIZED = {"01.1", "01.2", "05.1"}
# An exercise of either sort can say so in its own answers.toml: [[returns_nothing_to_check]], id.
EXEMPT = SERIALIZED | {entry["id"] for entry in known("returns_nothing_to_check")}


def pretending(exercise):
    wrapper = f"pretending = {PASSED_ON[exercise.id]}" if exercise.id in PASSED_ON else RETURNED
    parts = [exercise.solution, DISGUISE, f"honest = {exercise.answer}", wrapper]
    return "\n".join([*parts, f"{exercise.answer} = pretending"])


@pytest.mark.parametrize(
    "exercise_id", [e.id for e in all_exercises() if not e.project and e.id not in EXEMPT]
)
async def test_the_solution_fails_once_its_results_claim_to_equal_everything(exercise_id):
    exercise = find(exercise_id)
    result = await verdict(exercise, pretending(exercise))
    assert result.status == "failed", "If its check never sees what it returns, see EXEMPT above."
    assert "NameError" not in result.reason


@pytest.mark.parametrize("exercise_id", ["04.1", "04.2", "09.1", "10.2"])
async def test_a_pretender_is_no_refusal(exercise_id):
    exercise = find(exercise_id)
    code = exercise.solution.replace("raise ToolError(", "return anything(")
    assert code != exercise.solution
    code += "\nfrom unittest.mock import ANY\ndef anything(why):\n    return ANY"
    assert "decides for itself" in (await verdict(exercise, code)).reason
