"""An error is found whatever surrounds it, and nothing is found where there is no MCP error."""

import html
import io
import json
import re
import subprocess
import sys
import textwrap
import traceback

import pytest
from IPython.core.ultratb import FormattedTB
from rich.console import Console
from rich.traceback import Traceback

from mcp_lab.explain import explain
from mcp_lab.explain.catalog import entries

FORMS = {
    "bare": str,
    "lower case": str.lower,
    "colored": lambda text: f"\x1b[0;31mMCPError\x1b[39m: \x1b[1m{text}\x1b[0m\r\n",
    "json": lambda text: json.dumps({"error": {"code": -32600, "message": text}}),
    "notebook file": lambda text: json.dumps([f"first\n\x1b[31mMCPError\x1b[39m: {text}\nlast"]),
    "json in json": lambda text: json.dumps(json.dumps({"message": f"first\n{text}"})),
    "repr": lambda text: repr(f'"quoted" {text}'),
    "word wrap": lambda text: textwrap.fill(
        text, 24, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    ),
    "group": lambda text: f"  +-+------ 1 ------\n    | MCPError: {text}\n    +------",
    "web page": html.escape,
    "quoted reply": lambda text: f"> I get\n> {text}\n\nWhy?",
    "backticks": lambda text: text.replace("'", "`"),
    "unquoted in a shell": lambda text: re.sub(r"\B'|'\B", "", text),
    "curly quotes": lambda text: text.replace(" '", " ‘").replace("'", "’"),
}

CONTEXT = "\nwith mcp, stdio, streamable_http_client and JSONRPCMessage"
QUOTING_SOURCE = """\
def divide():
    message = "Sampling not supported"
    return len("Invalid or expired requestState") / 0
def test_divide():
    divide()
"""


def titles(text):
    return [found.title for found in explain(text)]


@pytest.mark.parametrize("form", FORMS)
def test_every_entry_is_found_in_every_form(form):
    found = {
        entry.id: (titles(FORMS[form](entry.example) + CONTEXT * bool(entry.given)), [entry.title])
        for entry in entries()
        # These two are recognized only with nothing foreign around them.
        if form == "bare" or entry.id not in ("timedelta", "task-group")
    }
    assert not {id: got for id, (got, expected) in found.items() if got != expected}


@pytest.mark.parametrize("form", [*FORMS.values(), str.upper], ids=[*FORMS, "upper case"])
@pytest.mark.parametrize(
    "text",
    [
        "No module named 'mcp.server.fastmcp'",
        "cannot import name 'FastMCP' from 'mcp.server'",
        "'Tool' object has no attribute 'inputSchema'",
        "'Tool' object has no attribute 'input_schema'",
        "'Server' object has no attribute 'list_tools'",
        "MCPServer.__init__() got an unexpected keyword argument 'port'",
    ],
)
def test_every_kind_of_rename_is_found_in_every_form(text, form):
    assert explain(form(text)) == explain(text) != []


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("no back-channel", "This connection cannot carry a reverse request"),
        ("object has no attribute 'inputSchema'", "`inputSchema` is the JSON spelling"),
        ("... has no attribute isError", "`isError` is the JSON spelling"),
        ("cannot import name mcperror", "The name `McpError` belongs to SDK 1.x"),
        ("cannot import name 'MCPError' from 'mcp'", "This code needs SDK 2.x"),
    ],
)
def test_part_of_a_message(text, title):
    assert titles(text) == [title]


def test_a_terminal_may_break_a_line_inside_a_word():
    line = "mcp.shared.exceptions.MCPError: Invalid or expired requestState"
    for width in range(40, len(line)):
        assert titles(f"{line[:width]}\n{line[width:]}") == titles(line) != []


def test_a_windows_path_is_not_read_as_escapes():
    text = (
        '  File "C:\\new\\test.py", line 3, in f\n    print("Sampling not supported")\nKeyError: 1'
    )
    assert explain(text) == []


def test_the_specific_cause_comes_first_and_only_once():
    text = "Error executing tool review\n" + "MCPError: Sampling not supported\n" * 2
    assert titles(text) == [
        "The client has no sampling callback",
        "The server's code crashed, and the detail is masked",
    ]


