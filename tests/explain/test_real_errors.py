"""Provoke each error with the installed SDK, and explain what was really printed."""

import asyncio
import gc
import io
import itertools
import json
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import traceback
import warnings
from contextlib import AsyncExitStack, closing
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

import anyio
import httpx2
import mcp
import nbformat
import pytest
from mcp import Client, ClientSession, MCPError, StdioServerParameters, stdio_client, types
from mcp.client import advertise
from mcp.client.auth import AuthorizationCodeResult, OAuthClientProvider
from mcp.client.oauth import BearerAuth
from mcp.client.streamable_http import streamable_http_client
from mcp.server import Server
from mcp.server.apps import APP_MIME_TYPE, Apps
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.extension import Extension
from mcp.server.mcpserver import Context, Elicit, ListRoots, MCPServer, Resolve, Sample
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.request_state import RequestStateSecurity
from mcp.shared.auth import OAuthClientMetadata
from mcp.shared.exceptions import UrlElicitationRequiredError
from mcp.shared.memory import create_client_server_memory_streams
from mcp.shared.path_security import safe_join
from mcp_types.version import LATEST_HANDSHAKE_VERSION
from pydantic import AnyUrl, BaseModel

from mcp_lab.apps import Page
from mcp_lab.explain import explain
from mcp_lab.explain.catalog import entries
from mcp_lab.host import Budget, Host, Robot
from mcp_lab.serving import serve
from mcp_lab.wire import Wire
from tests.lessons import tagged

pytestmark = pytest.mark.anyio

CASES = []
HELLO = [types.SamplingMessage(role="user", content=types.TextContent(text="Hello"))]
TOOLS = [types.Tool(name="grep", input_schema={"type": "object"})]
LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
ACCEPT = {"Accept": "application/json, text/event-stream"}


class Target(BaseModel):
    target: str


class Nested(BaseModel):
    inner: Target


def case(entry_id, *arguments):
    def register(provoke):
        CASES.append(pytest.param(entry_id, provoke, arguments, id=entry_id))
        return provoke

    return register


def server_with(tool=None):
    server = MCPServer("puppy", log_level=None)
    if tool:
        server.tool(name="review")(tool)
    return server


def connect(server, **options):
    return Client(Wire().to(server), **options)


async def call(tool, arguments=None, **options):
    async with connect(server_with(tool), **options) as client:
        return (await client.call_tool("review", arguments)).content[0].text


def resolving(question):
    def ask():
        return question()

    async def tool(answer: Annotated[BaseModel, Resolve(ask)]) -> str:
        return "done"

    return tool


def answering(result):
    async def callback(context, params):
        return result

    return callback


def pushing(send):
    async def tool(ctx: Context) -> str:
        await send(ctx)
        return "done"

    return tool


def script(code):
    return StdioServerParameters(command=sys.executable, args=["-c", code])


PUSH = {
    "sampling": pushing(lambda ctx: ctx.session.create_message(HELLO, max_tokens=9)),
    "elicitation": pushing(lambda ctx: ctx.elicit("Where?", Target)),
    "roots": pushing(lambda ctx: ctx.session.list_roots()),
}
RESOLVE = {
    "sampling": resolving(lambda: Sample(HELLO, max_tokens=9)),
    "elicitation": resolving(lambda: Elicit("Where?", Target)),
    "roots": resolving(ListRoots),
}
SAMPLED = types.CreateMessageResult(role="assistant", model="m", content=HELLO[0].content)
ACCEPTED = types.ElicitResult(action="accept", content={"target": "staging"})

for feature in PUSH:
    case(f"no-back-channel-{feature}", PUSH[feature])(call)
    case(f"no-callback-{feature}", PUSH[feature])(lambda tool: call(tool, mode="legacy"))
    case(f"undeclared-{feature}", RESOLVE[feature])(call)
case("no-back-channel", pushing(lambda ctx: ctx.session.send_ping()))(call)


@case("sampling-tools", resolving(lambda: Sample(HELLO, max_tokens=9, tools=TOOLS)))
@case(
    "sampling-tools", pushing(lambda c: c.session.create_message(HELLO, max_tokens=9, tools=TOOLS))
)
@case("deprecated", PUSH["sampling"])
def call_with_sampling(tool):
    return call(tool, mode="legacy", sampling_callback=answering(SAMPLED))


