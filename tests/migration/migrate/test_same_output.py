"""Programs print the same on the real mcp 1.x before migrate, and on 2.x after it."""

import subprocess
import sys

import pytest

from mcp_lab.migration.migrate import migrate
from tests.support import old_python

pytestmark = pytest.mark.slow

PROGRAMS = {
    "fields of values whose type cannot be seen": """
import json
from mcp import types
Row = type("Row", (), json.loads('{"isError": "mine", "is_error": "not this"}'))
def show(result):
    print(result.isError, f"{'pdf'}{result.isError!r:>9}", not result.isError)
    print(hasattr(result, "isError"), getattr(result, "isError", 0), getattr(result, "isError"))
list(map(show, [Row(), types.CallToolResult(content=[], isError=True)]))
""",
    "a method with a field's name": """
from mcp import types
Reply = type("Reply", (), {"isError": lambda self: "no"})
print([each.isError() for each in map(lambda make: make(), [Reply])])
""",
    "a pattern, and a subclass": """
from mcp import types
class Priced(types.Tool):
    def shape(self): return self.inputSchema
tool = Priced(name="a", inputSchema={"type": "object"})
match tool:
    case types.Tool(name=name, inputSchema={"type": kind}): print(name, kind, tool.shape())
""",
    "dumps of the owner's models": """
from pydantic import BaseModel
from mcp import types
class Shelf(BaseModel):
    tools: "dict[str, types.Tool]"
class Store(BaseModel):
    shelf: Shelf | None
Shelf.model_rebuild()
store = Store(shelf=Shelf(tools={"a": types.Tool(name="a", inputSchema={"type": "object"})}))
print(store.model_dump_json(exclude_none=True))
""",
    "timeouts": """
import datetime
import anyio
from mcp import ClientSession
STEP = datetime.timedelta(seconds=2)
def show(session):
    limit = session._session_read_timeout_seconds
    assert limit is None or type(limit) is WANTED
    print(limit.total_seconds() if hasattr(limit, "days") else limit)
def given(limit): return ClientSession(read, write, limit)
def optional(wait: datetime.timedelta | None = None):
    return ClientSession(read, write, read_timeout_seconds=wait or STEP * 2)
def chosen(n): return ClientSession(read, write, datetime.timedelta(seconds=n) if n else None)
write, read = anyio.create_memory_object_stream()
async def main():
    for session in (given(STEP), given(None), optional(), optional(STEP), chosen(0), chosen(1)):
        show(session)
anyio.run(main)
""",
    "the latest version": """
import mcp.types
from mcp.shared.version import LATEST_PROTOCOL_VERSION
from mcp.types import LATEST_PROTOCOL_VERSION as NEWEST
print(LATEST_PROTOCOL_VERSION, NEWEST, mcp.types.LATEST_PROTOCOL_VERSION)
""",
    "options among other arguments": """
from mcp.server.fastmcp import FastMCP
def build(path, **more):
    options = dict(instructions="Be kind.")
    options.update(sse_path=path)
    server = FastMCP("a", **options, **more)
    return server
server = build("/events", debug=True, message_path="/post/")
print(server.instructions, server.settings.debug, [r.path for r in server.sse_app().routes])
""",
    "positional arguments": """
from mcp.server import Server
from mcp.server.fastmcp import FastMCP
high = FastMCP("a", "Be kind.", "https://example.com")
low = Server("a", "1", "Be kind.", "https://example.com")
print(high.instructions, high.website_url, low.version, low.instructions, low.website_url)
""",
    "errors": """
from mcp import McpError, types
def wrap(data): return McpError(error=data).error.message
print(list(map(wrap, [types.ErrorData(code=1, message="a")])))
""",
}
RUN = """
import datetime, importlib.metadata, runpy, sys
is_old = importlib.metadata.version("mcp").startswith("1.")
for path in sys.argv[1:]:
    runpy.run_path(path, {"WANTED": datetime.timedelta if is_old else float}, "__main__")
    print("==")
"""


def outputs(python, paths):
    done = subprocess.run([python, "-c", RUN, *paths], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return dict(zip(PROGRAMS, done.stdout.split("==\n"), strict=False))


def test_programs_print_the_same(tmp_path):
    paths = [tmp_path / f"program_{number}.py" for number in range(len(PROGRAMS))]
    for path, text in zip(paths, PROGRAMS.values(), strict=True):
        path.write_text(text, encoding="utf-8")
    before = outputs(old_python(), paths)
    assert all(before.values())
    for path in paths:
        migrate(path, write=True)
        assert migrate(path).diff == ""
    assert outputs(sys.executable, paths) == before
