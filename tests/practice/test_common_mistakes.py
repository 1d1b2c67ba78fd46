import pytest

from mcp_lab.practice.exercises.cases import Failed
from mcp_lab.practice.exercises.catalog import find
from mcp_lab.practice.exercises.comparing import compare
from tests.lessons.judging import verdict

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("exercise", "old", "new", "said"),
    [
        ("01.1", "sources", "files", "has a parameter `files`, which the call does not send"),
        ("01.1", "return todos", "return 'many'", "does not fit its annotation"),
        ("01.3", "outgoing: dict", "outgoing, extra", "`async def exchange(line, outgoing)`"),
        ("05.3", 'role="user", ', "", "Your `SamplingMessage` was made without its `role`."),
    ],
)
async def test_a_mistake_is_named_in_the_learners_terms(exercise, old, new, said):
    exercise = find(exercise)
    reason = (await verdict(exercise, exercise.solution.replace(old, new))).reason
    assert said in reason and "pydantic" not in reason


def numbers(random, size):
    return ([random.randrange(10) for _ in range(size)],)


async def test_comparing_shows_the_smallest_input_that_differs():
    with pytest.raises(Failed) as caught:
        await compare(lambda items: sum(items[:2]), sum, numbers)
    assert caught.value.case.count(",") == 2


async def test_comparing_takes_exceptions_by_type_and_keeps_inputs_apart():
    await compare(lambda items: items.pop(), lambda items: items.pop(), numbers)
    with pytest.raises(Failed, match="Expected it to raise IndexError, but it gave 0"):
        await compare(lambda items: sum(items[-1:]), lambda items: items.pop(), numbers)