@case("tool-results")
def result_without_a_call():
    result = types.ToolResultContent(tool_use_id="1", content=[])
    messages = [types.SamplingMessage(role="user", content=[result])]
    return call_with_sampling(pushing(lambda c: c.session.create_message(messages, max_tokens=9)))


@case("elicitation-mode")
def url_for_a_form_only_client():
    return call(
        pushing(lambda ctx: ctx.elicit_url("Sign in", "https://example.com", "1")),
        mode="legacy",
        elicitation_callback=answering(ACCEPTED),
        elicitation_capabilities=types.ElicitationCapability(
            form=types.FormElicitationCapability()
        ),
    )


@case("url-required")
def url_required():
    def tool() -> str:
        page = {"message": "Sign in", "url": "https://example.com", "elicitation_id": "1"}
        raise UrlElicitationRequiredError([types.ElicitRequestURLParams(**page)])

    return call(tool, mode="legacy")


@case("form-schema", pushing(lambda ctx: ctx.elicit("Where?", Nested)), ACCEPTED)
@case("form-answer", PUSH["elicitation"], types.ElicitResult(action="accept", content={}))
@case("form-answer", RESOLVE["elicitation"], types.ElicitResult(action="accept"))
@case("declined", RESOLVE["elicitation"], types.ElicitResult(action="decline"))
@case("declined", RESOLVE["elicitation"], types.ElicitResult(action="cancel"))
@case("callback-result", PUSH["elicitation"], SAMPLED)
@case("invalid-params", PUSH["elicitation"], None)
def answer_form(tool, answer):
    return call(tool, mode="legacy", elicitation_callback=answering(answer))


@case("rejected", Host(user=Robot(approve=False)))
@case("budget", Host(user=Robot(approve=True), budget=Budget(calls=0)))
def unwilling_host(host):
    return call(RESOLVE["sampling"], sampling_callback=host.sample)


@case("sync-callback")
def plain_callback():
    return call(RESOLVE["sampling"], sampling_callback=lambda context, params: SAMPLED)


case("root-uri", "/home/me/project")(lambda uri: types.Root(uri=uri))
case("root-uri", r"C:\project")(lambda uri: types.Root(uri=uri))
case("root-url-object")(lambda: Path(types.Root(uri="file:///a").uri))
case("root-url-object")(lambda: types.Root(uri="file:///a").uri.removeprefix("file://"))
case("root-url-object")(lambda: types.Root(uri="file:///a").uri.lstrip("/"))
case("root-url-object")(lambda: types.Root(uri="file:///a").uri[7:])
case("root-url-object")(lambda: types.Root(uri="file:///a").uri / "app.py")
case("root-url-object")(lambda: "file://" in types.Root(uri="file:///a").uri)
case("path-escape")(lambda: safe_join("project", "../secrets"))
case("request-state-key")(lambda: RequestStateSecurity(keys=["hunter2"]))
case("mode")(lambda: Client(server_with(), mode="2025-11-25"))
case("asyncio-run")(lambda: asyncio.run(anyio.sleep(0)))
case("server-run")(lambda: server_with().run())
case("not-entered")(lambda: Client(server_with()).list_tools())
case("not-awaited")(lambda: Client(server_with()).call_tool("review").content)
case("decorator")(lambda: server_with().tool(print))
case("decorator")(lambda: server_with().prompt(print))
case("duplicate")(lambda: server_with(PUSH["roots"]).tool(name="review")(PUSH["roots"]))
case("unknown-name", None)(call)
case("no-context")(lambda: Context().session)
case("invented-batch")(lambda: Client(server_with()).batchCallTools)
case("invented-batch")(lambda: server_with().register_tool_chain)
case("invented-discovery")(lambda: Client(server_with(), enableDynamicDiscovery=True))
case("invented-policy")(lambda: server_with().setAuthorizationPolicy)
case("invented-metrics")(lambda: MCPServer("puppy", metrics={}))
case("error-data")(lambda: MCPError(types.ErrorData(code=1, message="No")))


@case("request-state", lambda client: client.call_tool("review", request_state="edited"))
@case("input-required-unhandled", lambda client: client.session.call_tool("review"))
@case("method-not-found", lambda client: client.send_ping())
@case("method-not-found", lambda client: client.subscribe_resource("file:///a"))
@case("removed-method", lambda client: client.subscribe_resource("file:///a"))
@case("reentered", lambda client: client.__aenter__())
@case("unknown-name", lambda client: client.get_prompt("missing"))
@case("unknown-name", lambda client: client.read_resource("file:///missing"))
@case("timedelta", lambda c: c.call_tool("review", read_timeout_seconds=timedelta(seconds=9)))
async def use_client(action):
    server = server_with(RESOLVE["elicitation"])
    async with connect(server, elicitation_callback=answering(ACCEPTED)) as client:
        await action(client)


