"""Reading a list that comes in pages."""

import pytest
from mcp import Client, types
from mcp.server import Server

from mcp_lab.host.listing import all_tools
from mcp_lab.lessons import cells

pytestmark = pytest.mark.anyio


def as_in_lesson_10():
    [source] = [source for _, source in cells("10") if "async def all_tools" in source]
    exec(source, names := {})
    return names["all_tools"]


@pytest.mark.parametrize("read", [all_tools, as_in_lesson_10()], ids=["the lab's", "lesson 10's"])
async def test_all_tools_reads_past_an_empty_cursor_and_an_empty_page(read):
    pages = {None: (["a"], ""), "": ([], "last"), "last": (["b", "c"], None)}

    async def list_tools(context, params):
        names, cursor = pages[params.cursor]
        tools = [types.Tool(name=name, input_schema={"type": "object"}) for name in names]
        return types.ListToolsResult(tools=tools, next_cursor=cursor)

    async with Client(Server("paged", on_list_tools=list_tools)) as client:
        assert [tool.name for tool in await read(client)] == ["a", "b", "c"]
