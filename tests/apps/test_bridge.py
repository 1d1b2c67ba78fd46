import json
import math
from contextlib import asynccontextmanager

import anyio
import pytest
from bs4 import BeautifulSoup
from mcp import Client, MCPError, types
from mcp.server import MCPServer

from mcp_lab.apps import Page, run_app
from mcp_lab.apps.bridge import Bridge
from mcp_lab.apps.scripted_app import HELLO
from mcp_lab.explain import explain
from mcp_lab.wire import Wire
from mcp_lab.wire.connection import Connection

pytestmark = pytest.mark.anyio

RESULT = types.CallToolResult(content=[types.TextContent(text="Woof")], is_error=True)
PAGE = Page("ui://a/b", "<p>Hi")


class App:
    """The far end of a bridge, whose tool calls wait for `allowed`."""

    def __init__(self, stream):
        self.stream, self.heard, self.asked, self.ran = stream, [], [], []
        self.allowed, self.wire = anyio.Event(), Wire()
        self.bridge = Bridge(
            lambda text: self.heard.append(json.loads(text)),
            Connection(self.wire.frames, "App", guest=True),
            {"dog": "Rex"},
            RESULT,
            self.call_tool,
            {},
        )

    async def call_tool(self, name, arguments):
        self.asked.append(name)
        await self.allowed.wait()
        self.ran.append(name)
        return RESULT

    async def say(self, method, id=None, **params):
        """Send a message, and return all that the host sends for it."""
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        self.heard.clear()
        await self.stream.send(json.dumps(message if id is None else message | {"id": id}))
        await anyio.wait_all_tasks_blocked()
        return list(self.heard)

    async def code(self, *message, **params):
        [response] = await self.say(*message, **params)
        return response["error"]["code"]


@asynccontextmanager
async def connected(*, greet=True):
    outgoing, incoming = anyio.create_memory_object_stream(math.inf)
    with outgoing, incoming:
        app = App(outgoing)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(app.bridge.serve, incoming)
            if greet:
                await app.say("ui/initialize", 0, **HELLO)
                await app.say("ui/notifications/initialized")
            yield app
            tasks.cancel_scope.cancel()


async def test_nothing_passes_until_the_handshake_is_over():
    async with connected(greet=False) as app:
        assert await app.say("ui/notifications/initialized") == []
        [greeting] = await app.say("ui/initialize", 0, **HELLO)
        assert greeting["result"]["protocolVersion"] == "2026-01-26"
        assert await app.code("tools/call", 1, name="bark") == types.INVALID_REQUEST
        given, result = await app.say("ui/notifications/initialized")
        assert given["params"] == {"arguments": {"dog": "Rex"}}
        assert result["method"] == "ui/notifications/tool-result" and result["params"]["isError"]
        assert await app.say("ui/notifications/initialized") == app.asked == []


@pytest.mark.parametrize("field", ["appInfo", "appCapabilities"])
@pytest.mark.parametrize("instead", ["absent", None, 7])
async def test_a_greeting_that_a_strict_host_refuses_is_refused(field, instead):
    hello = HELLO | {field: instead}
    if instead == "absent":
        del hello[field]
    async with connected(greet=False) as app:
        [refusal] = await app.say("ui/initialize", 0, **hello)
        assert refusal["error"] == {
            "code": types.INVALID_PARAMS,
            "message": f"Invalid params for ui/initialize: {field}",
        }
        assert field in explain(json.dumps(refusal))[0].fix
        assert await app.say("ui/notifications/initialized") == []
        assert await app.code("tools/call", 1, name="bark") == types.INVALID_REQUEST


async def test_an_app_gets_no_other_method_and_cannot_break_the_host():
    async with connected() as app:
        for method in ["resources/read", "tools/list", "ui/open-link", "sampling/createMessage"]:
            assert await app.code(method, 1) == types.METHOD_NOT_FOUND
        assert await app.code("tools/call", 1, name=7) == types.INVALID_PARAMS
        assert await app.code("ui/update-model-context", 1, content="Hi") == types.INVALID_PARAMS
        for junk in ["null", "[]", '{"id": 1}', '"\\ud800"', "[" * 5000 + "]" * 5000]:
            await app.stream.send(junk)
        assert await app.say("ping", 1) == [{"jsonrpc": "2.0", "id": 1, "result": {}}]
        assert len(app.wire.where(kind="unreadable")) == 5 and app.wire._repr_html_()


async def test_one_question_is_open_at_a_time_and_an_id_is_used_once():
    async with connected() as app:
        await app.say("tools/call", 1, name="sit")
        await app.say("tools/call", 2, name="stay")
        assert await app.code("tools/call", 1, name="beg") == types.INVALID_REQUEST
        assert app.asked == ["sit"]
        app.allowed.set()
        await anyio.wait_all_tasks_blocked()
        assert app.ran == ["sit", "stay"]


@pytest.mark.parametrize("how", ["cancelled", "reloaded", "closed"])
async def test_a_call_that_nobody_waits_for_does_not_run(how, monkeypatch):
    monkeypatch.setattr("mcp_lab.apps.bridge.TEARDOWN_SECONDS", 0)
    async with connected() as app:
        await app.say("tools/call", 1, name="sit")
        if how == "cancelled":
            await app.say("notifications/cancelled", requestId=1)
        elif how == "reloaded":
            await app.say("ui/initialize", 0, **HELLO)
        else:
            await app.bridge.tear_down()
            assert await app.code("tools/call", 2, name="beg") == types.INVALID_REQUEST
        await anyio.wait_all_tasks_blocked()
        app.allowed.set()
        await app.say("ping", 3)
        assert (app.asked, app.ran) == (["sit"], [])


async def test_the_script_stops_at_a_refusal():
    async def refuse(name, arguments):
        raise MCPError(-32000, "No")

    def note(text):
        return "ui/update-model-context", {"structuredContent": {text: True}}

    script = [note("first"), note("second"), ("tools/call", {"name": "sit"}), note("third")]
    visit = await run_app(PAGE, {}, RESULT, call_tool=refuse, wire=Wire(), unattended=script)
    assert visit.model_context == {"structuredContent": {"second": True}} and not visit.live
    assert "photograph" not in visit._repr_html_()


async def test_the_host_stands_between_the_app_and_the_server_in_the_diagram():
    server, wire = MCPServer("Kennel", log_level=None), Wire()
    server.add_tool(lambda: "Woof", name="bark")
    script = [("tools/call", {"name": "bark"})]
    async with Client(wire.to(server)) as client:
        await run_app(PAGE, {}, RESULT, call_tool=client.call_tool, wire=wire, unattended=script)
    page = BeautifulSoup(wire.where("tools/call")._repr_html_(), "html.parser")
    assert [lane.text for lane in page.select(".lanes b")] == ["App", "Host", "Server"]
    left, right = "width:50.0%", "margin-left:50.0%;width:50.0%"
    assert [(row["class"], row.select_one(".arrow")["style"]) for row in page("details")] == [
        (["client", "request"], left),
        (["client", "request"], right),
        (["server", "result"], right),
        (["server", "result"], left),
    ]