@case("rounds-exceeded")
def changing_question():
    counter = itertools.count()
    tool = resolving(lambda: Elicit(f"Where? ({next(counter)})", Target))
    return call(tool, elicitation_callback=answering(ACCEPTED))


@case("invalid-result")
def round_in_the_handshake_era():
    def tool() -> types.InputRequiredResult:
        return types.InputRequiredResult(request_state="waiting")

    return call(tool, mode="legacy")


@case("resolver-signature")
def resolver_with_a_stray_parameter():
    def ask(path: str):
        return path

    def tool(answer: Annotated[str, Resolve(ask)]) -> str:
        return answer

    server_with(tool)


@case("listen-era")
async def listen_after_a_handshake():
    async with connect(server_with(), mode="legacy") as c, c.listen(tools_list_changed=True):
        pass


@case("not-initialized", None)
@case("envelope", {"io.modelcontextprotocol/protocolVersion": "2026-07-28"})
@case(
    "protocol-version",
    {
        "io.modelcontextprotocol/protocolVersion": "2099-01-01",
        "io.modelcontextprotocol/clientCapabilities": {},
    },
)
async def raw_request(meta):
    async with Wire().raw(server_with()) as line:
        await line.send({**LIST_TOOLS, "params": {"_meta": meta} if meta else {}})
        return await line.receive()


@case("cancel-scope")
async def close_in_another_task():
    session = ClientSession(*reversed(anyio.create_memory_object_stream(1)))
    await asyncio.create_task(session.__aenter__())
    await asyncio.create_task(session.__aexit__(None, None, None))


@case("log-not-awaited")
def log_without_await():
    def tool(ctx: Context) -> str:
        ctx.info("Reviewing")
        return "done"

    return call(tool)


@case("arguments", {}, None)
@case("masked", {"path": "a.py"}, KeyError("secret"))
@case("tool-error", {"path": "a.py"}, ToolError("No such file"))
def failing_tool(arguments, error):
    def tool(path: str) -> str:
        raise error

    return call(tool, arguments)


@case("masked", lambda client: client.read_resource("puppy://notes"))
@case("masked", lambda client: client.get_prompt("crash"))
async def crashing_twins(action):
    def crash() -> str:
        raise KeyError("secret")

    server = server_with()
    server.resource("puppy://notes")(crash)
    server.prompt()(crash)
    async with connect(server) as client:
        with pytest.raises(MCPError) as caught:
            await action(client)
    assert explain(str(caught.value))
    return caught.value


@case("output-schema", answering(types.CallToolResult(content=[])))
@case("internal", lambda context, params: 1 / 0)
async def low_level(handler):
    tool = types.Tool(
        name="review", input_schema={"type": "object"}, output_schema={"type": "object"}
    )
    listing = answering(types.ListToolsResult(tools=[tool]))
    async with connect(Server("puppy", on_list_tools=listing, on_call_tool=handler)) as client:
        await client.call_tool("review")


@case("timeout")
async def slow_tool():
    async with connect(server_with(pushing(lambda ctx: anyio.sleep_forever()))) as client:
        await client.call_tool("review", read_timeout_seconds=0.01)


@case("silent-at-start")
async def nobody_reads():
    async with (
        create_client_server_memory_streams() as (streams, _),
        ClientSession(*streams, read_timeout_seconds=0.01) as session,
    ):
        await session.initialize()


@case("task-group")
async def printed_group():
    with pytest.raises(ExceptionGroup) as caught:
        async with Client(server_with(), mode="legacy"):
            raise KeyError("lost")
    return caught.value


@case("fileno", "pass", io.StringIO())
@case("connection-closed", "pass", subprocess.DEVNULL)
@case("stdout", "input(); print('Starting up')", subprocess.DEVNULL)
async def stdio(code, errlog):
    async with Client(stdio_client(script(code), errlog=errlog)):
        pass


@case("not-installed")
def another_python():
    command = [sys.executable, "-I", "-S", "-c", "import mcp"]
    return subprocess.run(command, capture_output=True, encoding="utf-8").stderr


