"""Refresh tokens at the teaching authorization server."""

from functools import partial

import anyio
import pytest
from mcp.client.oauth import InMemoryOAuthStore

from mcp_lab.security import protected_puppy
from tests.security.signing_in import Device, agree

pytestmark = pytest.mark.anyio


@pytest.fixture
async def puppy():
    async with protected_puppy(agree) as running:
        yield running


async def test_each_refresh_gives_a_new_pair_for_the_same_user_and_server(puppy):
    idp, url = puppy
    device = Device(url)
    issued = [await device.sign_in(), await device.auth.refresh(), await device.auth.refresh()]
    assert len({tokens.refresh_token for tokens in issued}) == 3
    assert [idp.claims(tokens.access_token, url)["sub"] for tokens in issued] == ["alice"] * 3


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"refresh_token": "a guess"}, "invalid_grant"),
        ({"refresh_token": ""}, "invalid_grant"),
        ({"client_id": "https://other.example/client.json"}, "invalid_grant"),
        ({"resource": "https://calendar.example/mcp"}, "invalid_target"),
        ({"scope": "reviews:read reviews:write"}, "invalid_scope"),
    ],
)
async def test_a_refresh_buys_only_what_was_approved_and_a_refusal_spends_nothing(
    puppy, changes, error
):
    device = Device(puppy[1])
    tokens = await device.sign_in()
    assert (await device.redeem(tokens, **changes))["error"] == error
    assert "access_token" in await device.redeem(tokens)


async def test_a_narrower_access_token_leaves_the_approval_whole(puppy):
    device = Device(puppy[1])
    tokens = await device.sign_in()
    narrow = await device.redeem(tokens, scope="reviews:read")
    whole = await device.redeem(tokens, refresh_token=narrow["refresh_token"])
    assert (narrow["scope"], whole["scope"]) == ("reviews:read", "reviews:read offline_access")


async def test_reuse_of_any_ancestor_revokes_that_sign_in_and_no_other(puppy):
    laptop, phone = Device(puppy[1]), Device(puppy[1])
    first, other = await laptop.sign_in(), await phone.sign_in()
    await laptop.auth.refresh()
    latest = await laptop.auth.refresh()
    assert (await laptop.redeem(first))["error"] == "invalid_grant"
    assert (await laptop.redeem(latest))["error"] == "invalid_grant"
    assert "access_token" in await phone.redeem(other)


async def test_two_hosts_that_share_a_store_refresh_once(puppy):
    _, url = puppy
    store = InMemoryOAuthStore()
    devices = [Device(url, store), Device(url, store)]
    stale = (await devices[0].sign_in()).access_token
    async with anyio.create_task_group() as tasks:
        for device in devices:
            tasks.start_soon(partial(device.auth.get_access_token, rejected_token=stale))
    sent = devices[0].sent + devices[1].sent
    assert sum(b"grant_type=refresh_token" in request.content for request in sent) == 1
