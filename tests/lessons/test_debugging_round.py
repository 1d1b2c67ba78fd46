"""Each bug report of lesson 13 can be reproduced, and its solution ends what the user saw."""

from importlib import import_module

import pytest

from mcp_lab.notebook.errors import Explained
from mcp_lab.practice.debugging import reproduce
from mcp_lab.practice.exercises.catalog import find
from tests.lessons.judging import defined

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("exercise_id", "before", "after"),
    [
        ("13.3", "a bar at 0 of 2", "a bar at 2 of 2"),
        ("13.4", "Tool failed", "66.7% of lines"),
        ("13.5", "1 of 2 edited", "2 of 2 edited"),
        ("13.6", "kennel is public", "kennel is still private"),
        ("13.7", "False}, {", "[{'title': 'Gate stuck', 'urgent': True}]"),
        ("13.8", "expired", "west deployed billing"),
    ],
)
async def test_the_symptom_shows_until_the_server_is_mended(exercise_id, before, after, caplog):
    exercise = find(exercise_id)
    broken = await reproduce(exercise_id, defined(exercise, exercise.starter))
    assert before in broken.title and broken.where("tools/call")
    assert not caplog.text, "A log line could give the fault away."
    mended = await reproduce(exercise_id, defined(exercise, exercise.solution))
    assert after in mended.title


async def test_the_check_does_not_log_why_state_was_refused(caplog):
    exercise = find("13.8")
    check_8 = import_module("mcp_lab.lessons.13.checks").check_8
    await check_8(defined(exercise, exercise.solution))
    assert not caplog.text


async def test_a_half_written_answer_is_described_and_stops_no_cell():
    assert "returned nothing" in (await reproduce("13.3", lambda: None)).title
    assert "ZeroDivisionError" in (await reproduce("13.3", lambda: 1 / 0)).title


async def test_an_exercise_without_a_report_is_refused():
    with pytest.raises(Explained, match=r"13\.3, 13\.4"):
        await reproduce("13.1", print)
