"""What lesson 18 says and does not run. Only receivers that a test starts are ever contacted."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import httpx2
import pytest
from mcp import Client, MCPError, types
from mcp.server import MCPServer
from starlette.responses import Response

from mcp_lab.puppy import callback_urls, webhooks
from mcp_lab.puppy.callback_urls import Unreachable, is_public, vetted_request
from mcp_lab.puppy.pushes import Repository
from mcp_lab.serving import serve
from mcp_lab.wire import Wire
from tests.lessons import tagged

pytestmark = pytest.mark.anyio

PUBLIC = "151.101.7.9"
NOT_PUBLIC = """
0.0.0.0 127.0.0.2 10.1.1.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 192.0.0.100 224.0.0.1
255.255.255.255 :: ::1 fd00::1 fe80::1 fe80::1%eth0 fec0::1 ff0e::1 ::10.1.1.1 ::ffff:10.1.1.1
::ffff:100.64.0.1 64:ff9b::a01:101 2002:a01:101:: 2001::1 2001:db8::1
"""


@pytest.fixture
def polling():
    return tagged.load("18", "polling")


@pytest.fixture
def lesson():
    return tagged.load("18", "receiving")


@pytest.fixture
def dns(monkeypatch):
    """The answers to the coming look-ups. No real one is made."""
    answers = []

    async def look_up(host):
        return answers.pop(0)

    monkeypatch.setattr(callback_urls, "look_up", look_up)
    return answers


def test_only_public_addresses_are_public():
    assert [address for address in NOT_PUBLIC.split() if is_public(address)] == []
    assert all(map(is_public, [PUBLIC, f"::ffff:{PUBLIC}", "2a04:4e42::9"]))


@pytest.mark.parametrize("address", [PUBLIC, "2a04:4e42::9"])
async def test_a_request_is_aimed_at_the_checked_address_and_checked_each_time(dns, address):
    dns += [[address], ["10.1.1.1"], [address, "10.1.1.1"], []]
    url = "https://hooks.example:8443/in?x=1"
    request = await vetted_request(url, {}, b"")
    assert (request.url.host, request.url.port, request.url.raw_path) == (address, 8443, b"/in?x=1")
    assert request.headers["host"] == "hooks.example:8443"
    assert request.extensions["sni_hostname"] == "hooks.example"
    while dns:
        with pytest.raises(Unreachable):
            await vetted_request(url, {}, b"")


@pytest.mark.parametrize(
    "url", ["http://a.example", "https://", "https://me@a.example", "https://a.example:99999", "\n"]
)
async def test_a_malformed_callback_is_refused_before_any_look_up(dns, url):
    with pytest.raises(Unreachable):
        await vetted_request(url, {}, b"")


async def test_a_redirect_is_not_followed_and_a_long_reply_is_cut():
    paths = []

    async def app(scope, receive, send):
        if scope["type"] == "http":
            paths.append(scope["path"])
            await Response(b"x" * 9000, 307, {"location": "/inside"})(scope, receive, send)

    async with serve(app) as origin:
        status, reply = await callback_urls.post(f"{origin}/in", {}, b"", [f"{origin}/in"])
    assert (status, len(reply), paths) == (307, callback_urls.LONGEST_REPLY, ["/in"])


async def test_a_backlog_comes_in_batches_and_a_cursor_from_elsewhere_is_a_gap(polling):
    repo = Repository()
    for number in range(60):
        repo.push("main", str(number))
    first = await polling.poll_main(Wire(), repo, "0")
    second = await polling.poll_main(Wire(), repo, first.cursor)
    assert (first.has_more, second.has_more) == (True, False)
    assert polling.messages(first) + polling.messages(second) == [str(n) for n in range(60)]
    ahead = await polling.poll_main(Wire(), repo, "99")
    assert (ahead.truncated, ahead.cursor) == (True, "60")


def test_a_review_that_fails_is_not_noted_as_done(polling):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(polling.TABLES)
        with pytest.raises(KeyError):
            polling.review_once(db, {"eventId": "walk"})
        polling.review_once(db, {"eventId": "walk", "data": {"message": "Walk"}})
        assert db.execute("SELECT * FROM reviews").fetchall() == [("Walk",)]


async def test_webhooks_need_a_login(lesson, dns):
    puppy = webhooks.Webhooks(Repository(), lambda principal, branch: True)
    async with Client(MCPServer("puppy", extensions=[puppy])) as client:
        for method in (webhooks.SUBSCRIBE, webhooks.UNSUBSCRIBE):
            with pytest.raises(MCPError) as refusal:
                await client.request(method, lesson.hook_params(url="https://a.example"))
            assert refusal.value.code == -32024


async def test_a_refresh_keeps_the_subscription_and_restores_a_forgotten_one(lesson):
    async with lesson.alice_subscribed() as hook, hook.log_in("alice") as alice:
        params = lesson.hook_params(mode="webhook", url=hook.url, secret=hook.secret)
        params.cursor = hook.grant.cursor
        hook.puppy.subscriptions.clear()
        hook.puppy.repo.push("main", "Missed")
        hook.puppy.repo.push("draft", "Not asked for")
        for _ in range(2):
            assert (await alice.request(webhooks.SUBSCRIBE, params)).id == hook.grant.id
            await hook.puppy.deliver()
        assert [event["data"]["message"] for event in hook.inbox()] == ["Missed"]

        params.delivery.secret = "whsec_c2hvcnQ="
        with pytest.raises(MCPError) as refusal:
            await alice.request(webhooks.SUBSCRIBE, params)
        assert refusal.value.code == types.INVALID_PARAMS


async def test_retries_a_gap_lost_access_and_expiry(lesson):
    async with lesson.alice_subscribed() as hook:
        puppy, ids = hook.puppy, set()
        subscription = puppy.subscriptions[hook.grant.id]
        subscription.secret = "whsec_" + "A" * 32
        puppy.repo.push("main", "Refused")
        for _ in range(webhooks.MOST_ATTEMPTS):
            assert subscription.position == 0
            await puppy.deliver()
            ids.add(puppy.last_post[0]["webhook-id"])
        assert (len(ids), subscription.position, hook.inbox()) == (1, 1, [])

        subscription.secret = hook.secret
        for _ in range(101):
            puppy.repo.push("draft", "Noise")
        await puppy.deliver()
        assert hook.inbox() == [{"type": "gap", "cursor": "2"}]

        puppy.may_watch = lambda principal, branch: False
        puppy.repo.push("main", "Private")
        await puppy.deliver()
        assert [message["type"] for message in hook.inbox()] == ["gap", "terminated"]

        puppy.may_watch = lesson.may_watch
        subscription.expires = datetime.now(UTC)
        puppy.subscriptions[subscription.id] = subscription
        await puppy.deliver()
        assert len(hook.inbox()) == 2 and not puppy.subscriptions


async def test_the_receiver_is_not_fooled_by_a_second_id_and_refuses_a_huge_body(lesson):
    secret, body = "whsec_" + "A" * 32, json.dumps({"eventId": "walk"}).encode()
    headers = list(webhooks.signed_headers(secret, "sub_1", "msg_1", body).items())
    extra = [("webhook-id", "msg_2")]
    with closing(sqlite3.connect(":memory:")) as db:
        transport = httpx2.ASGITransport(lesson.make_receiver(secret, db))
        async with httpx2.AsyncClient(transport=transport, base_url="http://receiver") as http:
            for sent in (headers, extra + headers, headers + extra):
                await http.post("/hook", headers=sent, content=body)
            assert (await http.post("/hook", content=b"x" * 300_000)).status_code == 413
        assert db.execute("SELECT webhook_id FROM inbox").fetchall() == [("msg_1",)]


async def test_a_private_callback_or_a_full_quota_sends_nothing(lesson, dns, monkeypatch):
    sent = []

    async def send(request):
        sent.append(request)
        return 500, b""

    async with lesson.alice_subscribed() as hook, hook.log_in("alice") as alice:
        monkeypatch.setattr(callback_urls, "_send", send)
        params = lesson.hook_params(mode="webhook", url="https://a.example", secret=hook.secret)
        dns.append(["10.1.1.1"])
        for most, code in [(2, -32027), (1, -32025)]:
            monkeypatch.setattr(webhooks, "MOST_SUBSCRIPTIONS", most)
            with pytest.raises(MCPError) as refusal:
                await alice.request(webhooks.SUBSCRIBE, params)
            assert refusal.value.code == code
    assert sent == dns == []


async def test_a_huge_commit_message_does_not_get_a_push_past_the_review(lesson):
    async with lesson.alice_subscribed() as hook:
        hook.puppy.repo.push("main", "🐶" * 30_000)
        await hook.puppy.deliver()
        assert len(hook.inbox()) == 1
