"""Running an app for the length of one `await`, for a person or for the lesson's script."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectSendStream
from IPython.display import Image, display
from mcp import types

from mcp_lab.apps.bridge import Bridge, CallTool
from mcp_lab.apps.page import Page
from mcp_lab.apps.samples import photograph
from mcp_lab.apps.scripted_app import Request, ScriptedApp
from mcp_lab.apps.visit import Visit
from mcp_lab.host import kernel
from mcp_lab.wire import Wire
from mcp_lab.wire.connection import Connection

NewBridge = Callable[..., Bridge]


async def run_app(
    page: Page,
    arguments: Mapping[str, Any],
    result: types.CallToolResult,
    *,
    call_tool: CallTool,
    wire: Wire,
    network: bool = False,
    unattended: Iterable[Request] = (),
) -> Visit:
    """Show a tool call's `arguments` and `result` in its page, until the person closes it.

    `await call_tool(name, arguments)` decides each `tools/call` from the app, and refuses by
    raising `MCPError`. `network` grants the origins that the page declares. With nobody present,
    no page is run: a script sends the `unattended` requests in its place.
    """
    new_bridge = partial(
        Bridge,
        connection=Connection(wire.frames, "App", guest=True),
        arguments=arguments,
        result=result,
        granted=page.granted(network),
    )
    if not kernel.person_present():
        return await _run_script(page, new_bridge, call_tool, unattended)
    if blocker := kernel.click_blocker():
        visit = Visit(page, "blocked", blocker)
        display(visit)
        return visit
    return await _run_live(page, new_bridge, call_tool, network)


async def _run_script(
    page: Page, new_bridge: NewBridge, call_tool: CallTool, requests: Iterable[Request]
) -> Visit:
    visit = Visit(page, "scripted")
    display(visit)
    _show_photograph(page)
    to_host, from_app = anyio.create_memory_object_stream[str](math.inf)
    to_app, from_host = anyio.create_memory_object_stream[str](math.inf)
    with to_host, from_app, to_app, from_host:
        bridge = new_bridge(to_app.send_nowait, call_tool=call_tool)
        script = ScriptedApp(to_host.send_nowait, from_host)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(bridge.serve, from_app)
            await script.play(requests)
            tasks.start_soon(script.acknowledge_teardown)
            await bridge.tear_down()
            tasks.cancel_scope.cancel()
    visit.model_context = bridge.model_context
    return visit


async def _run_live(page: Page, new_bridge: NewBridge, call_tool: CallTool, network: bool) -> Visit:
    from mcp_lab.apps.frame import AppPanel

    to_host, from_app = anyio.create_memory_object_stream[str](math.inf)
    visit = Visit(page)
    panel = AppPanel(page, network, partial(_send_unless_closed, to_host))

    async def call_from_panel(name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        with panel.calling():
            return await call_tool(name, arguments)

    bridge = new_bridge(panel.send, call_tool=call_from_panel)
    try:
        with to_host, from_app:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(bridge.serve, from_app)
                visit.ending = await panel.ended()
                if visit.ending == "closed":  # otherwise there is no frame left to tell
                    await bridge.tear_down()
                tasks.cancel_scope.cancel()
    finally:
        panel.leave(visit)
    if visit.ending == "unstarted":
        _show_photograph(page)
    visit.model_context = bridge.model_context
    return visit


def _show_photograph(page: Page) -> None:
    if (picture := photograph(page)).is_file():
        alt = picture.with_suffix(".txt").read_text(encoding="utf-8").strip()
        display(Image(picture.read_bytes(), alt=alt))


def _send_unless_closed(stream: MemoryObjectSendStream[str], text: str) -> None:
    with suppress(anyio.ClosedResourceError):  # it was on its way when the app closed
        stream.send_nowait(text)