@case("api-key", {})
@case("temperature", {"temperature": 0})
async def anthropic_call(options):
    from anthropic import AsyncAnthropic

    nowhere = httpx2.AsyncClient(transport=httpx2.MockTransport(lambda _: httpx2.Response(500)))
    async with AsyncAnthropic(http_client=nowhere) as llm:
        await llm.messages.create(model="any", max_tokens=9, messages=[], **options)


@case("session", {**ACCEPT, "Mcp-Session-Id": "from-another-replica"})
@case("session", ACCEPT)
@case("host-header", {**ACCEPT, "Host": "puppy.example"})
@case("host-header", {**ACCEPT, "Origin": "https://puppy.example"})
@case("accept", {"Accept": "text/html"})
async def post(headers, message=LIST_TOOLS):
    app = server_with().streamable_http_app()
    async with app.router.lifespan_context(app):
        return await post_to(app, headers, message)


@case("lifespan", server_with().streamable_http_app(), ACCEPT)
async def post_to(app, headers, message=LIST_TOOLS):
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app)) as http:
        return (await http.post("http://127.0.0.1:1/mcp", json=message, headers=headers)).text


class Tokens:
    async def verify_token(self, token):
        return AccessToken(token=token, client_id="a", scopes=[]) if token == "valid" else None


def protected_app():
    url = "http://127.0.0.1:1"
    auth = AuthSettings(
        issuer_url=url,
        resource_server_url=url,
        required_scopes=["read"],
        validate_token_resource=False,
    )
    return MCPServer(
        "puppy", log_level=None, auth=auth, token_verifier=Tokens()
    ).streamable_http_app()


@case("token", "expired")
@case("scope", "valid")
def post_token(token):
    return post_to(protected_app(), {**ACCEPT, "Authorization": f"Bearer {token}"})


@case("token", "expired")
@case("scope", "valid")
async def connect_with_token(token):
    async with serve(protected_app()) as url, Client(f"{url}/mcp", auth=BearerAuth(token)):
        pass


@case("no-listen-handler")
async def listen_to_a_low_level_server():
    async with connect(Server("puppy")) as client, client.listen(tools_list_changed=True):
        pass


@case("method-not-found")
async def ping_while_listening():
    async with connect(server_with()) as client, client.listen(tools_list_changed=True):
        await client.send_ping()


@case("envelope", types.LATEST_PROTOCOL_VERSION)
async def handshake_with_a_version_header(version):
    async with (
        serve(server_with().streamable_http_app()) as url,
        httpx2.AsyncClient(headers={"MCP-Protocol-Version": version}, trust_env=False) as http,
        streamable_http_client(f"{url}/mcp", http_client=http) as streams,
        ClientSession(*streams) as session,
    ):
        return await session.initialize()


async def test_the_version_that_is_advised_for_the_header_works():
    result = await handshake_with_a_version_header(LATEST_HANDSHAKE_VERSION)
    assert result.server_info.name == "puppy"


@case("subscription-lost")
async def server_stops_under_a_listener():
    async with AsyncExitStack() as serving:
        url = await serving.enter_async_context(serve(server_with().streamable_http_app()))
        async with Client(f"{url}/mcp") as client, client.listen(tools_list_changed=True) as events:
            await serving.aclose()
            await anext(events)


@case("app-reused")
async def serve_twice():
    app = server_with().streamable_http_app()
    for _ in range(2):
        async with app.router.lifespan_context(app):
            pass


@case("http-refusal", "/wrong", {})
@case("http-refusal", "/mcp", {"host": "127.0.0.1", "max_request_body_size": 1})
async def refused_over_http(path, options):
    async with serve(server_with().streamable_http_app(**options)) as url, Client(url + path):
        pass


@case("cut-off")
async def truncated_answer():
    from mcp_lab.models import available_models

    params = types.CreateMessageRequestParams(messages=HELLO, max_tokens=1)
    return repr((await available_models()[0].create_message(params)).result)


