"""What is a use, and what only looks like one. `#! feature` marks each expected finding."""

import pytest

PRELUDE = """
import asyncio, functools, logging, typing
from typing import Annotated, Any, Optional, Protocol, cast
from mcp import Client, ClientSession, types
from mcp.server import Server
from mcp.server.mcpserver import Context, ListRoots, MCPServer, Sample
mcp = MCPServer("demo")
"""

CASES = {
    "every server call": """
async def tool(c: Context):
    await c.session.create_message([], max_tokens=1)  #! sampling
    await c.request_context.session.list_roots()  #! roots
    await c.elicit("?", X)  #! elicitation
    await c.elicit_url("?", "u", "i")  #! elicitation
    await c.session.send_log_message("info", "x")  #! logging
    await c.session.send_resource_updated("u")  #! subscriptions
    await c.session.send_ping()  #! ping
    await c.info("a"); await c.error("b")  #! logging logging
    await c.report_progress(1)
    await c.notify_tools_changed()
    Sample([], max_tokens=1), ListRoots()  #! sampling roots
""",
    "annotations": """
Alias = Annotated[Context[None, None], "doc"]
type Modern = Context | None
async def tool(a: Optional[Context], b: "Context | None", c: Alias, d: Modern, e: "list[Context]"):
    "Call a.info() or a.session.create_message()."
    a.info("x")  #! logging
    b.info("x")  #! logging
    c.info("x")  #! logging
    d.info("x")  #! logging
    e[0].info("x")  #! logging
    cast("Context", thing).info("x")  #! logging
""",
    "type variable": """
Bound, Free = typing.TypeVar("Bound", bound="Context"), typing.TypeVar("Free")
async def tool(a: Bound, b: Free):
    await a.info("x")  #! logging
    b.info("x")
""",
    "aliases": """
async def tool(ctx: Context, level):
    peer, log = ctx.session, logging.getLogger()
    log.info("x")
    await peer.list_roots()  #! roots
    say = ctx.info if ctx else print
    await say("x")  #! logging
    await getattr(ctx, level)("x")  #! logging
    await (ctx.error if level else ctx.debug)("x")  #! logging
    if ask := getattr(ctx, "elicit", None):
        await ask("?", X)  #! elicitation
    await work(ctx.info)
    group.start_soon(ctx.debug, "x")  #! logging
    return f"{await peer.create_message([], max_tokens=1)}"  #! sampling
async def work(report):
    await report("x")  #! logging
""",
    "shadowing": """
async def tool(ctx: Context):
    def inner(ctx: logging.Logger):
        ctx.info("x")
    async def closure():
        await ctx.info("x")  #! logging
    [ctx.info("x") for ctx in [logging.getLogger()]]
    thing = ctx
    thing.info("x")  #! logging
    thing = logging.getLogger()
    thing.info("x")
    if flag:
        thing = ctx
    thing.info("x")  #! logging
""",
    "attributes and subclasses": """
class Base:
    def __init__(self, handle):
        self.handle = handle
        self.log = logging.getLogger()
    @property
    def peer(self):
        return self.handle.session
class Child(Base):
    async def run(self):
        self.log.info("x")
        self.handle.info("x")  #! logging
        await self.peer.ping()  #! ping
class Mine(Context):
    async def info(self, text):
        await super().info(text)  #! logging
async def tool(ctx: Mine):
    await Child(mcp.get_context()).run()  #! sdk
    await ctx.info("a caller of the wrapper")
    await ctx.debug("inherited")  #! logging
""",
    "wrappers": """
class Reporter:
    def __init__(self, ctx: Context):
        self._c = ctx
    async def info(self, text):
        await self._c.info(text)  #! logging
async def elicit(c, text):
    return await c.elicit(text, X)  #! elicitation
async def tool(real: Context):
    ctx = Reporter(real)
    await ctx.info("x")
    await elicit(real, "?")
""",
    "untyped parameters": """
@mcp.tool()
def forgot_await(ctx):
    ctx.info("x")  #! logging
async def helper(ctx: Any = None):
    await ctx.warning("x")  #! logging
async def notify(session):
    await session.send_tool_list_changed()  #! subscriptions
def pipeline_step(ctx):
    ctx.log("x")
class Logs(Protocol):
    async def info(self, text): ...
async def typed_by_protocol(out: Logs):
    await out.info("x")  #! logging
typed_by_protocol(mcp.get_context())  #! sdk
""",
    "collections and context variables": """
from contextvars import ContextVar
current = ContextVar("current")
watchers = {}
saved = None
async def tool(ctx: Context):
    global saved
    saved = ctx
    current.set(ctx)
    watchers[ctx.request_id] = ctx.session
async def later():
    saved.info("x")  #! logging
    current.get().info("x")  #! logging
    for each in list(watchers.values()):
        await each.ping()  #! ping
""",
    "look-alikes": """
import click, random, redis, pandas as pd
from discord.ext import commands
from pydantic_ai import RunContext
bot = commands.Bot()
@click.pass_context
def command(ctx):
    ctx.info("x")
@bot.command()
async def hello(ctx):
    await ctx.error("x")
async def other(ctx: RunContext, frame: pd.DataFrame, client, chat, service):
    await ctx.info("x")
    frame.sample(3), random.sample([1], 1), frame.info()
    await client.ping(), await redis.Redis().ping()
    await chat.create_message("x", max_tokens=1)
    await service.subscribe_resource("u")
class Own:
    async def list_roots(self): ...
session = Own()
await session.list_roots()
Own(sampling_callback=print)
types.ListRootsResult(roots=[])
""",
    "clients": """
async def main(stack):
    async with Client(
        "url",
        sampling_callback=answer,  #! sampling
        elicitation_callback=ask,
        list_roots_callback=None,
        logging_callback=show,  #! logging
    ) as client:
        await client.send_ping()  #! ping
        await client.session.set_logging_level("info")  #! logging
        await client.subscribe_resource("u")  #! subscriptions
        await client.send_roots_list_changed()  #! roots
    one = await stack.enter_async_context(ClientSession(r, w, None, answer, ask))  #! sampling
    await one.send_ping()  #! ping
    options = {"sampling_callback": answer}  #! sampling
    options["list_roots_callback"] = roots  #! roots
    ClientSession(r, w, **options)
    functools.partial(ClientSession, logging_callback=show)  #! logging
""",
    "client subclasses": """
class Mixin:
    def __init__(self): ...
class Mine(ClientSession, Mixin):
    def __init__(self, sampling_callback, **rest):
        super().__init__(sampling_callback=sampling_callback, **rest)  #! sampling
Mine(sampling_callback=answer)
Mine(answer, logging_callback=show)  #! logging
""",
    "low-level servers": """
old = Server("old")
@old.set_logging_level()  #! logging sdk
async def set_level(level):
    await old.request_context.session.send_log_message("info", "x")  #! logging sdk
@mcp._mcp_server.subscribe_resource()  #! subscriptions sdk sdk
async def subscribe(uri): ...
@old.list_tools()  #! sdk
async def tools(): ...
old.notification_handlers[types.RootsListChangedNotification] = changed  #! roots sdk
old.request_handlers[types.CallToolRequest] = call  #! sdk
async def call(ctx, params):
    await ctx.session.send_request(types.ServerRequest(types.PingRequest()), X)  #! ping sdk
    return types.InputRequiredResult(input_requests={"a": types.ListRootsRequest()})  #! roots
new = Server("new", on_call_tool=call, on_subscribe_resource=subscribe)  #! subscriptions
new.add_request_handler("logging/setLevel", X, set_level)  #! logging
""",
    "fastmcp": """
import fastmcp as fm
from fastmcp.server.dependencies import get_context
async def tool():
    await get_context().sample("x")  #! sampling
    await get_context().list_roots()  #! roots
    await get_context().send_notification(types.ToolListChangedNotification())  #! subscriptions
async def on_call_tool(self, context, call_next):
    context.fastmcp_context.info("x")  #! logging
async with fm.Client("url", roots=["/a"], elicitation_handler=ask) as client:  #! roots
    await client.ping()  #! ping
""",
    "only a version check chooses between imports": """
if MCP_MAJOR >= 2:
    from mcp import MCPError
else:
    from mcp import McpError
try:
    if transport == "http":
        from mcp.client.streamable_http import streamablehttp_client as connect  #! sdk
    elif transport == "sse":
        from mcp.client.sse import sse_client as connect
    else:
        try:
            from mcp.shared.version import LATEST_PROTOCOL_VERSION
        except ImportError:
            from mcp_types.version import LATEST_PROTOCOL_VERSION
except ImportError:
    connect = None
""",
    "session groups": """
from mcp import ClientSessionGroup
async with ClientSessionGroup() as group:
    first = await group.connect_to_server(parameters)
    await first.send_ping()  #! ping
    for each in group.sessions:
        await each.send_ping()  #! ping
""",
    "rounds that are built step by step": """
from mcp.types import *
questions = {}
questions["summary"] = CreateMessageRequest(params=params)
questions["sure"] = ElicitRequest(params=params)
InputRequiredResult(input_requests=questions)  #! sampling
""",
}


