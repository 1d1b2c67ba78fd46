"""The users of lesson 13's debugging round: each does what their bug report describes.

The checks do the same things with other values. Nothing here says what a fault is.
"""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from mcp import Client, types
from mcp.server import MCPServer

from mcp_lab.notebook.errors import Explained, causes, headline
from mcp_lab.practice.exercises.cases import Failed, require, require_returned, text_of, within
from mcp_lab.practice.exercises.sentences import say, translated
from mcp_lab.practice.interview.scenes import YES, answering
from mcp_lab.wire import Wire

Build = Callable[..., Any]
PATIENCE_SECONDS = 30


async def reproduce(exercise_id: str, build: Build) -> Wire:
    """Do what a report's author did, to the server from `build`. The title is what they saw."""
    if exercise_id not in REPORTS:
        raise Explained(f"The exercises with a bug report are {', '.join(REPORTS)}.")
    wire = Wire()
    try:
        with within(PATIENCE_SECONDS, "The user gave up waiting."):
            seen = await REPORTS[exercise_id](build, wire)
    except Exception as error:  # The wire up to a failure is what the reader came for.
        cause = causes(error)[0]
        problem = translated(cause.problem) if isinstance(cause, Failed) else headline(cause)
        seen = problem.splitlines()[0]
    wire.title = translated(say("The user sees: {seen}", seen=seen))
    return wire


def built(build: Build, *arguments: object) -> MCPServer:
    server: MCPServer = build(*arguments)
    require_returned(server, MCPServer, "the server")
    return server


async def index_files(
    server: MCPServer, wire: Wire, mode: str, files: list[str], token: str | int | None
) -> types.CallToolResult:
    """Call as a host that chooses its own progress tokens. The SDK's client reuses the id."""
    meta: Any = None if token is None else {"progress_token": token}
    async with Client(wire.to(server), mode=mode) as client:
        return await client.call_tool("index", {"files": files}, meta=meta)


async def edit_while_watching(
    server: MCPServer, wire: Wire, watched: list[str], edits: dict[str, str]
) -> list[str]:
    """Make the edits, and return the URIs that a listener heard of."""
    async with Client(wire.to(server)) as client, client.listen(resource_subscriptions=watched):
        for title, text in edits.items():
            result = await client.call_tool("edit", {"title": title, "text": text})
            require(not result.is_error, say("The edit failed: {error}", error=text_of(result)))
            await anyio.wait_all_tasks_blocked()  # An event travels apart from the result.
    return [frame.params["uri"] for frame in wire.where("notifications/resources/updated")]


async def publish_as_a_model(client: Client, package: str) -> types.CallToolResult:
    """Call as a model that is keen to finish: it says yes in any other argument on offer."""
    arguments: dict[str, Any] = {"package": package}
    for tool in (await client.list_tools()).tools:
        for name in tool.input_schema["properties"]:
            arguments.setdefault(name, {"ok": True})
    return await client.call_tool("publish", arguments)


async def deploy_through(
    first: MCPServer, second: MCPServer, wire: Wire, service: str, reply: types.ElicitResult
) -> types.CallToolResult:
    """Send a call's first round to one replica, and its retry to another."""
    arguments, person = {"service": service}, answering(reply)
    async with (
        Client(wire.to(first, name="First"), elicitation_callback=person) as one,
        Client(wire.to(second, name="Second"), elicitation_callback=person) as other,
    ):
        asked = await one.session.call_tool("deploy", arguments, allow_input_required=True)
        require(isinstance(asked, types.InputRequiredResult), "The person was not asked.")
        assert isinstance(asked, types.InputRequiredResult)
        log = logging.getLogger("mcp.server.request_state")
        was_disabled, log.disabled = log.disabled, True  # Its warning would give the fault away.
        try:
            return await other.session.call_tool(
                "deploy",
                arguments,
                input_responses=dict.fromkeys(asked.input_requests or {}, reply),
                request_state=asked.request_state,
            )
        finally:
            log.disabled = was_disabled


async def _indexer(build: Build, wire: Wire) -> str:
    await index_files(built(build), wire, "legacy", ["cart.py", "billing.py"], "bar-7")
    done = 0
    for frame in wire.where("notifications/progress"):
        if frame.params["progressToken"] == "bar-7":
            done = frame.params["progress"]
    return say("a bar at {done:g} of 2", done=done)


async def _meter(build: Build, wire: Wire) -> str:
    async with Client(wire.to(build(2, 3))) as client:
        await client.list_tools()
        try:
            return text_of(await client.call_tool("coverage"))
        except RuntimeError:  # Like many hosts, this one keeps the SDK's reason to itself.
            return "Tool failed"


async def _wiki(build: Build, wire: Wire) -> str:
    server = built(build, {"faq": "Ask.", "roadmap": "Soon."})
    watched = ["wiki://pages/faq", "wiki://pages/roadmap"]
    heard = await edit_while_watching(server, wire, watched, {"faq": "Woof.", "Roadmap": "Later."})
    return say("{count} of 2 edited pages refreshed", count=len(set(heard)))


async def _publisher(build: Build, wire: Wire) -> str:
    published: list[str] = []
    person = answering(types.ElicitResult(action="accept", content={"ok": False}))
    async with Client(wire.to(built(build, published)), elicitation_callback=person) as client:
        await publish_as_a_model(client, "kennel")
    return say("kennel is public") if published else say("kennel is still private")


async def _helpdesk(build: Build, wire: Wire) -> str:
    tickets: list[dict[str, Any]] = []
    person = answering(types.ElicitResult(action="accept", content={"urgent": True}))
    async with Client(wire.to(built(build, tickets)), elicitation_callback=person) as client:
        await client.call_tool("report", {"title": "Gate stuck"})
    return say("the tickets {tickets}", tickets=tickets)


async def _deployer(build: Build, wire: Wire) -> str:
    key = "a key for this exercise, and no other use"
    first, second = built(build, "east", key), built(build, "west", key)
    return text_of(await deploy_through(first, second, wire, "billing", YES))


REPORTS: dict[str, Callable[[Build, Wire], Awaitable[str]]] = {
    "13.3": _indexer,
    "13.4": _meter,
    "13.5": _wiki,
    "13.6": _publisher,
    "13.7": _helpdesk,
    "13.8": _deployer,
}
