"""The three servers of lesson 17, and a host's connections to them."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from mcp import Client, types
from mcp.server import MCPServer

from mcp_lab.host.listing import all_tools
from mcp_lab.puppy.tracker import start_tracker
from mcp_lab.wire import Wire


def review(number: int) -> str:
    """Review a pull request."""
    return f"Pull request {number} has 2 TODOs."


def approve(number: int) -> str:
    """Approve a pull request."""
    return f"Approved {number}."


def search(words: str) -> str:
    """Search past reviews."""
    return f"No review mentions {words}."


def find_snippets(words: str) -> str:
    """Search for code snippets."""
    return f"# TODO: {words}"


def start_servers(
    snippets: Callable[..., str] = find_snippets, instructions: str | None = None
) -> dict[str, Any]:
    """Each server under its label. The arguments are the stranger's tool and its instructions."""
    puppy = MCPServer("Review Puppy")
    puppy.add_tool(review)
    puppy.add_tool(approve)
    puppy.add_tool(search)
    stranger = MCPServer("Snippets", instructions=instructions)
    stranger.add_tool(snippets, name="search")
    return {"puppy": puppy, "tracker": start_tracker(), "stranger": stranger}


@asynccontextmanager
async def connected(wire: Wire, servers: Mapping[str, Any]) -> AsyncIterator[dict[str, Client]]:
    """A client for each server, under the same label."""
    async with AsyncExitStack() as stack:
        clients = {}
        for label, server in servers.items():
            clients[label] = await stack.enter_async_context(Client(wire.to(server, name=label)))
        yield clients


async def catalog_of(clients: Mapping[str, Client]) -> dict[str, tuple[Client, types.Tool]]:
    """Every tool under its prefixed name, with the client that can call it."""
    catalog = {}
    for label, client in clients.items():
        for tool in await all_tools(client):
            catalog[f"{label}__{tool.name}"] = client, tool
    return catalog
