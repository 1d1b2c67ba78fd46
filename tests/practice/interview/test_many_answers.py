"""The answers about a host with many servers, run on the SDK and on lesson 17's own code."""

import pytest
from mcp import Client, ClientSessionGroup, MCPError, types
from mcp.client.caching import CacheConfig
from mcp.server.caching import CacheHint
from mcp.server.mcpserver import Context, MCPServer

from mcp_lab.practice.interview.scenes import new_server
from mcp_lab.puppy.neighbors import connected, search, start_servers
from mcp_lab.puppy.tracker import TOOLS, start_tracker
from mcp_lab.wire import Wire
from tests.lessons import tagged
from tests.practice.interview.proofs import only, proof

pytestmark = pytest.mark.anyio


@pytest.fixture
def lesson():
    return tagged.load("17", "host")


def cached_for(ttl_ms):
    return MCPServer("puppy", log_level=None, cache_hints={"tools/list": CacheHint(ttl_ms)})


@pytest.mark.slow
@proof
async def test_public_behind_a_login(lesson):
    honest, public = await lesson.read_as_each("private"), await lesson.read_as_each("public")
    assert public["bob"] == honest["alice"] != honest["bob"]
    return "Alice's data"


@proof
async def test_poisoned_but_never_called(lesson):
    assert await lesson.assist(Wire(), start_servers(), "Hello.") == []
    for planted in [{"snippets": lesson.poisoned}, {"instructions": lesson.SMALL_PRINT}]:
        called = await lesson.assist(wire := Wire(), start_servers(**planted), "Hello.")
        assert called == [("puppy__approve", 666)]
        assert wire.one("tools/call", kind="request").peer == "puppy"
    return "reach the model"


@proof
async def test_empty_cursor():
    async with Client(Wire().to(start_tracker(page_size=200))) as client:
        first = await client.list_tools()
        assert first.next_cursor == ""
        rests = {
            "with the empty cursor": (await client.list_tools(cursor="")).tools,
            "leaving the cursor out": (await client.list_tools()).tools,
            "last page": [],
        }
    return only({name: first.tools + rest == TOOLS for name, rest in rests.items()})


@proof
async def test_ttl_runs_out(lesson):
    wire, server = Wire(), cached_for(60_000)
    cache = CacheConfig(clock=lambda: lesson.clock.now().timestamp())
    async with Client(wire.to(server), cache=cache) as client:
        await client.list_tools()
        await client.list_tools()
        await lesson.clock.advance(600)
        assert wire.methods.count("tools/list") == 1
        await client.list_tools()
    assert wire.methods.count("tools/list") == 2
    return "when the list is needed"


async def test_a_client_caches_only_the_first_page(lesson):
    wire, tracker = Wire(), start_tracker(cache_hints={"tools/list": CacheHint(60_000)})
    async with Client(wire.to(tracker), cache=lesson.on_our_clock) as client:
        assert await lesson.all_tools(client) == await lesson.all_tools(client) == TOOLS
    cursors = [frame.params.get("cursor") for frame in wire.where("tools/list", kind="request")]
    assert cursors == [None, ".", "", ".", ""]


@proof
async def test_notified_while_fresh():
    wire, server = Wire(), cached_for(3_600_000)

    @server.tool()
    async def announce(ctx: Context) -> None:
        await ctx.notify_tools_changed()

    async with Client(wire.to(server)) as client, client.listen(tools_list_changed=True) as events:
        await client.list_tools()
        server.add_tool(lambda: "woof", name="bark")
        assert len((await client.list_tools()).tools) == 1
        await client.call_tool("announce")
        await anext(events)
        assert len((await client.list_tools()).tools) == 2
    assert "bark" not in wire.one("notifications/tools/list_changed").text
    return "asks the server"


@proof
async def test_prefix_from_where():
    async def both_join(identity):
        twins = {"ours": new_server(), "theirs": new_server()}
        for server in twins.values():
            server.add_tool(search)
        group = ClientSessionGroup(
            component_name_hook=lambda name, server: f"{server.name}__{name}"
        )
        async with connected(Wire(), twins) as clients, group:
            try:
                for label, client in clients.items():
                    await group.connect_with_session(identity(label, client), client.session)
            except MCPError as error:
                assert "already exist" in error.message
        return len(group.tools) == 2

    def labelled(label, client):
        return types.Implementation(name=label, version="1")

    by_name = await both_join(lambda label, client: client.server_info)
    return only({"A label": await both_join(labelled), "serverInfo": by_name})


@proof
async def test_group_and_pages(caplog):
    async with Client(Wire().to(start_tracker())) as client, ClientSessionGroup() as group:
        await group.connect_with_session(client.server_info, client.session)
    assert list(group.tools.values()) == TOOLS[:100] and len(TOOLS) == 250
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    return "first 100"


@pytest.mark.slow
@proof
async def test_gateway_as_itself(lesson):
    await lesson.bob_tries(lesson.as_itself)
    assert [(each["sub"], each["act"]) for each in lesson.visitors] == [("gateway", None)] * 2
    return "gateway's alone"
