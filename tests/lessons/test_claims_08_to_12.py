"""Claims of lessons 08 to 12 that their own cells do not run."""

import os
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, types
from mcp.server import MCPServer, Server
from mcp.server.mcpserver import Context

from mcp_lab.lessons import cells
from mcp_lab.serving import serve
from mcp_lab.tracing.receiver import receive
from tests.practice.interview import proofs
from tests.support import ROOT

pytestmark = pytest.mark.anyio

CHECK_BESIDE_AN_EXPORTER = """
import asyncio
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from mcp_lab.practice.exercises.catalog import find
from mcp_lab.tracing import capture
from tests.lessons.judging import verdict

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
with capture("the learner's own"):
    assert asyncio.run(verdict(find("08.2"), find("08.2").solution)).status == "passed"
"""


@pytest.mark.slow
def test_the_check_of_08_2_exports_nothing_by_the_labs_exporter_or_the_learners():
    arrived = []
    with receive(arrived.append) as variables:
        command = [sys.executable, "-c", CHECK_BESIDE_AN_EXPORTER]
        subprocess.run(command, env=os.environ | variables, cwd=ROOT, check=True)
    assert [span.name for span in arrived] == ["the learner's own"] * 2


@pytest.mark.parametrize("lesson", ["08", "10", "11"])
async def test_all_tools_reads_past_an_empty_cursor_and_an_empty_page(lesson):
    pages = {None: (["a"], ""), "": ([], "last"), "last": (["b", "c"], None)}

    async def list_tools(context, params):
        names, cursor = pages[params.cursor]
        tools = [types.Tool(name=name, input_schema={"type": "object"}) for name in names]
        return types.ListToolsResult(tools=tools, next_cursor=cursor)

    [source] = [source for _, source in cells(lesson) if "async def all_tools" in source]
    exec(source, names := {})
    async with Client(Server("paged", on_list_tools=list_tools)) as client:
        assert [tool.name for tool in await names["all_tools"](client)] == ["a", "b", "c"]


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
