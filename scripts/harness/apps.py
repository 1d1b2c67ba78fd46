"""Reaching into an MCP App that is running in JupyterLab."""

from playwright.sync_api import Frame, Locator

from scripts.harness.lab import Lab

# A cell for `Lab.open_cells`. Its `show(html)` runs a page as the app of a tool that says "Woof",
# and notes in `calls` each tool that the app calls.
HOST_CELL = """%load_ext mcp_lab
from mcp import Client, types
from mcp.server import MCPServer
from mcp.server.apps import Apps, ResourceCsp
from mcp_lab.apps import Page, run_app
from mcp_lab.host import Host
from mcp_lab.wire import Wire

calls, wire = [], Wire()

async def show(html, *, declares=(), network=False, ask=False):
    apps, csp = Apps(), ResourceCsp(connect_domains=declares, resource_domains=declares)
    apps.add_html_resource("ui://test/app", html, csp=csp)

    @apps.tool(resource_uri="ui://test/app")
    def bark(dog: str) -> str:
        return f"Woof, says {dog}"

    async def call_tool(name, arguments):
        if ask and not await Host().confirm("May it bark?"):
            return types.CallToolResult(content=[], is_error=True)
        calls.append(arguments["dog"])
        return await client.call_tool(name, arguments)

    async with Client(wire.to(MCPServer("Test", extensions=[apps]))) as client:
        page = Page.read((await client.read_resource("ui://test/app")).contents[0])
        result = await client.call_tool("bark", {"dog": "Rex"})
        options = {"call_tool": call_tool, "wire": wire, "network": network}
        return await run_app(page, {"dog": "Rex"}, result, **options)
"""


def app_panel(lab: Lab, number: int = 0) -> Locator:
    return lab.panels.and_(lab.page.locator(".app")).nth(number)


def app_frame(panel: Locator) -> Frame:
    """The inner of a panel's two frames, where the server's HTML runs."""
    inner = panel.frame_locator("iframe").locator("iframe")
    inner.content_frame.locator("body > *").first.wait_for(state="attached")
    frame = inner.element_handle().content_frame()
    assert frame is not None
    return frame
