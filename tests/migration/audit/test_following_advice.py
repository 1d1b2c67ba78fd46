"""Each rule's advice, followed and run. The programs are in advice.txt."""

import re
from pathlib import Path

import anyio
import pytest
from mcp import Client, types

from mcp_lab.migration.audit import audit
from mcp_lab.migration.changes import TABLE
from mcp_lab.wire import Wire

pytestmark = pytest.mark.anyio

PRELUDE = """
import contextlib, importlib, io, logging, sqlite3, urllib.parse
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal
import anyio, httpx2, jsonschema, mcp
from mcp import Client, MCPError, types
from mcp.client.auth import AuthorizationCodeResult, OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.server import InitializationOptions, Server, ServerRequestContext
from mcp.server.mcpserver import AcceptedElicitation, Context, Elicit, ElicitationResult, ListRoots
from mcp.server.mcpserver import MCPServer, Resolve, ResourceSecurity, Sample
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated
from mcp.shared.auth import OAuthClientMetadata
from mcp.types.version import LATEST_HANDSHAKE_VERSION
from pydantic import AnyUrl, BaseModel
class Sure(BaseModel):
    sure: bool
OK = types.CallToolResult(content=[])
FORM = {"type": "object", "properties": {"sure": {"type": "boolean"}}}
PROMPT = [types.SamplingMessage(role="user", content=types.TextContent(text="Hi"))]
SCHEMA = {"type": "object", "properties": {"folder": {"type": "string"}}}
RUN = types.Tool(name="run", input_schema=SCHEMA)
async def tools(ctx, params): return types.ListToolsResult(tools=[RUN])
async def check(client): assert not (await client.call_tool("run")).is_error
async def failure(request):
    try: await request
    except MCPError as error: return error.message
"""
SERVERS = {
    "high": 'server = MCPServer("demo", log_level=None)',
    "low": 'server = Server("demo", on_list_tools=tools)',
}
MACROS = {
    "high": {
        "TOOL(folder)": "@server.tool()\nasync def run(ctx: Context, folder: str):",
        "TOOL": "@server.tool()\nasync def run(ctx: Context):",
        "ANSWERS": "ctx.input_responses",
    },
    "low": {
        "TOOL(folder)": "TOOL\n    jsonschema.validate(params.arguments, SCHEMA)\n"
        "    folder = params.arguments['folder']",
        "TOOL": "async def run(ctx: ServerRequestContext, params):",
        "ANSWERS": "params.input_responses",
    },
}
REGISTER = 'server.add_request_handler("tools/call", types.CallToolRequestParams, run)'


def cases():
    text = Path(__file__).with_name("advice.txt").read_text(encoding="utf-8")
    for heading, body in re.findall(r"(?ms)^== (.*?)\n(.*?)(?=^== |\Z)", text):
        rules = [word for word in heading.split() if word not in SERVERS]
        for level in SERVERS.keys() & heading.split():
            yield rules, level, body


CASES = sorted(cases())


def program(body, level, without):
    code = "\n".join(line[2:] for line in body.split("\n") if not line.startswith(without))
    ending = REGISTER if level == "low" and "TOOL" in code else ""
    for macro, text in MACROS[level].items():
        code = code.replace(macro, text)
    return "\n".join([PRELUDE, SERVERS[level], code, ending])


async def run_in_both_eras(source):
    for mode in ("auto", "legacy"):
        await run(source, mode)


async def run(source, mode):
    names = {"asked": [], "heard": [], "__name__": "builtins"}
    exec(source, names)

    async def accept(context, params):
        names["asked"].append(params)
        return types.ElicitResult(action="accept", content={"sure": True})

    async def sample(context, params):
        content = types.TextContent(text="sampled")
        return types.CreateMessageResult(role="assistant", content=content, model="stand-in")

    async def hear(message):
        names["heard"].append(message)

    options = {"elicitation_callback": accept, "sampling_callback": sample, "message_handler": hear}
    async with Client(Wire().to(names["server"]), mode=mode, **options) as client:
        with anyio.fail_after(60):
            await names["check"](client)


@pytest.mark.parametrize(
    ("rules", "level", "body"),
    [
        pytest.param(*case, id=f"{case[0][0]} {case[1]}", marks=[pytest.mark.slow] * is_slow)
        for case in CASES
        for is_slow in ["anthropic" in case[2]]
    ],
)
async def test_the_finding_is_true_and_its_advice_works(rules, level, body, write):
    before, after = program(body, level, without="+"), program(body, level, without="-")
    assert set(rules) <= {each.rule for each in audit(write({"a.py": before})).findings}
    with pytest.raises(Exception):  # noqa: B017  Each goes wrong in its own way.
        await run_in_both_eras(before)
    report = audit(write({"a.py": after}), fail_on="silent")
    assert report.exit_code == 0, report
    await run_in_both_eras(after)


def test_every_rule_has_a_case():
    covered = {rule for rules, _, _ in CASES for rule in rules}
    # Migrate's tests have the requirements, and the marks that ask for a review.
    marked = {name for name, row in TABLE["rules"].items() if "todo" in row}
    assert TABLE["rules"].keys() - covered - marked == {"sdk-requirement", "sdk-todo"}
