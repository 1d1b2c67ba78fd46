"""The answers about events, run on lesson 18's own code."""

import httpx2
import pytest
from mcp import MCPError

from mcp_lab.puppy.pushes import Repository
from mcp_lab.wire import Wire
from tests.lessons import tagged
from tests.practice.interview.proofs import only, proof

pytestmark = pytest.mark.anyio


@pytest.fixture
def polling():
    return tagged.load("18", "polling")


@pytest.fixture
def receiving():
    return tagged.load("18", "receiving")


@proof
async def test_event_cursor_too_old(polling):
    repo = Repository(keep=1)
    repo.push("main", "Lost")
    repo.push("main", "Kept")
    batch = await polling.poll_main(Wire(), repo, "0")
    assert polling.messages(batch) == ["Kept"]
    return only({"`truncated`": batch.truncated, "`hasMore`": batch.has_more})


@proof
async def test_event_crash_before_the_cursor(polling):
    cures = {"Storing the `eventId`": polling.review_once, "Nothing": polling.review_every_time}
    return only({name: len(await polling.bad_night(act)) == 2 for name, act in cures.items()})


@proof
async def test_event_first_poll(polling):
    repo = Repository()
    repo.push("main", "Before")
    batch = await polling.poll_main(Wire(), repo, None)
    assert batch.cursor is not None
    return "All the events" if batch.events else "No events"


@proof
async def test_webhook_quick_replay(receiving):
    async with receiving.alice_subscribed() as hook, httpx2.AsyncClient(trust_env=False) as http:
        hook.puppy.repo.push("main", "Once")
        await hook.puppy.deliver()
        headers, body = hook.puppy.last_post
        response = await http.post(hook.url, headers=headers, content=body)
        assert len(hook.inbox()) == 1
    return "`webhook-id`" if response.is_success else "The check"


@proof
async def test_webhook_of_another_caller(receiving):
    async with receiving.alice_subscribed() as hook, hook.log_in("bob") as bob:
        with pytest.raises(MCPError) as refusal:
            await bob.request(receiving.UNSUBSCRIBE, receiving.hook_params(url=hook.url))
        assert refusal.value.code == -32023
        return "hers goes on" if hook.puppy.subscriptions else "Hers ends"
