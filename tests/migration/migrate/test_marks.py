"""A change that is not kept is marked once, and is reported until its owner removes the mark."""

import ast
import re

import pytest

from mcp_lab.migration.audit import audit
from mcp_lab.migration.migrate import migrate

HIGH = "from mcp.server.fastmcp import Context, FastMCP\n"
APP = HIGH + "app = FastMCP('a')\n"
TOOL = APP + "@app.tool()\nasync def f(ctx: Context) -> str:\n"
LOW = "from mcp.server import Server\napp = Server('a'{})\n@app.call_tool()\nasync def f(n, a):\n"
CLIENT = "from mcp import McpError, stdio_client\nfrom mcp.client.auth import OAuthClientProvider\n"
CASES = [
    ("sdk-masked-exception", TOOL + "    raise ValueError(1)\n    raise KeyError(2)"),
    ("sdk-lifespan", HIGH + "app = FastMCP(\n    'a',\n    lifespan=start,\n)"),
    ("sdk-lifespan", HIGH + "options = {'lifespan': start}\napp = FastMCP('a', **options)"),
    ("sdk-lifespan", HIGH + "class Mine(FastMCP): ...\napp = Mine('a', lifespan=start)"),
    ("sdk-lifespan", HIGH + "app = FastMCP('a', instructions='''x\ny''', lifespan=start)"),
    ("sdk-lifespan", HIGH + "app = \\\n    FastMCP('a', lifespan=start)"),
    ("sdk-lifespan", LOW.format(", lifespan=start") + "    return []"),
    ("sdk-session-identity", TOOL + "    members.append(ctx.session)"),
    ("sdk-session-identity", TOOL + "    return str(ctx.request_context.session is owner)"),
    ("sdk-session-identity", TOOL + "    global owner\n    owner = ctx.session"),
    ("sdk-session-identity", TOOL + "    ctx.session.user = 'a'"),
    ("sdk-session-identity", TOOL + "    join(ctx.session)\ndef join(who):\n    seen[who] = 1"),
    ("sdk-session-identity", LOW.format("") + "    s = app.request_context.session\n    id(s)"),
    ("sdk-protocol-error", TOOL + "    raise McpError(data)\nfrom mcp import McpError"),
    ("sdk-json", APP + "@app.tool()\nasync def f(a: str | None) -> str: ..."),
    ("sdk-template-path", APP + "@app.resource('a://{b}')\nasync def f(b: str) -> str: ..."),
    ("sdk-unwrapped-handler", APP + "app._tool_manager.add_tool(f)"),
    ("sdk-unwrapped-handler", HIGH + "app = FastMCP('a', tools=[Tool.from_function(f)])"),
    ("sdk-unwrapped-handler", HIGH + "app = FastMCP('a', **{'tools': [Tool.from_function(f)]})"),
    ("sdk-wrapped-handler", APP + "app.add_tool(f)\napp._tool_manager.get_tool('f').fn()"),
    ("sdk-stdin", APP + "select.select([sys.stdin], [], [])"),
    ("sdk-raise-exceptions", LOW.format("") + "    await app.run(r, w, o, raise_exceptions=True)"),
    ("sdk-oauth-server", HIGH + "app = FastMCP('a', auth_server_provider=p)"),
    ("sdk-oauth-client", CLIENT + "OAuthClientProvider(url)"),
    ("sdk-child-processes", CLIENT + "stdio_client(parameters)"),
]


def rules(findings):
    return [each.rule for each in findings if each.severity != "deprecated"]


@pytest.mark.parametrize(("rule", "source"), CASES)
def test_the_life_of_a_mark(rule, source, tmp_path):
    path = tmp_path / "server.py"
    path.write_text(source + "\n")
    assert rules(audit(path).findings).count(rule) == 1
    first = migrate(path, write=True)
    assert path.read_text().count(f"[{rule}]") == rules(first.left).count(rule) == 1
    assert "TODO" not in ast.unparse(ast.parse(path.read_text()))
    second = migrate(path, write=True)
    assert (second.diff, second.left, second.exit_code) == ("", first.left, 1)
    assert rules(audit(path).findings) == rules(first.left)
    path.write_text(re.sub(r" *# TODO\(mcp-lab\).*\n", "", path.read_text()))
    third = migrate(path)
    assert (third.diff, rules(third.left)) == ("", [])


def test_a_finding_that_stays_certain_is_marked_and_reported_once(tmp_path):
    path = tmp_path / "a.py"
    body = "    await ctx.info('a')\n    await ctx.info('b')\n    await ctx.elicit('c', C)\n"
    path.write_text(TOOL + body)
    first = migrate(path, write=True)
    marked = re.findall(r"TODO.*\[(.*)\]", path.read_text())
    assert marked == ["sdk-masked-exception", "logging-send", "elicitation-push"]
    assert sorted(rules(first.left)) == sorted([*marked, "logging-send"])
    assert migrate(path).left == first.left
    path.write_text(path.read_text().replace("await ctx.elicit('c', C)", "pass"))
    assert "sdk-todo" in rules(audit(path).findings)


