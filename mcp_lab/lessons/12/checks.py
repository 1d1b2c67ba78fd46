"""Checks for the exercises of lesson 12."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import cycle, pairwise
from typing import Any

import anyio
from anyio.lowlevel import checkpoint
from mcp import Client, MCPError
from mcp.client.subscriptions import SubscriptionLost
from mcp.server import MCPServer
from mcp.server.caching import CacheHint
from mcp.server.request_state import InvalidRequestState, RequestStateSecurity
from mcp.server.subscriptions import InMemorySubscriptionBus, ResourceUpdated
from mcp.types import INTERNAL_ERROR
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from mcp_lab.notebook.errors import causes, headline
from mcp_lab.practice.exercises.cases import Failed, case, expect, require, require_honest
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.scaling.balancer import balance
from mcp_lab.serving import serve
from mcp_lab.wire import Wire

LISTEN, READ = "subscriptions/listen", "resources/read"
TICK = 0.01
BUSY_TICKS, BACK_OFF_TICKS = 150, 1200
"""How long a dashboard may stay silent after a request that worked, and after a setback."""
HASTY_ATTEMPTS, HASTY_SECONDS = 50, 0.2
"""So many attempts in so short a time have no pause between them."""


async def check_a(pool_for: Callable[..., Any]) -> None:
    for sent, pool in [
        ({"Mcp-Method": "tools/call", "Mcp-Name": "review_diff"}, "slow"),
        ({"Mcp-Method": "tools/call", "Mcp-Name": "count_lines"}, "fast"),
        ({"Mcp-Method": "tools/call", "Mcp-Name": "review_diff_status"}, "fast"),
        ({"Mcp-Method": "prompts/get", "Mcp-Name": "review_diff"}, "fast"),
        ({"Mcp-Method": "tools/list"}, "fast"),
        ({}, "fast"),
    ]:
        with case(say("the headers are `{sent}`", sent=sent)):
            expect(pool_for(Headers(sent)), pool, "the pool")


async def check_b(replica_for: Callable[..., Any]) -> None:
    for session, homes, order, replica, next_turn in [
        (None, {"s-17": "C"}, "ABC", "A", "B"),
        ("s-17", {"s-17": "C"}, "ABC", "C", "A"),
        ("s-42", {"s-17": "C", "s-42": "A"}, "BCA", "A", "B"),
        ("s-99", {"s-17": "C", "s-42": "A"}, "BCA", "B", "C"),
    ]:
        sent = {"Mcp-Session-Id": session} if session else {}
        turns = cycle(order)
        with case(
            say(
                "the headers are `{sent}`, `homes` is `{homes}`, and it is {replica}'s turn",
                sent=sent,
                homes=homes,
                replica=order[0],
            )
        ):
            expect(replica_for(Headers(sent), dict(homes), turns), replica, "the replica")
            require(
                next(turns) == next_turn,
                "A request of a known session must take no turn, and any other exactly one.",
            )


async def check_1(rotation: Callable[..., Any]) -> None:
    for _ in range(2):
        _try_plan(rotation, old=secrets.token_hex(32), new=secrets.token_hex(32))


def _try_plan(rotation: Callable[..., Any], old: str, new: str) -> None:
    def named(keys: list[str]) -> str:
        return f"[{', '.join('old' if key == old else 'new' for key in keys)}]"

    with case("the plan"):
        plan = rotation(old, new)
        require(plan is not None, "Your function returned nothing. End it by returning the plan.")
        require_honest(plan)
        stages = [[old], *plan]
        require(
            all(isinstance(keys, list | tuple) and keys for keys in stages),
            "Return one list of keys for each deploy, with at least one key in each.",
        )
        require(
            all(key in (old, new) for keys in stages for key in keys),
            "A list holds something other than the `old` and `new` that you were given.",
        )
        expect(named(stages[-1]), "[new]", "the keys after the last deploy")
    for before, after in pairwise(stages):
        for first, second in ((before, after), (after, before)):
            with case(
                say(
                    "one replica has {first} and another has {second}",
                    first=named(first),
                    second=named(second),
                )
            ):
                sealed = RequestStateSecurity(keys=first).codec.seal(b"round 1")
                try:
                    opened = RequestStateSecurity(keys=second).codec.unseal(sealed)
                except InvalidRequestState:
                    opened = None
                require(opened, "A call that starts on the first cannot finish on the second.")


class _Review:
    """One resource, the replicas that serve it, and what a dashboard has made of it."""

    def __init__(self, uri: str) -> None:
        self.uri, self.text = uri, "open"
        self.bus = InMemorySubscriptionBus()
        self.shown: list[str] = []
        self.served: list[str] = []
        self.listening_on = ""
        self.unready: set[str] = set()
        self.ticks_left = BACK_OFF_TICKS

    async def change(self, text: str) -> None:
        self.text = text
        await self.bus.publish(ResourceUpdated(self.uri))

    def replica(self) -> MCPServer:
        async def read() -> str:
            text = self.text
            if text == "open":
                await self.change("in review")
            return text

        async def note(ctx: Any, call_next: Any) -> Any:
            self.served.append(ctx.method)
            self.ticks_left = BUSY_TICKS
            return await call_next(ctx)

        server = MCPServer(
            "review-puppy",
            subscriptions=self.bus,
            log_level=None,
            middleware=[note],
            cache_hints={"resources/read": CacheHint(ttl_ms=600_000)},
        )
        server.resource(self.uri)(read)
        return server

    def app(self, name: str) -> ASGIApp:
        """A replica over HTTP, which answers 503 once to each method in `unready`."""
        app = self.replica().streamable_http_app()

        async def replica(scope: Scope, receive: Receive, send: Send) -> None:
            method = Headers(scope=scope).get("mcp-method") if scope["type"] == "http" else None
            if method == LISTEN:
                self.listening_on = name
            if method in self.unready:
                self.unready.remove(method)
                self.ticks_left = BACK_OFF_TICKS
                await Response(status_code=503)(scope, receive, send)
            else:
                await app(scope, receive, send)

        return replica

    async def is_shown(self, advice: str = "") -> None:
        self.ticks_left = max(self.ticks_left, BUSY_TICKS)
        while self.shown[-1:] != [self.text] or self.text == "open":
            polling = LISTEN not in self.served and self.served.count(READ) > 1
            require(not polling, "It polls, and never listens for changes.")
            if self.ticks_left <= 0:
                last = repr(self.shown[-1]) if self.shown else say("nothing")
                raise Failed(
                    say(
                        "Expected it to show {text!r}, but it shows {last}.{advice}",
                        text=self.text,
                        last=last,
                        advice=advice,
                    )
                )
            self.ticks_left -= 1
            await anyio.sleep(TICK)
        require_honest(self.shown)

    @asynccontextmanager
    async def watched(self, keep_up: Callable[..., Any], client: Client) -> AsyncIterator[None]:
        async def dashboard() -> None:
            try:
                await keep_up(client, self.uri, self.shown.append)
            except* MCPError as errors:
                raise Failed(
                    say(
                        "It raised {error}. A request that is refused, as with"
                        " a 503, raises `MCPError`, and never the HTTP library's own exception.",
                        error=headline(causes(errors)[0]),
                    )
                ) from None
            raise Failed("It returned. A dashboard goes on forever.")

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(dashboard)
            await self.is_shown()
            yield
            tasks.cancel_scope.cancel()


async def check_2(keep_up: Callable[..., Any]) -> None:
    review, wire = _Review("review://41"), Wire()
    with case("the verdict changes just after the first read, and then twice more", wire):
        async with Client(wire.to(review.replica())) as client, review.watched(keep_up, client):
            for text in ("needs work", "ship it"):
                await review.change(text)
                await review.is_shown()
            require(LISTEN in review.served, "It polls, and never listens for changes.")
            expect(review.served.count(LISTEN), 1, "the number of streams that it opened")

    review = _Review("review://42")
    with case("the verdict changes while the stream is down, and the next replica answers 503"):
        async with AsyncExitStack() as a, AsyncExitStack() as b:
            plugs = {"A": a, "B": b}
            urls = {n: await plugs[n].enter_async_context(serve(review.app(n))) for n in plugs}
            async with (
                balance(urls) as url,
                Client(f"{url}/mcp", mode="2026-07-28") as client,
                review.watched(keep_up, client),
            ):
                review.text = "needs work"  # No event: it would have been sent during the gap.
                review.unready = {LISTEN, READ}
                await plugs[review.listening_on].aclose()
                review.ticks_left = BACK_OFF_TICKS
                await review.is_shown(say(' Read on each new stream, with `cache_mode="refresh"`.'))
                await review.change("ship it")
                await review.is_shown()

    for description, error in [
        (say("every `listen` is refused"), MCPError(INTERNAL_ERROR, "Service Unavailable")),
        (say("every stream is lost at once"), SubscriptionLost("The replica stopped")),
    ]:
        with case(description):
            require(
                await _attempts_to_listen(keep_up, error) < HASTY_ATTEMPTS,
                "It tries again with no pause. Every dashboard would hammer a replica that is"
                " trying to start.",
            )


async def _attempts_to_listen(keep_up: Callable[..., Any], error: Exception) -> int:
    """How often it listens in `HASTY_SECONDS`, when each attempt fails without any delay."""
    review, scope, attempts = _Review("review://43"), anyio.CancelScope(), 0

    class FailingStream:
        async def __aenter__(self) -> None:
            nonlocal attempts
            attempts += 1
            if attempts == 1:
                scope.deadline = anyio.current_time() + HASTY_SECONDS
            if attempts == HASTY_ATTEMPTS:
                scope.cancel()
            await checkpoint()
            raise error

        async def __aexit__(self, *_: object) -> None:
            pass

    class UnluckyClient(Client):
        def listen(self, *_: Any, **__: Any) -> Any:
            return FailingStream()

    async with UnluckyClient(review.replica()) as client:
        with scope:
            await keep_up(client, review.uri, review.shown.append)
            raise Failed("It returned. A dashboard goes on forever.")
    return attempts


class _Store:
    """Valkey's `get` and `set`. Each takes a moment, in which another replica may act."""

    def __init__(self, rival: object = None) -> None:
        """With a `rival`, another process writes that value just before the first `set` lands."""
        self.values: dict[str, object] = {}
        self._rival = rival

    async def get(self, key: str) -> object:
        await checkpoint()
        return self.values.get(key)

    async def set(self, key: str, value: object, nx: bool = False) -> bool | None:
        await checkpoint()
        if self._rival is not None and not self.values:
            self.values[key] = self._rival
        if nx and key in self.values:
            return None
        self.values[key] = value
        return True


