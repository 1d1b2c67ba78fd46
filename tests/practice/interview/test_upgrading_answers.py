"""The keyed answers about upgrading from mcp 1.x, each run on the installed SDK."""

import json
import sqlite3
import threading
from contextlib import closing, suppress

import pytest
from mcp import Client, MCPError, types
from mcp.server import MCPServer, Server
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ResourceError, ToolError

from mcp_lab.practice.interview.scenes import Confirm, answering, new_server, user_message
from mcp_lab.serving import serve
from mcp_lab.wire import Wire
from tests.practice.interview.proofs import REPLY, call, only, proof, text

pytestmark = pytest.mark.anyio


@proof
async def test_low_level_schema_unchecked():
    schema, seen = {"type": "object", "properties": {"stars": {"maximum": 5}}}, []

    async def list_tools(ctx, params):
        return types.ListToolsResult(tools=[types.Tool(name="rate", input_schema=schema)])

    async def call_tool(ctx, params):
        seen.append(params.arguments["stars"])
        return types.CallToolResult(content=[])

    server = Server("board", on_list_tools=list_tools, on_call_tool=call_tool)
    async with Client(Wire().to(server)) as client:
        await client.list_tools()
        result = await client.call_tool("rate", {"stars": 11})
    return only({"runs with eleven": seen == [11], "tool error": result.is_error})


@proof
async def test_sync_tool_meets_sqlite():
    server, threads = new_server(), []
    with closing(sqlite3.connect(":memory:")) as db:

        @server.tool()
        def plain() -> int:
            threads.append(threading.get_ident())
            return db.execute("select 1").fetchone()[0]

        @server.tool()
        async def on_the_loop() -> int:
            return db.execute("select 1").fetchone()[0]

        assert (await call(server, "plain")).is_error
        assert text(await call(server, "on_the_loop")) == "1"
    [thread] = threads
    return only({"worker thread": thread != threading.get_ident()})


@proof
async def test_second_argument_shifted():
    sentence = "Count before you add."
    async with Client(Wire().to(MCPServer("Notes", sentence, log_level=None))) as client:
        info = client.server_info
        places = {"title": info.title, "version": info.version, "instructions": client.instructions}
    return only({place: value == sentence for place, value in places.items()})


@proof
async def test_value_error_after_upgrade():
    server = new_server()

    @server.tool()
    def book() -> str:
        raise ValueError("Use an ISO date.")

    result = await call(server, "book")
    assert result.is_error
    said = text(result)
    return only({"only the tool": said == "Error executing tool book", "same hint": "ISO" in said})


@proof
async def test_low_level_listen():
    async def subscribe(ctx, params):
        await ctx.session.send_resource_updated(params.uri)
        return types.EmptyResult()

    async with Client(Wire().to(Server("board", on_subscribe_resource=subscribe))) as client:
        with pytest.raises(MCPError) as refusal:
            async with client.listen(resource_subscriptions=["board://stars"]):
                pass
    return str(refusal.value.code)


@proof
async def test_deep_sampling_reruns():
    server, rows = new_server(), []

    @server.tool()
    def summarize(ctx: Context) -> str | types.InputRequiredResult:
        rows.append("started")
        replies = json.loads(ctx.request_state or "[]")
        replies += [reply.content.text for reply in (ctx.input_responses or {}).values()]
        if len(replies) == 2:
            return replies[-1]
        params = types.CreateMessageRequestParams(
            messages=[user_message(f"Go on from {replies}")], max_tokens=50
        )
        return types.InputRequiredResult(
            input_requests={"next": types.CreateMessageRequest(params=params)},
            request_state=json.dumps(replies),
        )

    assert text(await call(server, "summarize", sampling_callback=answering(REPLY))) == "Fine."
    return ["None", "One,", "Two", "Three"][len(rows)]


@proof
async def test_old_host_after_upgrade():
    server, no = new_server(), answering(types.ElicitResult(action="decline"))

    @server.tool()
    async def delete(ctx: Context) -> str:
        with suppress(Exception):
            if (await ctx.elicit("Sure?", Confirm)).action != "accept":
                return "kept"
        return "deleted"

    lost = {
        era: text(await call(server, "delete", mode=mode, elicitation_callback=no)) == "deleted"
        for era, mode in (("handshake", "legacy"), ("stateless", "auto"))
    }
    for option in ("stateless_http", "json_response"):
        async with (
            serve(server.streamable_http_app(**{option: True})) as url,
            Client(f"{url}/mcp", mode="legacy", elicitation_callback=no) as client,
        ):
            assert text(await client.call_tool("delete")) == "deleted"
    return only(lost)


@pytest.mark.parametrize("kind", [ToolError, ResourceError])
async def test_the_exceptions_whose_text_reaches_the_model(kind):
    server = new_server()

    @server.tool()
    def book() -> str:
        raise kind("Use an ISO date.")

    result = await call(server, "book")
    assert result.is_error and "Use an ISO date." in text(result)
