"""Checks for lesson 03: announcing changes, and following them without a gap."""

from collections.abc import Callable, Container
from contextlib import AsyncExitStack
from typing import Any

import anyio
import anyio.lowlevel
from mcp import Client, MCPError, types
from mcp.server import MCPServer, Server, ServerRequestContext
from mcp.server.mcpserver import Context
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated

from mcp_lab.practice.exercises.cases import (
    ERAS,
    case,
    expect,
    require,
    require_honest,
    require_returned,
    text_of,
)
from mcp_lab.practice.exercises.crashes import Crashes
from mcp_lab.practice.exercises.sentences import joined, say
from mcp_lab.wire import Wire


def _changing(uris: list[str]) -> Server[Any]:
    """A server that announces a change to each of these on a new stream, and then closes it."""
    bus = InMemorySubscriptionBus()

    async def announce(handler: ListenHandler) -> None:
        await anyio.wait_all_tasks_blocked()
        for uri in uris:
            await bus.publish(ResourceUpdated(uri=uri))
        handler.close()

    async def listen(
        ctx: ServerRequestContext[Any], params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        handler = ListenHandler(bus)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(announce, handler)
            result = await handler(ctx, params)
        return result

    return Server("Kennel", on_subscriptions_listen=listen)


async def check_a(answer: Callable[..., Any]) -> None:
    menu, rota, vet = "kennel://menu", "kennel://rota", "kennel://vet"
    for uris, changes in [
        ([menu, rota, vet], [rota, vet, menu]),
        ([rota, vet], [vet, rota]),
        ([vet, menu], [vet, menu]),
    ]:
        with case(
            say(
                "`uris` is {uris}, and they change in the order {changes}",
                uris=uris,
                changes=changes,
            ),
            wire := Wire(),
        ):
            async with Client(wire.to(_changing(changes))) as client:
                got = await answer(client, list(uris))
            streams = wire.where("subscriptions/listen", kind="request")
            require(streams, "It never opened a stream. Use `client.listen`.")
            expect(len(streams), 1, "the number of streams")
            named = streams[0].params["notifications"].get("resourceSubscriptions", [])
            expect(sorted(named), sorted(uris), "the resources that it listens to")
            require_returned(got, str, "the event's `.uri`")
            expect(got, changes[0], "the first to change")


def _adding_a_prompt(answer: Callable[..., Any], crashes: Crashes) -> MCPServer:
    server = MCPServer("Kennel", log_level=None)

    @server.tool()
    async def add_prompt(ctx: Context) -> str:
        with crashes.caught():
            await answer(ctx)
        return "Added."

    return server


async def check_b(answer: Callable[..., Any]) -> None:
    for era, mode in ERAS.items():
        crashes = Crashes()
        server = _adding_a_prompt(answer, crashes)
        with case(say("a caller in {era}", era=era), wire := Wire()):
            async with Client(wire.to(server), mode=mode) as client, AsyncExitStack() as stack:
                if mode == "auto":
                    stream = client.listen(
                        prompts_list_changed=True,
                        tools_list_changed=True,
                        resources_list_changed=True,
                    )
                    await stack.enter_async_context(stream)
                with crashes.raised():
                    await client.call_tool("add_prompt")
                await client.list_prompts()  # by now, every event has crossed the wire
            sent = wire.where(kind="notification", sender="server").methods
            heard = [method for method in sent if not method.endswith("/acknowledged")]
            way = "`ctx.notify_…`" if mode == "auto" else "`ctx.session.send_…`"
            require(
                heard,
                say("It heard nothing. Only an awaited {way} reaches {era}.", way=way, era=era),
            )
            expect(heard, ["notifications/prompts/list_changed"], "the events")


async def check_1(answer: Callable[..., Any]) -> None:
    rex, bo = "kennel://dogs/rex", "kennel://dogs/bo"
    listed = [("notifications/resources/list_changed", None)]
    updated = "notifications/resources/updated"
    visits: list[tuple[str, str, str, object]] = [
        (say("a new dog"), "rex", "Hungry", listed),
        (say("a second new dog, with the first one's note"), "bo", "Hungry", listed),
        (say("a new note for a known dog"), "rex", "Fed", [(updated, rex)]),
        (say("the same note again"), "rex", "Fed", []),
        (say("that note for the other dog, to whom it is new"), "bo", "Fed", [(updated, bo)]),
        (say("a dog's earlier note comes back"), "rex", "Hungry", [(updated, rex)]),
        (say("a note is cleared"), "bo", "", [(updated, bo)]),
        (say("the same empty note again"), "bo", "", []),
    ]
    with case("building the server"):
        server = answer()
        require_returned(server, MCPServer, "the server")
    for description, dog, note, expected in visits:
        with case(description, wire := Wire()):
            uri = f"kennel://dogs/{dog}"
            async with (
                Client(wire.to(server)) as client,
                client.listen(
                    resource_subscriptions=[rex, bo],
                    resources_list_changed=True,
                    tools_list_changed=True,
                    prompts_list_changed=True,
                ),
            ):
                result = await client.call_tool("check_in", {"dog": dog, "note": note})
                require(not result.is_error, say("The tool failed: {error}", error=text_of(result)))
                offered = {r.uri: r.name for r in (await client.list_resources()).resources}
                require(
                    uri in offered,
                    say(
                        "The server has no resource {uri}. It has {offered}.",
                        uri=uri,
                        offered=offered,
                    ),
                )
                expect(offered[uri], dog, "the resource's name")
                [page] = (await client.read_resource(uri)).contents
            expect(getattr(page, "text", None), note, "the dog's resource")
            events = wire.where(kind="notification", sender="server")[1:]
            heard = [(each.method, each.params.get("uri")) for each in events]
            expect(heard, expected, "the events")


class _Restless:
    """A server whose resource changes just before each stream opens, and then while it is open.

    Each step waits until the client has shown the text or has nothing left to do, so the outcome
    never depends on speed.
    """

    def __init__(
        self, name: str, edits: int, dropped: Container[int] = (), ttl_ms: int = 0
    ) -> None:
        self.uri, self.shown = f"kennel://{name}", list[str]()
        self.version = self.opened = self.ended = 0
        self.on_listen: Callable[[], None] = lambda: None
        self._edits, self._dropped, self._ttl_ms = edits, dropped, ttl_ms
        self._bus = InMemorySubscriptionBus()
        self.server: Server[Any] = Server(
            "Kennel", on_read_resource=self._read, on_subscriptions_listen=self._listen
        )

    def judge(self, wire: Wire) -> None:
        """Fail unless the client followed this resource, and showed each version in turn."""
        for request in wire.where("resources/read", kind="request"):
            read = request.params["uri"]
            require(
                read == self.uri,
                say("It read {read}, but its `uri` was {uri}.", read=read, uri=self.uri),
            )
        streams = wire.where("subscriptions/listen", kind="request")
        require(streams, "It never opened a stream.")
        for request in streams:
            named = request.params["notifications"].get("resourceSubscriptions")
            expect(named, [self.uri], "the resources that it listens to")
        require_honest(self.shown)
        advice = say(" A plain read can come from the client's cache.") if self._ttl_ms else ""
        for text in (f"version {number + 1}" for number in range(self.version)):
            missed = say(
                "It never showed {text!r}. It showed {shown}.", text=text, shown=self.shown
            )
            require(text in self.shown, joined([missed, advice], ""))
        expect(self.shown[-1], f"version {self.version}", "the last text shown")

    async def _read(
        self, ctx: ServerRequestContext[Any], params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        page = types.TextResourceContents(uri=params.uri, text=f"version {self.version}")
        return types.ReadResourceResult(contents=[page], ttl_ms=self._ttl_ms)

    async def _listen(
        self, ctx: ServerRequestContext[Any], params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        self.on_listen()
        self.opened += 1
        self.version += 1
        dropped, handler = self.opened in self._dropped, ListenHandler(self._bus)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._edit_then_close, handler)
            result = await handler(ctx, params)
        if dropped:
            raise MCPError(types.INTERNAL_ERROR, "The stream broke")
        return result

    async def _edit_then_close(self, handler: ListenHandler) -> None:
        await self._client_is_done()
        for _ in range(self._edits):
            self.version += 1
            await self._bus.publish(ResourceUpdated(uri=self.uri))
            await self._client_is_done()
        self.ended += 1
        handler.close()

    async def _client_is_done(self) -> None:
        for _ in range(200):  # turns of the event loop, which spare a right answer the wait below
            await anyio.lowlevel.checkpoint()
            if f"version {self.version}" in self.shown:
                return
        await anyio.wait_all_tasks_blocked()


HOUR = 3_600_000


async def check_2(answer: Callable[..., Any]) -> None:
    for description, source in [
        (say("a change just before the stream opens, and none after"), _Restless("menu", edits=0)),
        (say("two more changes while the stream is open"), _Restless("rota", edits=2)),
        (
            say("the client has read it before, with a `ttlMs`"),
            _Restless("vet", edits=1, ttl_ms=HOUR),
        ),
    ]:
        with case(description, wire := Wire()):
            await _follow(answer, source, wire)


async def _follow(answer: Callable[..., Any], source: _Restless, wire: Wire) -> None:
    scope = anyio.CancelScope()

    def stop_at_a_second_stream() -> None:
        if source.opened:
            scope.cancel()

    source.on_listen = stop_at_a_second_stream
    async with Client(wire.to(source.server)) as client:
        await client.read_resource(source.uri)
        with scope:
            await answer(client, source.uri, source.shown.append)
        ended = source.ended
    require(not scope.cancel_called, "It opened a second stream. Return when the first is closed.")
    require(ended or not source.opened, "It returned before the server had closed the stream.")
    source.judge(wire)


async def check_3(answer: Callable[..., Any]) -> None:
    for description, streams, source in [
        (say("the server closes each stream cleanly"), 2, _Restless("menu", edits=2)),
        (say("the first two streams are lost"), 3, _Restless("rota", edits=1, dropped=(1, 2))),
        (say("the server's reads carry a `ttlMs`"), 2, _Restless("vet", edits=1, ttl_ms=HOUR)),
        (
            say("a dozen streams are lost in a row"),
            12,
            _Restless("gate", edits=0, dropped=range(13)),
        ),
    ]:
        with case(description, wire := Wire()):
            await _outlive(answer, source, streams, wire)


async def _outlive(answer: Callable[..., Any], source: _Restless, streams: int, wire: Wire) -> None:
    """Run the answer until it pauses after that many streams, or listens again with no pause."""
    paused_after, scope = [0], anyio.CancelScope()

    async def pause() -> None:
        require(source.ended == source.opened, "It awaited pause() while its stream was open.")
        require(paused_after.count(source.ended) < 100, "It keeps pausing, and does not listen.")
        paused_after.append(source.ended)
        if source.ended == streams:
            scope.cancel()
        await anyio.lowlevel.checkpoint()

    def stop_if_hasty() -> None:
        if source.opened not in paused_after:
            scope.cancel()

    source.on_listen = stop_if_hasty
    async with Client(wire.to(source.server)) as client:
        with scope:
            await answer(client, source.uri, source.shown.append, pause)
    require(scope.cancel_called, "It returned, when it should have listened again.")
    require(streams in paused_after, "It listened again without awaiting pause() first.")
    source.judge(wire)
