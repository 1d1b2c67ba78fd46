"""Correct code passes, and its faulty neighbor does not. `#! feature` marks each finding."""

import pytest

PRELUDE = """
from mcp import MCPError, types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
app = MCPServer("demo")
"""

CASES = {
    "code for 2.x means what 2.x does": """
other = MCPServer("demo", lifespan=lifespan)
@other.tool()
def count(ctx: Context) -> dict:
    members.add(ctx.session)
    raise ValueError("for the log only")
""",
    "branches on the protocol version": """
def is_modern(ctx): return ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
async def ask(ctx: Context): return await ctx.session.list_roots()
async def one(ctx: Context):
    version = ctx.protocol_version
    if version < "2026-07-28" and ctx.client_capabilities.roots:
        await ask(ctx)
    elif version >= "2026-07-28":
        await ctx.session.send_ping()  #! ping
    if version < "2026-07-28" or force:
        await ctx.session.send_ping()  #! ping
    if version > "2025-03-26":
        await ctx.session.send_ping()  #! ping
    if is_modern(ctx):
        return
    await ctx.session.send_ping()
async def skips_the_question(ctx: Context):
    if ctx.protocol_version < "2026-07-28":
        if (await ctx.elicit("Sure?", Sure)).action != "accept":  #! elicitation
            return
    erase()
""",
    "ignore comments": """
async def one(ctx: Context, result):
    await ctx.info("a")  # mcp-lab: ignore
    await ctx.info("a")  # noqa  # MCP-Lab:ignore[ping, logging-send]
    # mcp-lab: ignore[sdk]
    result.isError
    await ctx.info("a")  # mcp-lab: ignore[ping]  #! logging
    await ctx.info("a")  # mcp-lab: ignore
    await ctx.info("a")  #! logging
    await ctx.info("# mcp-lab: ignore")  #! logging
""",
    "code for both SDKs": """
def failed(result): return getattr(result, "is_error", None) or getattr(result, "isError", False)
def serve():
    if MCP_V1:
        app.settings.port = 1
    app.settings.debug, app.settings.port  #! sdk
""",
}


@pytest.mark.parametrize("case", CASES)
def test_one_file(case, expect_marked):
    expect_marked({"server.py": PRELUDE + CASES[case]})


@pytest.mark.parametrize(("declared", "mark"), [("HTTPX[http2]", ""), ("httpx2", "#! sdk")])
def test_httpx_must_be_declared(declared, mark, expect_marked):
    expect_marked(
        {
            "pyproject.toml": f'[project]\ndependencies = ["mcp", "{declared}"]',
            "src/server.py": f"import mcp\nimport httpx  {mark}",
            "src/optional.py": "import mcp\ntry: import httpx\nexcept ImportError: httpx = None",
        }
    )


def test_a_dropped_package_is_found_however_deep_the_import(expect_marked):
    expect_marked(
        {
            "requirements.txt": "fastmcp",
            "server.py": "import mcp, dotenv, tools",
            "tools.py": "import api",
            "api.py": "import httpx  #! sdk",
            "unrelated.py": "import httpx",
        }
    )


@pytest.mark.parametrize(("declared", "mark"), [("mcp[cli]", ""), ("mcp", "#! sdk")])
def test_an_extra_brings_dotenv(declared, mark, expect_marked):
    expect_marked({"requirements.txt": declared, "plugin.py": f"import dotenv  {mark}"})


@pytest.mark.parametrize("opening", ["", "import os\n"])
def test_a_parameter_is_followed_in_a_function_that_opens_the_file(opening, expect_marked):
    code = """
def is_partial(completion):
    from mcp import types
    completion = types.Completion(values=[])
    return completion.hasMore  #! sdk
"""
    expect_marked({"server.py": opening + code})