@pytest.mark.parametrize("case", CASES)
def test_one_file(case, expect_marked):
    expect_marked({"server.py": PRELUDE + CASES[case]})


def test_names_are_followed_across_files(expect_marked):
    expect_marked(
        {
            "src/app/__init__.py": "from .compat import *",
            "src/app/compat.py": "from fastmcp import Context as Ctx",
            "src/app/logging.py": "def tell(to):\n    to.info('x')  #! logging",
            "src/app/other.py": "class Context:\n    async def info(self): ...",
            "src/app/tools.py": """
                import logging
                from app import Ctx
                from app.logging import tell as say
                from . import other
                async def tool(a: Ctx, ctx: other.Context):
                    await a.sample("x")  #! sampling
                    say(a)
                    await ctx.info()
                    logging.info("x")
            """,
            "unrelated.py": "async def step(ctx):\n    await ctx.info('x')",
            "tests/conftest.py": """
                import fastmcp, pytest
                @pytest.fixture
                async def linked():
                    yield fastmcp.Client("url")
            """,
            "tests/test_it.py": "async def test_it(linked):\n    await linked.ping()  #! ping",
        }
    )


def test_a_stand_in_from_a_test_does_not_hide_a_use(expect_marked):
    expect_marked(
        {
            "tools.py": "import mcp\nasync def run(ctx):\n    await ctx.info('x')  #! logging",
            "test_tools.py": "import mcp, tools\nclass Fake: ...\ntools.run(Fake())",
        }
    )