case("form-model", pushing(lambda ctx: ctx.elicit("Which?", Literal["a", "b"])))(call)
case("form-model", pushing(lambda ctx: ctx.elicit("Which?", str)))(call)
case("response-type")(lambda: Context().elicit("Which?", response_type=Target))
case("context-shortcut")(lambda: Context().sample)
case("module-as-server")(lambda: mcp.run())
case("extension-identifier")(lambda: type("Treats", (Extension,), {"identifier": "treats"})())
case("app-resource")(lambda: Apps().add_html_resource("https://puppy.example", ""))
case("app-resource")(lambda: Page.read(types.TextResourceContents(uri="ui://a", text="")))
case("app-resource")(lambda: Page.read(types.TextResourceContents(uri="file:///a", text="")))
case("positional")(lambda: mcp.server.Server("puppy", "1.0"))
case("type-parameters")(lambda: Context[None, None, None])
case("type-parameters")(lambda: Server[None, None])
case("uri-object")(lambda: types.Resource(uri=AnyUrl("notes://today"), name="today"))
case("union")(lambda: types.JSONRPCMessage.model_validate({}))
case("union")(lambda: types.ServerResult(types.EmptyResult()))
case("static-resource")(lambda: server_with().resource("notes://today")(PUSH["roots"]))
case("unreadable-notebook")(lambda: nbformat.reads("<<<<<<< HEAD", as_version=4))
case("bare-result", answering([]))(low_level)


@case("app-resource")
def tool_with_no_page():
    apps = Apps()
    apps.tool(resource_uri="ui://puppy/review")(PUSH["roots"])
    MCPServer("puppy", log_level=None, extensions=[apps])


@case("app-origin")
def declares_a_path():
    meta = {"ui": {"csp": {"connectDomains": ["https://api.example/v1"]}}}
    Page.read(types.TextResourceContents(uri="ui://a", mime_type=APP_MIME_TYPE, text="", meta=meta))


@case("extension-required", lambda lesson: [], lambda _, c: c.call_tool("review", {"paths": []}))
@case(
    "unclaimed-task",
    lambda lesson: [advertise(lesson.TASKS)],
    lambda _, client: client.call_tool("review", {"paths": []}),
)
@case(
    "claimed-result",
    lambda lesson: [lesson.FollowTasks()],
    lambda _, client: client.session.call_tool("review", {"paths": []}),
)
@case(
    "no-such-task",
    lambda lesson: [lesson.FollowTasks()],
    lambda lesson, client: lesson.follow(client.session, "lost", None),
)
async def with_tasks(extensions, action):
    lesson = tagged.load("15", "extension")
    async with connect(lesson.start_server(lesson.review), extensions=extensions(lesson)) as client:
        await action(lesson, client)


@case("thread")
async def database_from_the_main_thread():
    with closing(sqlite3.connect(":memory:")) as database:

        def tool() -> str:
            return str(database.execute("select 1"))

        await call(tool)


case("thread")(lambda: call(lambda: asyncio.get_event_loop()))


@case("streams")
async def three_streams():
    async with streamable_http_client("http://127.0.0.1:1/mcp") as (_read, _write, _session_id):
        pass


@case("input-schema")
async def schema_with_no_type():
    listing = answering(types.ListToolsResult(tools=[types.Tool(name="a", input_schema={})]))
    async with connect(Server("puppy", on_list_tools=listing)) as client:
        await client.list_tools()


@case("header-mismatch", {})
@case("header-mismatch", {"Mcp-Method": "prompts/list"})
async def through_a_careless_proxy(headers):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    headers = {**ACCEPT, "MCP-Protocol-Version": "2026-07-28", **headers}
    return await post(headers, LIST_TOOLS | {"params": {"_meta": meta}})


def old_listing(request):
    result = {"tools": [], "resultType": "complete"}
    id = json.loads(request.content)["id"]
    return httpx2.Response(200, json={"jsonrpc": "2.0", "id": id, "result": result})


@case("missing-fields", old_listing)
@case("content-type", lambda request: httpx2.Response(200, html="<h1>Welcome</h1>"))
async def list_from(respond):
    async with httpx2.AsyncClient(transport=httpx2.MockTransport(respond)) as http:
        transport = streamable_http_client("https://puppy.example/mcp", http_client=http)
        async with Client(transport, mode="2026-07-28") as client:
            await client.list_tools()


@case("unreachable")
async def nobody_listening():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        async with Client(f"http://127.0.0.1:{ours.getsockname()[1]}/mcp"):
            pass


@case("no-command")
async def missing_command():
    parameters = StdioServerParameters(command="python server.py")
    async with Client(stdio_client(parameters, errlog=subprocess.DEVNULL)):
        pass


