"""The answers of lesson 16, each observed on the installed SDK and the lab's host for apps."""

import pytest
from mcp import Client, types
from mcp.server import MCPServer
from mcp.server.apps import Apps, ResourceCsp

from mcp_lab.apps import Page, run_app
from mcp_lab.wire import Wire
from tests.practice.interview.proofs import call, only, proof, text

pytestmark = pytest.mark.anyio

URI, HTML, CDN = "ui://puppy/review", "<!doctype html><p>A table", "https://cdn.example"


def app_server(csp=None, tool_meta=None):
    apps = Apps()
    apps.add_html_resource(URI, HTML, csp=csp)

    @apps.tool(resource_uri=URI, meta=tool_meta)
    def review() -> str:
        return "Three findings."

    @apps.tool(resource_uri=URI, visibility=["app"])
    def dismiss() -> str:
        return "Dismissed."

    return MCPServer("puppy", log_level=None, extensions=[apps])


async def page_of(client):
    return Page.read((await client.read_resource(URI)).contents[0])


async def visit(wire, *requests):
    async with Client(wire.to(app_server())) as client:
        page, result = await page_of(client), await client.call_tool("review")
        options = {"call_tool": client.call_tool, "wire": wire, "unattended": requests}
        return await run_app(page, {}, result, **options)


@proof
async def test_a_click_in_an_app():
    await visit(wire := Wire(), ("tools/call", {"name": "dismiss"}))
    calls = [frame for frame in wire if frame.params.get("name") == "dismiss"]
    assert [(frame.peer, frame.kind) for frame in calls] == [
        ("App", "request"),
        ("Server", "request"),
    ]
    assert {frame.peer for frame in wire if frame.method.startswith("ui/")} == {"App"}
    return "asked the host"


@proof
async def test_app_only_tool():
    async with Client(Wire().to(app_server())) as client:
        listed = "dismiss" in [tool.name for tool in (await client.list_tools()).tools]
        ran = text(await client.call_tool("dismiss")) == "Dismissed."
    return f"{'listed' if listed else 'left out'}, and the call {'runs' if ran else 'is refused'}"


@proof
async def test_app_loads_from_a_cdn():
    async def may_load(server):
        async with Client(Wire().to(server)) as client:
            rules = (await page_of(client)).policy(network=True).split("; ")
        return any(rule.startswith("script-src") and CDN in rule for rule in rules)

    servers = {
        f"`{key}`, on the `ui://`": app_server(ResourceCsp.model_validate({key: [CDN]}))
        for key in ["resourceDomains", "connectDomains", "frameDomains"]
    }
    servers["on the tool"] = app_server(tool_meta={"csp": {"resourceDomains": [CDN]}})
    return only({option: await may_load(server) for option, server in servers.items()})


@proof
async def test_app_tool_in_a_plain_host():
    result = await call(app_server(), "review")
    assert result.content == [types.TextContent(text="Three findings.")] and not result.is_error
    return "usual result"


@proof
async def test_what_the_model_knows_of_an_app():
    note = {"content": [{"type": "text", "text": "Three items have gone."}]}
    methods = ["ui/update-model-context", "notifications/message"]
    methods += ["ui/notifications/tool-result", "ui/notifications/initialized"]
    return only({m: (await visit(Wire(), (m, note))).model_context == note for m in methods})


@proof
async def test_an_apps_handshake():
    await visit(wire := Wire())
    assert "server/discover" in wire.methods and "initialize" not in wire.methods
    assert wire.one("ui/initialize", kind="result").peer == "App"
    return next(frame.method for frame in wire if frame.peer == "App")
