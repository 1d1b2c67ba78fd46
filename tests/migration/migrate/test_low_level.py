"""What migrate writes for a low-level server: only what its handlers need, and all of that."""

import runpy
import textwrap

import pytest
from mcp import Client, MCPError

from mcp_lab.migration.migrate import migrate

HEAD = """\
import json
from mcp import types
from mcp.server import Server
app = Server("a")
"""
LISTING = """
@app.list_tools()
async def tools():
    return [types.Tool(name="a", inputSchema={"type": "object", "required": ["b"]})]
"""


def migrated(tmp_path, code):
    path = tmp_path / "server.py"
    path.write_text(HEAD + textwrap.dedent(code))
    assert migrate(path, write=True).exit_code == 0
    return path


def reader(body):
    lines = textwrap.indent(body, "    ")
    return f"@app.read_resource()\nasync def read(uri) -> str:\n{lines}\n"


@pytest.mark.anyio
@pytest.mark.parametrize(
    "body",
    [
        'return {"n://a": b"GIF"}[str(uri)]',
        'return b"".join([b"G", b"IF"])',
        'return b"G" + b"IF"',
        'data = "text"\nfor data in [b"GIF"]: pass\nreturn data',
        'data = "text"\ndata, _ = divide()\nreturn data',
        'data = "text"\nmatch b"GIF":\n    case data: pass\nreturn data',
        'uri = "text" if False else b"GIF"\nreturn uri',
        "return Fast.dumps(1)",
        'str = lambda: b"GIF"\nreturn str()',
        "return pick()",
    ],
)
async def test_bytes_are_a_blob_whatever_the_annotation_says(body, tmp_path):
    helpers = (
        'class Fast:\n    dumps = lambda value: b"GIF"\n'
        'def divide(): return b"GIF", 1\n'
        'def pick(): return "text"\npick = lambda: b"GIF"\n'
    )
    app = runpy.run_path(migrated(tmp_path, helpers + reader(body)))["app"]
    async with Client(app) as client:
        [content] = (await client.read_resource("n://a")).contents
    assert (content.blob, content.mime_type) == ("R0lG", "application/octet-stream")


@pytest.mark.parametrize(
    "body",
    [
        "return json.dumps({})",
        'return ", ".join(NAMES)',
        'memo = "a"\nmemo += str(uri)\nreturn memo',
        'if uri.host:\n    return f"{uri}"\nraise ValueError(uri)',
    ],
)
def test_certain_text_gets_no_branch_for_bytes(body, tmp_path):
    assert "base64" not in migrated(tmp_path, reader(body)).read_text()


@pytest.mark.anyio
async def test_a_resource_that_returns_nothing_fails_as_it_did(tmp_path):
    app = runpy.run_path(migrated(tmp_path, reader('if not uri:\n    return "a"')))["app"]
    async with Client(app) as client:
        with pytest.raises(MCPError, match="from read_resource: <class 'NoneType'>"):
            await client.read_resource("n://a")


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("option", "answer"),
    [("", "Input validation error: 'b' is a required property"), ("validate_input=not app", "ran")],
)
async def test_a_wrapped_handler_is_checked_and_can_still_be_called(option, answer, tmp_path):
    code = f"""
def same(function): return function
@same
@app.call_tool({option})
@same
async def call(name, arguments):
    return [types.TextContent(type="text", text="ran")]
"""
    names = runpy.run_path(migrated(tmp_path, LISTING + code))
    assert (await names["call"]("a", {}))[0].text == "ran"
    async with Client(names["app"]) as client:
        assert (await client.call_tool("a", {})).content[0].text == answer


@pytest.mark.anyio
async def test_an_output_schema_from_elsewhere_is_enforced(tmp_path):
    tool = '{"name": "a", "inputSchema": {"type": "object"}, "output" "Schema": {"type": "object"}}'
    code = f"""
@app.list_tools()
async def tools(): return [types.Tool(**{tool})]
@app.call_tool()
async def call(name, arguments): return []
"""
    async with Client(runpy.run_path(migrated(tmp_path, code))["app"]) as client:
        assert "no structured output" in (await client.call_tool("a", {})).content[0].text


@pytest.mark.anyio
async def test_two_servers_share_the_code_and_not_their_tools(tmp_path):
    code = """
@app.call_tool()
async def call(name, arguments): return {"from": "app"}
other = Server("b")
@other.list_tools()
async def pages(request: types.ListToolsRequest):
    return types.ListToolsResult(tools=[types.Tool(name="a", inputSchema={"type": "object"})])
@other.call_tool()
async def call(name, arguments): return {"from": "other"}
"""
    path = migrated(tmp_path, LISTING + code)
    assert path.read_text().count("def mcp_handler") == 1
    names = runpy.run_path(path)
    async with Client(names["app"]) as first, Client(names["other"]) as second:
        assert (await first.call_tool("a", {})).is_error
        assert (await second.call_tool("a", {})).structured_content == {"from": "other"}
        assert (await first.call_tool("a", {"b": 1})).structured_content == {"from": "app"}


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("@app.subscribe_resource()\nasync def a(uri): ...", "sdk-subscribe-handler"),
        ("@app.set_logging_level()\nasync def a(level): ...", "sdk-level-handler"),
        ("@app.progress_notification()\nasync def a(*all): ...", "sdk-progress-handler"),
        (
            "from mcp.server import NotificationOptions\nNotificationOptions(tools_changed=True)",
            "sdk-capabilities",
        ),
        ('app.create_initialization_options(None, {"x": {}})', "sdk-capabilities"),
    ],
)
def test_what_the_new_era_loses_is_marked(code, rule, tmp_path):
    path = tmp_path / "server.py"
    path.write_text(HEAD + LISTING + code + "\n")
    assert [each.rule for each in migrate(path, write=True).left] == [rule]
    assert path.read_text().count(f"[{rule}]") == 1
    assert [each.rule for each in migrate(path).left] == [rule]
    runpy.run_path(path)


@pytest.mark.anyio
async def test_a_handler_inside_a_high_level_server_is_checked_against_its_tools(tmp_path):
    code = """
from mcp.server.fastmcp import FastMCP
outer = FastMCP("b")
@outer.tool(structured_output=False)
async def a(b: int): ...
@outer._mcp_server.call_tool()
async def call(name, arguments): return []
"""
    path = tmp_path / "server.py"
    path.write_text(HEAD + code)
    migrate(path, write=True)
    async with Client(runpy.run_path(path)["outer"]) as client:
        assert "'b' is a required property" in (await client.call_tool("a", {})).content[0].text
