"""Read a server's whole list of tools."""

from mcp import Client, types


async def all_tools(client: Client) -> list[types.Tool]:
    """The tools of every page. Only a missing cursor is the end: an empty string is a cursor."""
    tools: list[types.Tool] = []
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        cursor = page.next_cursor
        if cursor is None:
            return tools
