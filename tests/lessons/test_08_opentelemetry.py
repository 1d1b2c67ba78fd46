"""Claims of lesson 08, and of its page in the docs, that its own cells do not run."""

import os
import re
import subprocess
import sys

import pytest
from mcp import Client, types
from mcp.server import MCPServer

from mcp_lab.host import Host, Robot
from mcp_lab.serving import serve
from mcp_lab.tracing import capture
from mcp_lab.tracing.receiver import receive
from mcp_lab.wire import Wire
from tests.lessons.tagged import load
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


async def test_the_wrapper_records_two_rounds_as_one_call():
    lesson, recorded = load("08", "wrapper"), []
    server = lesson.observed_server(lambda seconds, labels: recorded.append(labels))
    server.add_tool(lesson.review)
    async with Client(
        server, elicitation_callback=Host(user=Robot(form="decline")).elicit
    ) as client:
        await client.call_tool("review")
    assert [labels.get("error.type") for labels in recorded] == ["tool_error"]


async def test_the_wrapper_survives_params_that_are_not_valid():
    lesson, recorded = load("08", "wrapper"), []
    server = lesson.observed_server(lambda seconds, labels: recorded.append(labels))
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    nameless = {"_meta": meta, "arguments": ["woof"]}
    async with Wire().raw(server) as line:
        await line.send({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": nameless})
        assert (await line.receive())["error"]["code"] == types.INVALID_PARAMS
    [labels] = recorded
    assert (labels["gen_ai.tool.name"], labels["error.type"]) == ("unknown", "-32602")


async def test_a_gateway_sees_traceparent_only_with_the_hook_in_the_docs():
    page = (ROOT / "docs" / "tracing.md").read_text(encoding="utf-8")
    [example] = re.findall(r"(?s)## Gateways.*?```python\n(.*?)```", page)
    exec(example, names := {})
    app, seen = MCPServer("puppy", log_level=None).streamable_http_app(), []

    async def gateway(scope, receive, send):
        if scope["type"] == "http":
            seen.append(dict(scope["headers"]).get(b"traceparent", b"").decode())
        await app(scope, receive, send)

    async with serve(gateway) as url:
        with capture():
            async with Client(f"{url}/mcp") as client:
                await client.list_tools()
        assert set(seen) == {""}
        with capture() as spans:
            await names["list_tools_at"](f"{url}/mcp")
    assert spans.trace_ids[0] in seen[-1]