def test_cycles_and_long_chains_end(expect_marked):
    chain = "".join(f"def f{n}(a):\n    f{n + 1}(a)\n" for n in range(2000))
    expect_marked(
        {
            "a.py": "from b import *\nfrom b import B\nclass A(B): ...\nA().info()",
            "b.py": "from a import *\nfrom a import A\nclass B(A): ...\nx = y\ny = x\nx.ping()",
            "c.py": f"import mcp\nf0(mcp.Client())\n{chain}def f2000(a):\n    a.ping()  #! ping",
            "d.py": f"import mcp\n{chain}def f2000(a):\n    a.info()",
        }
    )


def test_test_files_are_audited_too(expect_marked):
    expect_marked(
        {
            "app.py": "from mcp import Client",
            "test_import.py": "import os, mcp.shared.session  #! sdk",
            "test_call.py": "import app\napp.Client().send_ping()  #! ping",
            "test_keyword.py": "import app\napp.Client(sampling_callback=f)  #! sampling",
            "test_other.py": "def test_it(client):\n    assert client.error",
        }
    )


def test_removed_imports(expect_marked):
    source = """
from mcp.server.fastmcp import FastMCP, Image  #! sdk
import mcp.server.fastmcp.prompts.base  #! sdk
from mcp.server import fastmcp  #! sdk
from mcp import McpError, Tool  #! sdk
from mcp.types import CreateMessageResult, Root
from fastmcp import FastMCP
try:
    from mcp import MCPError
except ImportError:
    from mcp import McpError as MCPError
try:
    from mcp.shared.context import RequestContext  #! sdk
    from mcp import Tool
except ImportError:
    RequestContext = None
"""
    expect_marked({"server.py": source})