def test_every_member_of_a_nested_group_is_explained():
    errors = [RuntimeError("List roots not supported"), RuntimeError("Elicitation not supported")]
    group = ExceptionGroup("unhandled errors in a TaskGroup", [ExceptionGroup("inner", errors)])
    assert len(explain("".join(traceback.format_exception(group)))) == 2


def python(error):
    return "".join(traceback.format_exception(error))


def group(error):
    return python(ExceptionGroup("unhandled errors in a TaskGroup", [error]))


def ipython(error):
    return FormattedTB(mode="Context").text(type(error), error, error.__traceback__)


def rich(error):
    console = Console(file=io.StringIO(), force_terminal=True, width=100)
    console.print(Traceback.from_exception(type(error), error, error.__traceback__))
    return console.file.getvalue()


@pytest.mark.parametrize("render", [python, group, ipython, rich])
def test_source_lines_in_a_traceback_are_not_errors(render, tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(QUOTING_SOURCE, encoding="utf-8")
    with pytest.raises(ZeroDivisionError) as caught:
        exec(compile(QUOTING_SOURCE + "divide()", str(path), "exec"), {})
    text = render(caught.value.with_traceback(caught.value.__traceback__.tb_next))
    assert "requestState" in text
    assert explain(text) == []
    assert len(explain(text.replace("division by zero", "List roots not supported"))) == 1


def test_source_lines_in_a_pytest_report_are_not_errors(tmp_path):
    (tmp_path / "test_mine.py").write_text(QUOTING_SOURCE, encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]
    text = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8").stdout
    assert "requestState" in text
    assert explain(text) == []
    assert len(explain(text.replace("division by zero", "List roots not supported"))) == 1


@pytest.mark.parametrize(
    "text",
    [
        "",
        "AttributeError: 'NoneType' object has no attribute 'isError'",
        "AttributeError: 'Widget' object has no attribute 'inputSchema'",
        "AttributeError: 'Tool' object has no attribute 'colour'",
        "AttributeError: 'Server' object has no attribute 'serve_forever'",
        "object has no attribute 'port'",
        "object has no attribute 'root'",
        "object has no attribute 'max_tokens'",
        "ImportError: cannot import name 'Client' from 'mcp.server'",
        "ImportError: cannot import name 'FastMCP' from 'my-mcp'",
        "stripe.InvalidRequestError: Invalid request parameters",
        "ImportError: cannot import name 'Cursor' from 'sqlalchemy'",
        "ImportError: cannot import name 'ValidationError'",
        "ModuleNotFoundError: No module named 'mcpi'",
        "TypeError: connect() got an unexpected keyword argument 'port'",
        "valkey.exceptions.ConnectionError: Connection closed by server.",
        "asyncpg.exceptions.InterfaceError: connection closed",
        "websockets.exceptions.ConnectionClosedError: no close frame received or sent",
        "KeyError: 'Session not found'",
        "grpc.RpcError: Method not found!",
        "ValueError: Unknown tool: hammer",
        "RuntimeWarning: coroutine 'main' was never awaited",
        "500 Internal Server Error",
        "mcp: token issuer does not match the authorization server",
        "x509: issuer name does not match subject from issuing certificate",
        "my React app is blank after the build",
        "TypeError: appInfo is undefined",
        "stop_reason='endTurn'",
        'File "mcp/client/stdio.py", line 1\nFile "mine.py", line 2\n'
        "FileNotFoundError: [Errno 2] No such file or directory: 'notes.txt'",
        "ModuleNotFoundError: No module named 'httpx'",
        "ValueError: not enough values to unpack (expected 3, got 2)",
        "SQLite objects created in a thread can only be used in that same thread.",
        "TypeError: 'types.UnionType' object is not callable",
        "TypeError: Invalid \"auth\" argument: 'hunter2'",
        "Client error '404 Not Found' for url 'https://shop.example/mcp/orders'",
        "SyntaxError: Unexpected token '<', \"<!DOCTYPE \"... is not valid JSON",
        "Loading 'a.js' violates the following Content Security Policy directive",
        "celery.exceptions.NotRegistered: No such task",
        "the tool hangs when it starts a subprocess on Windows",
        *(
            f'File "/shop/app.py", line 1\n{error}'
            for error in [
                "AttributeError: 'tuple' object has no attribute 'state'",
                "AttributeError: 'dict' object has no attribute 'model_json_schema'",
                "AttributeError: 'Settings' object has no attribute 'port'",
                "TypeError: Server.__init__() takes 2 positional arguments but 3 were given",
                "httpx.ConnectError: All connection attempts failed",
                "FileNotFoundError: [Errno 2] No such file or directory: 'a.csv'",
                "anyio.ClosedResourceError",
            ]
        ),
        'File "a.py", line 1\nTypeError: '
        "unsupported operand type(s) for +: 'float' and 'datetime.timedelta'",
    ],
)
def test_other_errors_are_unknown(text):
    assert explain(text) == []


@pytest.mark.parametrize(
    ("text", "entry_id"),
    [
        ("McpError: Timed out while waiting for response to ClientRequest. Waited 5 s", "timeout"),
        ("mcp.shared.exceptions.McpError: Session terminated", "session"),
        ("Bad Request: No valid session ID provided", "session"),
        ("Input validation error: 'path' is a required property", "arguments"),
        ("TypeError: Elicitation schema field 'a' must be a primitive type", "form-schema"),
        ("McpError: MCP error -32601: Method not found", "method-not-found"),
        ("MCP error -32001: Request timed out", "timeout"),
        ("Error: MCP error -32000: Connection closed\n    at Client._onclose", "connection-closed"),
        ('The method "list_roots" in class "ServerSession" is deprecated', "pyright"),
        ("McpError: The user has denied permission to call this method.", "rejected"),
        ("Error calling tool 'a': Client does not support sampling with tools.", "sampling-tools"),
        ("elicitation via server-initiated requests is unavailable", "no-back-channel-elicitation"),
        (
            "Cannot ask this: field 'a' is not a valid string, number, boolean or choice",
            "form-schema",
        ),
        ("Invalid result for prompts/list: missing required resultType", "missing-fields"),
        (
            '[{"path": ["ttlMs"], "message": "expected number, received undefined"}]',
            "missing-fields",
        ),
        ("The metadata for 'https://a.example' has a different issuer", "issuer-mismatch"),
        ("MCP error -32602: Failed to retrieve task: Task has expired", "no-such-task"),
        ("MCP error -32020: Header mismatch", "header-mismatch"),
        ("with stateless_http=True, ctx.elicit hangs", "stateless-hang"),
        (
            "async with client.listen(tools_list_changed=True):\nMCPError: Method not found",
            "no-listen-handler",
        ),
        (
            '{"code":-32601,"message":"Method not found","data":"subscriptions/listen"}',
            "no-listen-handler",
        ),
        ('unknown method "subscriptions/listen"', "no-listen-handler"),
        ("Error: the user cancelled the elicitation", "declined"),
        (
            'sign-in failed: metadata issuer "https://a.example/id" does not match issuer URL "https://b.example/"',
            "issuer-mismatch",
        ),
        ("Issuer mismatch in authorization server metadata: expected a, got b", "issuer-mismatch"),
        ("issuer did not match the issuer returned by provider", "issuer-mismatch"),
        ("all my spans are children of the initialize request", "session-span-parent"),
        ("the httpx span is not a child of my call", "client-span-parent"),
        ("my MCP app renders as plain text", "app-as-text"),
        ('[{"code": "invalid_type", "path": ["params", "appInfo"]}]', "app-blank"),
        ("my tool hangs in list_roots", "roots-hang"),
        ("Module @jupyter-widgets/base, version ^1.2.0 is not registered", "widget-versions"),
        ("Unexpected token 'W', \"Woof\" is not valid JSON {context: 'connection'}", "stdout"),
        ('{"requestId":0,"reason":"MCP error -32001: Request timed out"}', "silent-at-start"),
        ('{"requestId":7,"reason":"MCP error -32001: Request timed out"}', "timeout"),
    ],
)
def test_wording_from_other_sdks_and_tools(text, entry_id):
    assert titles(text) == [entry.title for entry in entries() if entry.id == entry_id]