@case("dropped-dependency")
def without_httpx():
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "mcp_server.py")).write_text("import httpx", encoding="utf-8")
        command = [sys.executable, "-I", "-S", script]
        return subprocess.run(command, capture_output=True, encoding="utf-8").stderr


@case("http-status")
def status_alone():
    request = httpx2.Request("POST", "https://puppy.example/mcp")
    httpx2.Response(405, request=request).raise_for_status()


class Forgetful:
    def __getattr__(self, name):
        return lambda *arguments: anyio.sleep(0)


RESOURCE, ISSUER = "/.well-known/oauth-protected-resource/mcp", "https://login.example"
LOGIN, REGISTER = "/.well-known/oauth-authorization-server", "/register"
SIGN_IN = {
    RESOURCE: {"resource": "https://puppy.example/mcp", "authorization_servers": [ISSUER]},
    LOGIN: {
        "issuer": ISSUER,
        "code_challenge_methods_supported": ["S256"],
        **{f"{name}_endpoint": f"{ISSUER}/{name}" for name in ("authorization", "token")},
        "registration_endpoint": ISSUER + REGISTER,
    },
    REGISTER: {"client_id": "host", "redirect_uris": ["http://127.0.0.1/back"]},
}


@case("issuer-mismatch", {LOGIN: SIGN_IN[LOGIN] | {"issuer": f"{ISSUER}/"}})
@case("resource-mismatch", {RESOURCE: SIGN_IN[RESOURCE] | {"resource": "https://inner.example"}})
@case("no-metadata", {RESOURCE: 500})
@case("registration", {REGISTER: 404})
@case("oauth-pair", {}, lambda state: ("code", state))
@case("wrong-response", {}, lambda state: AuthorizationCodeResult(code="code", state="old"))
@case("token-exchange", {"/token": 400})
async def sign_in(changes, come_back=lambda state: AuthorizationCodeResult(code="c", state=state)):
    def respond(request):
        page = ({"/mcp": 401} | SIGN_IN | changes).get(request.url.path, 404)
        return httpx2.Response(page) if isinstance(page, int) else httpx2.Response(200, json=page)

    async def callback():
        return come_back("sent")

    auth = OAuthClientProvider(
        "https://puppy.example/mcp",
        OAuthClientMetadata(redirect_uris=["http://127.0.0.1/back"]),
        Forgetful(),
        redirect_handler=lambda url: anyio.sleep(0),
        callback_handler=callback,
        generate_state=lambda: asyncio.sleep(0, "sent"),
    )
    async with httpx2.AsyncClient(transport=httpx2.MockTransport(respond), auth=auth) as http:
        await http.post("https://puppy.example/mcp")


@case("httpx-auth")
def provider_for_the_wrong_library():
    import httpx  # JupyterLab depends on it

    httpx.AsyncClient(auth=BearerAuth("token"))


@pytest.mark.parametrize(("entry_id", "provoke", "arguments"), CASES)
async def test_the_real_error_is_explained(entry_id, provoke, arguments, caplog, monkeypatch):
    monkeypatch.setenv("HOME", os.devnull)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            printed = provoke(*arguments)
            printed = await printed if asyncio.iscoroutine(printed) else printed
        except Exception as error:
            printed = "".join(traceback.format_exception(error))
        if entry_id.endswith("not-awaited"):
            gc.collect()
    notes = [warnings.formatwarning(w.message, w.category, w.filename, w.lineno) for w in warned]
    (entry,) = (entry for entry in entries() if entry.id == entry_id)
    seen = [str(printed), caplog.text, *notes]
    assert any(entry.title in [found.title for found in explain(text)] for text in seen), seen


def test_every_entry_that_the_sdk_can_produce_is_provoked():
    provoked = {each.values[0] for each in CASES}
    needs = {
        "SDK 1.x": {"old-sdk", "discover-on-old-sdk", "selector-loop", "closed-stream"},
        "another program": {"pyright", "closed-at-start"},
        "the absence of any output": {"spinning", "stateless-hang", "roots-hang"},
        "a trace from SDK 1.x": {"client-span-parent", "session-span-parent"},
        "a host that shows apps": {"app-as-text", "app-blank"},
        "a browser": {"dead-widget", "widget-versions", "app-policy"},
        "the gate in lesson 16": {"app-tool"},
    }
    assert {entry.id for entry in entries()} - provoked == set().union(*needs.values())
