"""A check must fail every mutant of its solution, but those that answers.toml calls equivalent."""

import gc
import logging

import pytest

from mcp_lab.practice.exercises import all_exercises, from_outside, judge, puppy_file, supervision
from tests.lessons.judging import defined, known, verdict
from tests.lessons.mutants import mutants
from tests.lessons.own_puppy import serve_in_process
from tests.lessons.upgrade_lesson import in_process

pytestmark = pytest.mark.anyio


async def survives(exercise, code):
    if exercise.project:
        return (await verdict(exercise, code)).status == "passed"
    try:
        answer = defined(exercise, code)
    except Exception:  # its cell would fail before the check. Any later exception is our fault.
        return False
    return (await judge(exercise.id, answer)).status == "passed"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")  # a broken answer leaves coroutines and streams behind
@pytest.mark.parametrize("exercise", all_exercises(), ids=lambda each: each.id)
async def test_no_mutant_survives(exercise, monkeypatch, caplog):
    caplog.set_level(logging.CRITICAL)
    if exercise.lesson == "14":
        monkeypatch.setattr(from_outside, "command", in_process)
    if exercise.project == puppy_file.NAME:
        serve_in_process(monkeypatch)
    candidates = mutants(exercise.solution, exercise.task)
    assert len(candidates) >= (2 if exercise.is_step else 5)
    assert await survives(exercise, exercise.solution)  # which also does the slow imports
    monkeypatch.setattr(supervision, "CASE_SECONDS", 6)
    monkeypatch.setattr(supervision, "STUCK_SECONDS", 0.5)
    assert await survives(exercise, exercise.solution), "These limits would kill any mutant."
    for entry in known("equivalent"):
        if entry["id"] == exercise.id:
            assert await survives(exercise, candidates.pop(entry["mutant"])), entry
    survivors = [name for name, code in candidates.items() if await survives(exercise, code)]
    gc.collect()
    assert not survivors, "\n".join(survivors)


def test_the_list_of_equivalents_is_short_and_gives_reasons():
    assert len(known("equivalent")) <= len(all_exercises())
    assert all(len(entry["why"].split()) >= 4 for entry in known("equivalent"))


def test_each_kind_of_mistake_is_made():
    code = "def f(a, b):\n    if any(a) and b > 1:\n        g(a, deep=True)\n    return {'k': a}"
    assert {
        "any(a) -> all(a)",
        "any(a) and b > 1 -> any(a)",
        "any(a) and b > 1 -> False",
        "b > 1 -> b >= 1",
        "1 -> 2",
        "without: g(a, deep=True)",
        "without deep=True in g(a, deep=True)",
        "without the field 'k'",
        "f ignores b",
    } <= mutants(code, "").keys()