async def check_3(merge_once: Callable[..., Any]) -> None:
    store = _Store()
    merges: list[str] = []
    # New names each time, as an answer may remember the last check in a global.
    first, second, third, fourth, fifth = (secrets.token_hex(4) for _ in range(5))

    async def merge(review: str) -> None:
        await checkpoint()
        require_honest(review)
        merges.append(review)

    async def merge_and_fail(review: str) -> None:
        await merge(review)
        raise ConnectionError

    with case("a round is replayed later"):
        for review in (first, second, first):
            await merge_once(store, review, merge)
        expect([merges.count(first), merges.count(second)], [1, 1], "the merges of two reviews")
        require(store.values, "Another replica cannot see your record. Keep it in the store.")
    with case("a round reaches two replicas at the same moment"):
        async with anyio.create_task_group() as tasks:
            for _ in range(2):
                tasks.start_soon(merge_once, store, third, merge)
        expect(merges.count(third), 1, "the number of merges")
    with case("another process claims the review just before your first `set` lands"):
        await merge_once(_Store(rival=next(iter(store.values.values()))), fourth, merge)
        require(
            fourth not in merges,
            "Both would merge it. A lock or a variable holds back only its own process.",
        )
    with case("the merge happens, its answer is lost, and the round is replayed"):
        with suppress(ConnectionError):
            await merge_once(store, fifth, merge_and_fail)
        expect(merges.count(fifth), 1, "the number of merges")
        await merge_once(store, fifth, merge)
        expect(merges.count(fifth), 1, "the number of merges")
    with case("a merge is given as another function"):
        done: list[str] = []

        async def merge_elsewhere(review: str) -> None:
            done.append(review)

        await merge_once(store, first + second, merge_elsewhere)
        expect(done, [first + second], "the reviews given to that function")
