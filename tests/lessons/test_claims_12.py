"""Claims of lesson 12 that its own cells do not run."""

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Mount

from mcp_lab.serving import serve
from tests.practice.interview import proofs

pytestmark = pytest.mark.anyio


async def test_a_503_to_a_listen_is_an_mcp_error_too():
    starting = Starlette(routes=[Mount("/", Response(status_code=503))])
    async with serve(starting) as url, Client(f"{url}/mcp", mode="2026-07-28") as client:
        with pytest.raises(MCPError):
            async with client.listen(resource_subscriptions=["review://1"]):
                pass


@pytest.mark.parametrize("stateless_http", [False, True])
async def test_stateless_http_silently_drops_a_handshake_era_change(stateless_http):
    server = MCPServer("puppy", log_level=None)

    @server.tool()
    async def edit(ctx: Context) -> str:
        await ctx.session.send_resource_updated("review://1")
        await ctx.session.send_tool_list_changed()
        return "edited"

    async with (
        serve(server.streamable_http_app(stateless_http=stateless_http)) as base,
        httpx2.AsyncClient(base_url=base, timeout=60, trust_env=False) as http,
    ):
        hello = await http.post("/mcp", json=proofs.initialize())
        if session := hello.headers.get("Mcp-Session-Id"):
            http.headers["Mcp-Session-Id"] = session
        async with http.stream("GET", "/mcp") as stream:
            answer = await http.post("/mcp", json=proofs.request(1, "tools/call", name="edit"))
            assert "edited" in answer.text and "notifications/" not in answer.text
            if stateless_http:
                assert stream.status_code == 405
            else:
                events = (line async for line in stream.aiter_lines() if line.startswith("data:"))
                assert "resources/updated" in await anext(events)
                assert "tools/list_changed" in await anext(events)
                await events.aclose()