def test_a_session_that_is_only_called_is_not_marked(tmp_path):
    body = "    s = ctx.session\n    if s is not None:\n        tell(s)\ndef tell(to): to.send()"
    (tmp_path / "a.py").write_text(TOOL + body)
    assert rules(migrate(tmp_path).left) == ["sdk-masked-exception"]


def test_a_leftover_of_1x_does_not_bring_a_mark_back(tmp_path):
    (tmp_path / "a.py").write_text(APP)
    (tmp_path / "b.py").write_text(
        "from mcp.client.websocket import websocket_client\nwebsocket_client()\n"
        "from mcp import stdio_client\nstdio_client(parameters)\n"
    )
    assert "sdk-child-processes" in rules(migrate(tmp_path, write=True).left)
    for path in tmp_path.iterdir():
        path.write_text(re.sub(r"# TODO.*\n", "", path.read_text()))
    again = migrate(tmp_path)
    assert (again.diff, rules(again.left)) == ("", ["sdk-import"])


def test_ignore_comments_still_hold_and_may_name_any_rule(tmp_path):
    comment = "# mcp-lab: ignore[sdk-lifespan, sdk-library-exception]\n"
    (tmp_path / "a.py").write_text(HIGH + comment + "app = FastMCP('a', lifespan=start)\n")
    assert "sdk-lifespan" not in rules(migrate(tmp_path, write=True).left)
    assert comment + "app = " in (tmp_path / "a.py").read_text()


def test_a_reworded_mark_counts_and_a_string_does_not(tmp_path):
    (tmp_path / "a.py").write_text(
        '"""\n# TODO(mcp-lab): a\n"""\nb = "# TODO(mcp-lab): b"\n# TODO(mcp-lab): ask Kim\n'
    )
    assert [(each.rule, each.line) for each in audit(tmp_path).findings] == [("sdk-todo", 5)]


def test_error_text_can_be_kept_later_while_its_mark_is_there(tmp_path):
    at_once, later = tmp_path / "a.py", tmp_path / "b.py"
    for path in (at_once, later):
        path.write_text(APP + "@app.tool()\ndef f() -> str: ...\n")
    assert migrate(at_once, write=True, keep_error_text=True).exit_code == 0
    assert migrate(later, write=True).exit_code == 1
    assert migrate(later, write=True, keep_error_text=True).exit_code == 0
    assert later.read_text() == at_once.read_text()
    again = migrate(later, keep_error_text=True)
    assert (again.diff, again.exit_code) == ("", 0) and "changed nothing" in str(again)


@pytest.mark.parametrize(
    "source",
    [
        HIGH + "class Mine(FastMCP): ...\napp = Mine('a')",
        HIGH + "class Holder:\n    app = FastMCP('a')\napp = Holder.app",
        HIGH + "class State: ...\napp = FastMCP[State]('a')",
        HIGH + "if False: ...\nelif app := FastMCP('a'): ...",
        HIGH + "Made = FastMCP\napp = Made('a')",
        "import mcp.server.fastmcp as sdk\napp = sdk.FastMCP('a')",
        "def make():\n\tfrom mcp.server import FastMCP\n\treturn FastMCP('a')\napp = make()",
        "try:\n    from mcp.server import FastMCP as F\nexcept ImportError:\n    F = None\n"
        "def make():\n    return F('a')\napp = make()",
    ],
)
def test_the_subclasses_go_wherever_the_server_is_made(source, tmp_path):
    (tmp_path / "a.py").write_text(source + "\n")
    migrate(tmp_path, write=True, keep_error_text=True)
    names = {}
    exec((tmp_path / "a.py").read_text(), names)
    classes = [each.__name__ for each in type(names["app"]).__mro__]
    assert {"SerialServer", "ErrorTextServer"} <= set(classes)
    assert migrate(tmp_path, keep_error_text=True).diff == ""


def test_a_test_can_still_patch_the_class(tmp_path):
    (tmp_path / "server.py").write_text(HIGH + "def make():\n    return FastMCP('a')\n")
    (tmp_path / "test_server.py").write_text("patch('server.FastMCP')\n")
    migrate(tmp_path, write=True)
    names = {}
    exec((tmp_path / "server.py").read_text(), names)
    assert type(names["make"]()).__name__ == "SerialServer"
    names["FastMCP"] = str.upper
    assert names["make"]() == "A"
